import spiderkit
from spiderkit import Scope, audit
from spiderkit.prioritizers import pagerank
from spiderkit.testing import Reply, Site, VirtualClock
from tests.audit.sites import anchors, crawl, paths, redirect, sitemap

SITE = {
    "/": anchors("/a", "/old", "/lost", "/private", "http://other.test/") + "<img src=/logo>",
    "/a": Reply(anchors("/b"), headers={"Server": "nginx"}),
    "/b": "b",
    "/old": redirect("/b"),
    "/logo": Reply(b"x" * 5000, content_type="image/png"),
    "/robots.txt": "User-agent: *\nDisallow: /private",
}


def test_figures():
    pages = list(crawl(SITE, scope=Scope(assets=True, external="check")))
    result = audit.statistics(pages)
    assert (result.pages, result.external) == (7, 1)
    assert result.statuses == {200: 4, 301: 1, 404: 1}
    assert result.errors == {"robots": 1}
    assert result.mime_types == {"text/html": 3, "image/png": 1}
    assert result.servers == {"nginx": 1, "": 5}
    assert result.hosts == {"example.test": 7}
    assert (result.depths[0], result.depths.total()) == (1, 7)
    assert next(iter(result.sizes.items())) == ("http://example.test/logo", 5000)
    assert len(result.latencies) == 6
    assert paths(result.pagerank) == ["/b", "/a", "/"]
    assert result.pagerank.items() <= pagerank(pages).items()
    assert result.change_rates == {}
    assert audit.statistics(pages + pages) == result


def test_a_body_that_was_declined_has_its_declared_size():
    pages = crawl(SITE, scope=Scope(assets=True), wants_body=lambda head: head.mime != "image/png")
    assert audit.statistics(pages).sizes["http://example.test/logo"] == 5000


def test_change_rates(tmp_path):
    site, state = Site({"/": anchors("/news")}), tmp_path / "crawl.db"
    for day in range(4):
        site["/news"] = f"<p>Edition {'abcd'[day]}"
        clock = VirtualClock(1_700_000_000 + day * 86400)
        crawl(site, state=state, refresh=True, clock=clock).run()
    with spiderkit.open(state) as collection:
        rates = audit.statistics(collection).change_rates
        audit.report(collection, tmp_path / "report.html")
    assert paths(rates) == ["/news", "/"]
    assert rates[site.url("/news")] > 1 > rates[site.url("/")] == 0
    written = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "Changing most often" in written
    assert "2023-11-17" in written


def test_depth_counts_clicks_and_not_sitemap_entries():
    routes = {f"/{number}": anchors(f"/{number + 1}") for number in (1, 2)}
    routes |= {"/": "<link rel=next href=/3>" + anchors("/old"), "/old": redirect("/1")}
    routes |= {"/3": "end", "/alone": "x", "/sitemap.xml": sitemap("/", "/1", "/2", "/3", "/alone")}
    pages = list(crawl(routes, sitemaps=True))
    for result in map(audit.statistics, (pages, reversed(pages))):
        assert (result.depths, result.unlinked) == ({0: 1, 1: 2, 2: 1, 3: 1}, 1)
