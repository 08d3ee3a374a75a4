"""Sitemaps that a site keeps on another host."""

import pytest

import spiderkit
from spiderkit import Scope
from spiderkit.testing import Reply, Site
from tests.crawler.sites import redirect, start


def listing(root, entry, *urls):
    entries = "".join(f"<{entry}><loc>{url}</loc></{entry}>" for url in urls)
    return Reply(f"<{root}>{entries}</{root}>", content_type="text/xml")


@pytest.mark.parametrize("external", ["skip", "check"])
def test_they_are_read_and_widen_nothing(external):
    site = Site(
        {
            "http://example.test/robots.txt": "Sitemap: http://cdn.test/index",
            "http://cdn.test/robots.txt": "Sitemap: http://cdn.test/its-own",
            "/": '<a rel="sitemap" href="http://cdn.test/linked">x</a>',
            "/index": listing("sitemapindex", "sitemap", "http://cdn.test/a", "http://c.test/b"),
            "/a": redirect("http://bucket.test/list"),
            "/list": listing("urlset", "url", "http://example.test/hidden", "http://cdn.test/page"),
        }
    )
    pages = start(site, sitemaps=True, scope=Scope(external=external))
    assert {page.url for page in pages if not page.external} == {
        *(site.url(path) for path in ("/", "/sitemap.xml", "/hidden")),
        *("http://cdn.test/index", "http://cdn.test/a", "http://bucket.test/list"),
    }


def test_they_get_no_credentials_and_no_private_address():
    with Site().serve() as site, Site().serve() as other:
        site["/robots.txt"] = f"Sitemap: {other.url('/map')}"
        options = {"sitemaps": True, "delay": 0, "auth": ("me", "s3cret")}
        pages = {page.url: page for page in spiderkit.crawl(site.url(), **options)}
        assert (pages[other.url("/map")].error.kind, other.hits) == ("private_address", [])
        spiderkit.crawl(site.url(), allow_private=True, **options).run()
    assert other.paths == ["/robots.txt", "/map"]
    assert not any("authorization" in hit.headers for hit in other.hits)
