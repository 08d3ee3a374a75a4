import os
import threading
import weakref

import pytest

import spiderkit
from spiderkit import audit, export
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


@pytest.mark.parametrize("name", ["out", "out.gz"])
@pytest.mark.parametrize("write", [*TO_A_FILE, audit.report])
def test_the_old_file_stays_until_the_new_one_is_whole(tmp_path, monkeypatch, write, name):
    path = tmp_path / name
    path.write_text("old")

    def interrupted():
        yield from (page(f"http://example.test/{number}") for number in range(3))
        assert path.read_text() == "old"  # which is what a kill would leave
        raise KeyboardInterrupt

    def full_disk(descriptor):
        raise OSError("No space left on device")

    with pytest.raises(KeyboardInterrupt):
        write(interrupted(), path)
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match="No space"):
        write([page("http://example.test/")], path)
    assert (path.read_text(), os.listdir(tmp_path)) == ("old", [name])


@pytest.mark.skipif(os.name != "posix", reason="needs links, modes and pipes")
def test_a_link_a_mode_and_a_pipe_are_kept(tmp_path):
    real, link, pipe = tmp_path / "real", tmp_path / "link", tmp_path / "pipe"
    real.touch(0o600)
    link.symlink_to(real)
    os.mkfifo(pipe)
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)) as reader:
        for path in (link, pipe):
            export.jsonl([page("http://example.test/")], path, fields=["status"])
        assert reader.read() == real.read_text() == '{"status": 200}\n'
    assert link.is_symlink()
    assert real.stat().st_mode & 0o777 == 0o600


@pytest.mark.skipif(os.name != "posix", reason="needs links and modes")
@pytest.mark.parametrize("write", [*TO_A_FILE, audit.report])
def test_every_export_replaces_the_target_of_a_link(tmp_path, write):
    real, link = tmp_path / "real", tmp_path / "link"
    real.touch(0o600)
    link.symlink_to(real)
    write([page("http://example.test/")], link)
    assert link.is_symlink()
    assert real.read_bytes()
    assert real.stat().st_mode & 0o777 == 0o600
