"""The recipes of 0.1.0 that the manual has since changed or dropped. Never edit them."""

import runpy
import sys
from pathlib import Path

import pytest

import spiderkit

RECIPES = Path(__file__).with_name("recipes")

TestPlainFrontier = runpy.run_path(str(RECIPES / "own_frontier.py"))["TestPlainFrontier"]


@pytest.fixture
def output_of(tmp_path, monkeypatch, capsys):
    def output_of(name):
        monkeypatch.chdir(tmp_path)
        monkeypatch.setattr(sys, "argv", [name])
        runpy.run_path(str(RECIPES / name), run_name="__main__")
        return capsys.readouterr().out.splitlines()

    return output_of


def outcomes(lines):
    """The first word of each line, by the last part of the URL that ends it."""
    return {line.rpartition("/")[2]: line.split()[0] for line in lines}


def test_archive(output_of):
    assert [line[:3] for line in output_of("archive.py")] == ["200", "301", "200"]


def test_login(output_of):
    assert output_of("login.py") == [
        "anonymous /=401",
        "basic /=200 /report=200",
        "bearer /=200 /report=200",
        "form /=200 /report=200",
    ]


def test_markdown_corpus(output_of, tmp_path):
    (home, url), (brew, _) = map(str.split, output_of("markdown_corpus.py"))
    assert (tmp_path / "corpus" / home).read_text(encoding="utf-8") == (
        f'---\nurl: "{url}"\ntitle: "Tea"\n---\n\n# Thé\n\nHow to [brew]({url}brew) it.\n'
    )
    assert (tmp_path / "corpus" / brew).read_text().endswith("---\n\n1. Boil\n2. Steep\n")


def test_nightly_watch(output_of):
    first, second = "\n".join([*output_of("nightly_watch.py"), ""]).split("Second night\n")
    assert first.count("new http") == 4
    reports = [line for line in second.splitlines() if not line.startswith(" ")]
    assert outcomes(reports) == {"kettle": "modified", "toaster": "gone", "refund": "new"}
    assert "    -In stock\n    +Product recall: refunds\n    now mentions recall\n" in second


def test_own_fetcher(output_of):
    assert output_of("own_fetcher.py") == [
        "first crawl: ['Home', 'Tea'], 3 downloads",
        "second crawl: ['Home', 'Tea'], 0 downloads",
    ]


def test_own_frontier(output_of):
    states = outcomes(output_of("own_frontier.py"))
    assert states == {"": "done", "a": "done", "b": "done", "c": "waiting"}


def test_own_parser(output_of):
    results = sorted(line.split()[1] for line in output_of("own_parser.py"))
    assert results == ["Milk", "Shop", "Tea", "bad_record:"]


def test_own_politeness(output_of):
    results = outcomes(output_of("own_politeness.py"))
    assert results == {"": "200", "staff": "robots", "a": "200", "b": "200", "c": "quota"}


def test_scraper(output_of):
    assert sorted(output_of("scraper.py")) == [f"Order {n}: {n * 7}.50" for n in range(1, 7)]


def test_single_page_app(output_of, unavailable):
    pytest.importorskip("playwright")
    try:
        lines = output_of("single_page_app.py")
    except spiderkit.UsageError as error:
        unavailable(str(error))
    assert sorted(map(str.strip, lines)) == ["200 Green tea", "200 Oolong", "200 Teas"]
