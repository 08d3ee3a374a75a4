import re

from spiderkit.testing import Site


def paths(lines):
    return [re.sub(r"http://[\d.:]+", "", line) for line in lines]


def test_check_links(output_of):
    assert paths(output_of("check_links.py")) == [
        "/pot.png - 404 Not Found",
        "    /tea, line 2: 'A pot'",
        "/tea#cost - no anchor",
        "    /, line 1: 'Cost'",
        "/old -> /tea",
        "1 not checked",
    ]


def test_check_links_fails_a_build(output_of):
    with Site({"/": '<a href="#lost">x</a>'}).serve() as site:
        printed = output_of("check_links.py", site.url("/"), status=1)
    assert paths(printed)[0] == "/#lost - no anchor"


def test_site_report(output_of, tmp_path):
    assert output_of("site_report.py") == [
        "Wrote report.html",
        "Broken targets: 1",
        "HTML errors: 1",
        "Orphaned pages: 1",
    ]
    assert "/coffee" in (tmp_path / "report.html").read_text(encoding="utf-8")
