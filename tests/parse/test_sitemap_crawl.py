import gzip

import pytest

import spiderkit
from spiderkit.testing import Reply, Site


def xml(root, entry, urls):
    entries = (f"<{entry}><loc>{url}</loc><lastmod>2024-03-05</lastmod></{entry}>" for url in urls)
    return Reply(f"<{root}>{''.join(entries)}</{root}>", content_type="application/xml")


def pages_site():
    return Site({"/": "<p>No links"}, default=lambda hit: "<p>Tea" if "/p/" in hit.path else None)


def indexed_site():
    site = pages_site()
    site["/robots.txt"] = f"Sitemap: {site.url('/index')}"
    maps = [site.url(f"/map?part={part}&amp;lang=fi") for part in range(3)]
    site["/index"] = xml("sitemapindex", "sitemap", maps)
    site["/map"] = lambda hit: xml(
        "urlset", "url", [site.url(f"/p/{hit.query['part']}/{n}") for n in range(20)]
    )
    return site


def listed(pages):
    return [page for page in pages if "/p/" in page.url]


def test_sitemaps_are_looked_for_only_on_request():
    site = indexed_site()
    assert len(list(spiderkit.crawl(site.url("/"), fetcher=site, delay=0))) == 1


def test_an_index_named_by_robots_txt():
    site = indexed_site()
    pages = listed(spiderkit.crawl(site.url("/"), fetcher=site, delay=0, sitemaps=True))
    assert len(pages) == 60
    assert {(page.link.kind, page.link.hints["lastmod"]) for page in pages} == {
        ("sitemap", 1709596800)
    }
    assert pages[0].referrer.endswith("&lang=fi")


def test_the_usual_address_is_tried_and_the_scope_holds():
    site = pages_site()
    site["/sitemap.xml"] = Reply("", status=301, headers={"Location": "/moved"})
    site["/moved"] = xml("urlset", "url", [site.url("/p/1"), "http://other.test/p/2"])
    pages = listed(spiderkit.crawl(site.url("/"), fetcher=site, delay=0, sitemaps=True))
    assert [page.url for page in pages] == [site.url("/p/1")]


@pytest.mark.parametrize(
    ("compress", "headers"),
    [(True, {}), (True, {"Content-Encoding": "gzip"}), (False, {})],
    ids=["file", "coding", "plain"],
)
def test_a_gz_seed_is_read_however_it_is_served(compress, headers):
    site = pages_site()
    body = b"<urlset><url><loc>/p/1</loc></url></urlset>"
    body = gzip.compress(body) if compress else body
    site["/map.xml.gz"] = Reply(body, headers=headers, content_type="application/x-gzip")
    with site.serve():
        pages = list(spiderkit.crawl(site.url("/map.xml.gz"), delay=0))
        assert [page.url for page in pages] == [site.url("/map.xml.gz"), site.url("/p/1")]


@pytest.mark.parametrize("stop_after", [1, 3, 5, 10])
def test_a_resumed_crawl_reads_the_remaining_sitemaps(tmp_path, stop_after):
    site = indexed_site()
    options = {"fetcher": site, "delay": 0, "sitemaps": True, "state": tmp_path / "crawl.db"}
    first = listed(spiderkit.crawl(site.url("/"), max_pages=stop_after, **options))
    second = listed(spiderkit.crawl(site.url("/"), **options))
    assert len({page.url for page in first + second}) == len(first + second) == 60
