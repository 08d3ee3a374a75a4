from datetime import UTC, datetime

import pytest

import spiderkit
from spiderkit.revisit import IntervalPolicy
from spiderkit.testing import Reply

DAY = 86_400


def publish(world, dates):
    """A sitemap behind a redirect and an index, as WordPress has it."""
    site, xml = world.site, "application/xml"
    rows = "".join(
        f"<url><loc>{site.url(path)}</loc><lastmod>{datetime.fromtimestamp(at, UTC).isoformat()}"
        "</lastmod></url>"
        for path, at in dates.items()
    )
    index = f"<sitemapindex><sitemap><loc>{site.url('/posts.xml')}</loc></sitemap></sitemapindex>"
    site["/sitemap.xml"] = Reply(status=301, headers={"Location": "/index.xml"})
    site["/index.xml"] = Reply(index, content_type=xml)
    site["/posts.xml"] = Reply(f"<urlset>{rows}</urlset>", content_type=xml)


def test_a_refresh_can_trust_the_dates_that_have_not_moved(world):
    world.clock.advance(20_000 * DAY)
    now, site = world.clock.now(), world.site
    old = now - 9 * DAY + 1
    dates = dict.fromkeys(["/", "/quiet", "/edited", "/backdated", "/failing"], old)
    dates["/today"] = now - now % DAY
    for path in [*dates, "/unlisted"]:
        site[path] = "one"
    site["/"] = "<a href=/unlisted>a</a> <a href=/quiet>b</a>"
    site["/failing"] = Reply(status=403)
    publish(world, dates)
    options = {"sitemaps": True, "refresh": True, "trust_lastmod": True}
    assert world.crawl(**options).run().pages == 10

    publish(world, dates | {"/edited": now + 60, "/backdated": old + 1})
    world.clock.advance(DAY)
    crawl = world.crawl(**options)
    paths = [page.url.removeprefix(site.url("")) for page in crawl]
    assert paths[:3] == ["/sitemap.xml", "/index.xml", "/posts.xml"]
    assert sorted(paths[3:]) == ["/", "/backdated", "/edited", "/failing", "/today", "/unlisted"]
    assert (crawl.stats.skipped, crawl.stats.complete) == ({"unchanged": 1}, True)

    publish(world, dates | {"/quiet": old + 1})
    world.refresh(sitemaps=True, trust_lastmod=True, max_pages=3)
    assert "/quiet" in world.refresh(sitemaps=True, trust_lastmod=True)


def test_trusting_dates_needs_a_refresh_with_sitemaps(memory):
    with pytest.raises(spiderkit.UsageError, match="sitemaps=True"):
        memory.crawl(refresh=True, trust_lastmod=True)


class SitemapsDaily(IntervalPolicy):
    def interval(self, page):
        return DAY if page.url.endswith(".xml") else 100 * DAY


def test_a_newer_date_brings_a_visit_forward(world):
    world.site["/"], world.site["/a"], world.site["/b"] = "<a href=/a>a</a>", "one", "one"
    now = world.clock.now()
    publish(world, {"/a": now - DAY, "/b": now - DAY})
    world.refresh(sitemaps=True, revisit=SitemapsDaily(), after=0)
    world.site["/a"] = "two"
    publish(world, {"/": now + 50 * DAY, "/a": now + 3600, "/b": now - DAY})
    for expected in ({"/a": "modified"}, {}):
        changes = world.changes(sitemaps=True, revisit=SitemapsDaily(), after=2 * DAY)
        assert {path: each for path, each in changes.items() if ".xml" not in path} == expected
