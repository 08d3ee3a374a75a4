import re

import html5lib
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spiderkit import parse
from tests.parse.oracle import scanned_summary, tree_summary

URL = "http://example.test/d/page.html"

# Left out: <select>, <frameset> and foreign content, which docs/parser.md lists as differences.
NAMES = "a A area img link base p div span b table td li br noscript script SCRIPT style title"
RAW_NAMES = "textarea xmp iframe noembed noframes abbr"
PIECES = [
    *(start + name for name in f"{NAMES} {RAW_NAMES}".split() for start in ("<", "</")),
    *["<a href=", '<a href="', "<img src=", "<script>", "</script>", "<title>", "</title>"] * 3,
    *[" href=", " HREF = ", " src=", ' class="', " title='", " rel=stylesheet", '"', "'", ">"] * 4,
    *["<!--", "-->", "--!>", "<!", "<?", "<![CDATA[", "]]>", "<!doctype", "</", "<", "-", "!"],
    *["/", "=", " ", "\n", "\r", "\t", "\f", "\0", "#", "?", "x", "/y", "é", "../", "\xa0"],
    *["&amp;", "&amp", "&#35;", "&#x2f", "&copy", "&", ";"],
]


def assert_agrees(body):
    document = parse(body, url=URL)
    assert scanned_summary(document) == tree_summary(document.html, URL, document.encoding)


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PIECES), min_size=8, max_size=40).map("".join))
def test_generated_markup(markup):
    assert_agrees(markup + '"><a href="/end">')


def test_tree_construction_cases(public_data):
    """Few of them hold a link, so one is added after each tag in turn."""
    compared = 0
    for path in sorted((public_data / "tree").glob("*.dat")):
        for markup in re.findall(r"#data\n(.*?)\n#errors", path.read_text("utf-8"), re.DOTALL):
            if re.search("<(select|frame|svg|math|col)", markup, re.IGNORECASE):
                continue
            probed = "".join(
                f"{part}<a href={n}>" for n, part in enumerate(re.split("(?<=>)", markup))
            )
            assert_agrees(markup)
            assert_agrees(probed)
            compared += 1
    assert compared > 800


def test_real_pages(public_data):
    pages = [path for path in (public_data / "pages").iterdir() if path.stat().st_size < 80_000]
    assert len(pages) > 10
    for path in pages:
        assert_agrees(path.read_bytes())


@pytest.mark.parametrize(
    "package", ["python3.11-doc", "postgresql-doc-15", "sqlite3-doc", "git-doc"]
)
def test_real_sites(debian_site, package):
    paths = sorted(p for p in debian_site(package).rglob("*.html") if p.stat().st_size < 60_000)
    for path in paths[:: len(paths) // 6]:
        assert_agrees(path.read_bytes())
        document = parse(path.read_bytes(), url=URL)
        tree = html5lib.parse(document.html, namespaceHTMLElements=False)
        names = {each.get("id") for each in tree.iter()} | {a.get("name") for a in tree.iter("a")}
        assert document.anchors == names - {None, ""}


@pytest.mark.parametrize(
    "markup",
    [
        '<select><a href="/x">',
        '<p>text<frame src="/x">',
        '<frameset><a href="/x">',
    ],
)
def test_links_that_the_tree_drops_are_kept(markup):
    assert tree_summary(markup, URL)[1] == set()
    assert list(parse(markup, url=URL).links.targets()) == ["http://example.test/x"]
