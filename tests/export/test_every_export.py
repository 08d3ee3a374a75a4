import threading
import weakref

import pytest

import spiderkit
from spiderkit import export
from spiderkit.testing import Site
from tests.export.pages import anchors, crawl, page

TO_A_FILE = [export.csv, export.edges, export.jsonl, export.sitemap, export.warc]
ALL = [*TO_A_FILE, export.mirror]


@pytest.mark.parametrize("write", ALL)
def test_pages_are_not_kept(tmp_path, write):
    alive = weakref.WeakSet()

    def pages():
        for number in range(20):
            alive.add(made := page(f"http://example.test/{number}"))
            yield made
        assert len(alive) <= 3

    assert write(pages(), str(tmp_path / "new" / "out")).path.is_file()


@pytest.mark.parametrize("write", ALL)
def test_no_pages(tmp_path, write):
    summary = write([], tmp_path / "out")
    assert (summary.written, summary.path.exists()) == (0, True)


@pytest.mark.parametrize("write", TO_A_FILE)
@pytest.mark.parametrize(
    "pages", ["crawl.db", None, ["http://example.test/"], page("http://a.test/")]
)
def test_what_is_not_pages_is_refused_and_costs_no_file(tmp_path, write, pages):
    (tmp_path / "out").write_text("old")
    with pytest.raises(spiderkit.UsageError, match="iterable of pages"):
        write(pages, tmp_path / "out")
    assert (tmp_path / "out").read_text() == "old"


@pytest.mark.parametrize("write", ALL)
def test_a_bad_path_is_refused(tmp_path, write):
    (tmp_path / "file").touch()
    for path in (None, "", tmp_path / "file" if write is export.mirror else tmp_path):
        with pytest.raises(spiderkit.UsageError, match="path must"):
            write([], path)


@pytest.mark.parametrize(
    ("write", "option", "value"),
    [
        (export.csv, "fields", "url"),
        (export.csv, "fields", []),
        (export.csv, "fields", ["titel"]),
        (export.jsonl, "fields", {"address": "url"}),
        (export.edges, "assets", "no"),
        (export.mirror, "prune", "no"),
        (export.sitemap, "base_url", "/maps"),
        (export.sitemap, "base_url", 7),
    ],
)
def test_a_bad_option_is_named(tmp_path, write, option, value):
    with pytest.raises(spiderkit.UsageError, match=option):
        write([], tmp_path / "out", **{option: value})


def test_a_failed_export_stops_its_crawl_and_keeps_its_rows(tmp_path):
    site = Site(default=lambda hit: anchors(hit.path + "x"))
    before = set(threading.enumerate())
    with pytest.raises(ZeroDivisionError):
        export.jsonl(
            crawl(site), tmp_path / "out", fields={"x": lambda page: 1 // (1 - page.depth)}
        )
    assert set(threading.enumerate()) <= before
    assert (tmp_path / "out").read_text() == '{"x": 1}\n'
