import subprocess
import sys
from pathlib import Path

from spiderkit.testing import Site

RECIPES = Path(__file__).parents[2] / "docs/recipes"


def run(name, *arguments):
    command = [sys.executable, "-W", "error", RECIPES / name, *arguments]
    return subprocess.check_output(command, text=True, timeout=60).splitlines()


def test_quickstart_serves_its_own_site():
    *pages, summary = run("quickstart.py")
    assert [line.split()[0] for line in pages] == ["200", "200", "301", "---", "200", "200", "404"]
    assert summary.endswith("finished, 0 left")


def test_quickstart_crawls_a_url_as_typed():
    with Site({"/": "<title>Mine</title>"}).serve() as site:
        assert run("quickstart.py", site.url("").removeprefix("http://"))[0].endswith("/ Mine")


def test_scraper():
    assert sorted(run("scraper.py")) == [f"Order {n}: {n * 7}.50" for n in range(1, 7)]


def test_service():
    trusted, stranger, invalid = run("service.py")
    assert (trusted, stranger) == ("Home, News", "private_address")
    assert invalid.startswith("refused: the seed")


def test_bare_parts():
    assert [line.split()[-1] for line in run("bare_parts.py")] == ["Home", "News"]


def test_search():
    assert [line.partition(" <")[0] for line in run("search.py")[::2]] == ["Crème brûlée", "Menu"]
