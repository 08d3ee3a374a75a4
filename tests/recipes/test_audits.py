import re
import subprocess
import sys
from pathlib import Path

from spiderkit.testing import Site

RECIPES = Path(__file__).parents[2] / "docs" / "recipes"


def run(name, folder, *arguments, status=0):
    command = [sys.executable, RECIPES / name, *arguments]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == status, done.stderr
    return re.sub(r"http://[\d.:]+", "", done.stdout).splitlines()


def test_check_links(tmp_path):
    assert run("check_links.py", tmp_path) == [
        "/pot.png - 404 Not Found",
        "    /tea, line 2: 'A pot'",
        "/tea#cost - no anchor",
        "    /, line 1: 'Cost'",
        "/old -> /tea",
        "1 not checked",
    ]


def test_check_links_fails_a_build(tmp_path):
    with Site({"/": '<a href="#lost">x</a>'}).serve() as site:
        assert run("check_links.py", tmp_path, site.url("/"), status=1)[0] == "/#lost - no anchor"


def test_site_report(tmp_path):
    assert run("site_report.py", tmp_path) == [
        "Wrote report.html",
        "Broken targets: 1",
        "HTML errors: 1",
        "Orphaned pages: 1",
    ]
    assert "/coffee" in (tmp_path / "report.html").read_text(encoding="utf-8")
