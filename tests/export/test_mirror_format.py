"""A mirror that version 0.1.0 made must stay a mirror that can be updated."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from spiderkit import export
from spiderkit.testing import Reply
from tests.export.pages import anchors, crawl, css, moved, png
from tests.export.test_mirror import MANIFEST, files, hrefs, names

HERE = Path(__file__).parent
# The site when it was last mirrored. It had a page at /gone the time before.
SITE = {
    "/": anchors("/a#x", "/old", "/gone", "/later", "/caf%C3%A9?q=1", "/doc")
    + '<link rel=stylesheet href="/s.css">',
    "/a": anchors("/", "/gone", "/later"),
    "/old": moved("/a#top"),
    "/caf%C3%A9?q=1": "<p>café",
    "/doc": "<p>soon a PDF",
    "/s.css": css("p{background:url(/i.png)}"),
    "/i.png": png(),
}


@pytest.fixture
def out(tmp_path):
    with closing(sqlite3.connect(tmp_path / MANIFEST)) as manifest:
        manifest.executescript((HERE / "mirror_format_1.sql").read_text(encoding="utf-8"))
    (tmp_path / "example.test").mkdir()
    for name, content in json.loads((HERE / "mirror_format_1.json").read_bytes()).items():
        (tmp_path / name).write_bytes(content.encode("latin-1"))
    return tmp_path


def test_an_unchanged_site_changes_no_file(out):
    before = files(out)
    summary = export.mirror(crawl(SITE), out)
    assert (summary.written, summary.unchanged, summary.removed) == (0, 7, 0)
    assert summary.path == out / "example.test/index.html"
    assert files(out) == before


def test_pages_that_are_not_crawled_again_get_new_links(out):
    changes = {"/later": "<p>new", "/doc": Reply(b"%PDF", content_type="application/pdf")}
    summary = export.mirror(crawl(changes, "/later", "/doc"), out, prune=True)
    assert (summary.written, summary.unchanged, summary.removed) == (4, 3, 2)
    assert names(out) == [
        "a.html",
        "café@q=1.html",
        "doc.pdf",
        "i.png",
        "index.html",
        "later.html",
        "s.css",
    ]
    assert hrefs(summary.path) == [
        "a.html#x",
        "a.html#top",
        "http://example.test/gone",
        "later.html",
        "caf%C3%A9@q=1.html",
        "doc.pdf",
        "s.css",
    ]


def test_lost_pages_and_style_sheets_are_restored_from_the_manifest(out):
    before = files(out)
    for name in ("index.html", "s.css"):
        (out / "example.test" / name).unlink()
    assert export.mirror([], out).written == 2
    assert files(out) == before
