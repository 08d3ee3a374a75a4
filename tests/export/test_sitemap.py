import gzip
from xml.etree import ElementTree

import pytest

import spiderkit
from spiderkit import export
from spiderkit.testing import Reply
from tests.export.pages import anchors, crawl, moved, page, png

NAMESPACE = "{http://www.sitemaps.org/schemas/sitemap/0.9}"


def listed(path, root="urlset", field="loc"):
    data = path.read_bytes()
    tree = ElementTree.fromstring(gzip.decompress(data) if path.suffix == ".gz" else data)
    assert tree.tag == NAMESPACE + root
    return [entry.findtext(NAMESPACE + field) for entry in tree]


@pytest.mark.parametrize("stored", [False, True])
def test_only_indexable_canonical_pages_are_listed(tmp_path, stored):
    routes = {
        "/own": '<link rel=canonical href="/own">',
        "/copy": '<link rel=canonical href="/own">copy',
        "/hidden": '<meta name=robots content="noindex">',
        "/header": Reply("x", headers={"X-Robots-Tag": "noindex"}),
        "/moved": moved("/own"),
        "/refresh": '<meta http-equiv=refresh content="0; url=/own">',
        "/image": png(),
        "/broken": Reply(status=500),
        "http://other.test/": "x",
    }
    state = spiderkit.SQLiteState(tmp_path / "crawl.db", bodies=False)
    scope = spiderkit.Scope(external="check")
    pages = list(crawl(routes | {"/": anchors(*routes)}, scope=scope, state=state))
    with spiderkit.open(state) as collection:
        summary = export.sitemap(collection if stored else pages, tmp_path / "sitemap.xml")
    assert listed(summary.path) == ["http://example.test/", "http://example.test/own"]
    assert summary.skipped == {
        "not_canonical": 1,
        "noindex": 2,
        "redirect": 2,
        "type": 1,
        "status": 1,
        "external": 1,
    }


def test_urls_are_valid_distinct_and_free_of_sessions(tmp_path):
    paths = ["/?b=1&a='", "/[1]|50%", "/a;jsessionid=7?utm_source=x", "/a", "/" + "k" * 2048]
    pages = [page("http://example.test" + path) for path in paths]
    pages += [
        page("http://example.test/twin", duplicate_of="http://example.test/a"),
        page("http://example.test/a.pdf", mime="application/pdf"),
    ]
    summary = export.sitemap(pages, tmp_path / "sitemap.xml")
    assert [url.removeprefix("http://example.test") for url in listed(summary.path)] == [
        "/?b=1&a='",
        "/%5B1%5D%7C50%25",
        "/a",
        "/a.pdf",
    ]
    assert (summary.written, summary.skipped) == (4, {"duplicate": 2, "url_too_long": 1})


def test_lastmod_is_the_sites_date_or_absent(tmp_path):
    home = Reply(anchors("/a"), headers={"Last-Modified": "Tue, 02 Jan 2024 03:04:05 GMT"})
    path = export.sitemap(crawl({"/": home, "/a": "a"}), tmp_path / "sitemap.xml.gz").path
    assert listed(path, field="lastmod") == ["2024-01-02T03:04:05Z", None]


def test_it_splits_after_50_000_urls(tmp_path):
    pages = (page(f"http://example.test/d/{number}") for number in range(50_001))
    index = export.sitemap(pages, tmp_path / "map.xml.gz").path
    parts = ["map-1.xml.gz", "map-2.xml.gz"]
    assert listed(index, "sitemapindex") == [f"http://example.test/{part}" for part in parts]
    assert [len(listed(tmp_path / part)) for part in parts] == [50_000, 1]
    assert sorted(path.name for path in tmp_path.iterdir()) == [*parts, "map.xml.gz"]


def test_it_splits_before_50_megabytes(tmp_path):
    pages = (page(f"http://example.test/{number}{'&' * 2000}") for number in range(5100))
    index = export.sitemap(pages, tmp_path / "a b.xml", base_url="https://cdn.test/maps").path
    assert listed(index, "sitemapindex") == [f"https://cdn.test/maps/a%20b-{n}.xml" for n in (1, 2)]
    assert 49_980_000 < (tmp_path / "a b-1.xml").stat().st_size <= 50_000_000
    written = sum((tmp_path / f"a b-{n}.xml").read_bytes().count(b"<url>") for n in (1, 2))
    assert written == 5100


def test_a_failed_run_keeps_the_old_sitemap(tmp_path):
    def pages():
        yield page("http://example.test/new")
        raise RuntimeError

    path = export.sitemap([page("http://example.test/old")], tmp_path / "sitemap.xml").path
    with pytest.raises(RuntimeError):
        export.sitemap(pages(), path)
    assert listed(path) == ["http://example.test/old"]
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    ("base_url", "expected"),
    [
        (None, ["http://a.test/1", "http://a.test/4"]),
        ("https://cdn.test/maps", ["http://a.test/1", "http://a.test/4"]),
        ("https://a.test", ["https://a.test/1"]),
    ],
)
def test_it_holds_one_origin(tmp_path, base_url, expected):
    urls = ["http://a.test/1", "https://a.test/1", "http://www.a.test/3", "http://a.test/4"]
    summary = export.sitemap(map(page, urls), tmp_path / "sitemap.xml", base_url=base_url)
    assert listed(summary.path) == expected
    assert summary.skipped == {"other_origin": 4 - len(expected)}
