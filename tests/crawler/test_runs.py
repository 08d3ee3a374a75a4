"""What one run leaves for the next: refreshes, and crawls that were cut short."""

import asyncio

import pytest

import spiderkit
from spiderkit import Failure, MemoryFrontier, MemoryStore, Response, Scope, revisit
from spiderkit.testing import Site, VirtualClock
from tests.crawler.sites import crawler_of, links, paths, redirect, requested, star, start


@pytest.fixture
def clock():
    return VirtualClock()


@pytest.fixture
def crawled(clock):
    """A crawler that has finished a site of five pages."""
    crawler = crawler_of(star(5), store=MemoryStore(), clock=clock)
    crawler.crawl("http://example.test/").run()
    clock.advance(60)
    return crawler


def test_a_refresh_that_was_cut_short_is_carried_on(crawled, clock):
    assert crawled.crawl(refresh=True, max_pages=2).run().pages == 2
    clock.advance(60)
    assert [crawled.crawl(refresh=True).run().pages for _ in range(2)] == [3, 5]


def test_a_refresh_that_just_fits_max_pages_is_over(crawled, clock):
    for _ in range(2):
        stats = crawled.crawl(refresh=True, max_pages=5).run()
        assert (stats.pages, stats.stop_reason) == (5, "finished")
        clock.advance(60)


def test_a_refresh_that_a_plain_run_finished_is_over(crawled, clock):
    crawled.crawl(refresh=True, max_pages=2).run()
    assert crawled.crawl().run().pages == 3
    clock.advance(60)
    assert crawled.crawl(refresh=True).run().pages == 5


@pytest.mark.parametrize("per_host", [1, 4])
def test_a_refresh_comes_back_from_a_cookie_bounce(tmp_path, per_host):
    def home(hit):
        return "<title>In</title>" if "cookie" in hit.headers else redirect("/consent")

    site = Site({"/": home, "/consent": redirect("/", **{"Set-Cookie": "ok=1"})})
    options = {"state": tmp_path / "c.db", "delay": 0, "per_host": per_host, "refresh": True}
    with site.serve():
        for _ in range(2):
            spiderkit.crawl(site.url(), **options).run()
            with spiderkit.open(options["state"]) as pages:
                assert pages.get(site.url()).title == "In"


def test_a_crawl_with_visits_still_to_plan_is_not_finished():
    crawl = start(star(3), revisit=revisit.Uniform(10), max_pages=3)
    assert crawl.run().stop_reason == "max_pages"


def test_a_policy_does_not_spin_on_pages_that_left_the_scope(clock):
    site, options = star(5), {"frontier": MemoryFrontier(), "store": MemoryStore(), "clock": clock}
    start(site, **options).run()
    site.hits.clear()
    narrow = {"scope": Scope(exclude="/[1-4]"), "revisit": revisit.Uniform(5)}
    stats = start(site, max_seconds=10 * 86400, **narrow, **options).run()
    assert (set(requested(site)), stats.stop_reason) == ({"/"}, "max_seconds")


def test_a_frontier_that_takes_its_time_does_not_end_the_crawl_early():
    asked = asyncio.Event()

    class Remote(MemoryFrontier):
        async def lease(self, limit, now):
            leases = await super().lease(limit, now)
            if not leases.entries:
                asked.set()
                await asyncio.sleep(0.01)
            return leases

    class AnswersMeanwhile(Site):
        async def fetch(self, request, context):
            if not asked.is_set():
                crawl.add([])  # which makes the loop ask for more leases
                await asked.wait()
            return await super().fetch(request, context)

    crawl = start(AnswersMeanwhile({"/": links("/a")}), frontier=Remote())
    assert paths(crawl) == ["/", "/a"]


def test_a_dead_host_costs_few_requests_and_loses_no_url():
    class Mortal(Site):
        alive = False

        async def fetch(self, request, context):
            if self.alive or len(self.hits) < 2:
                return await super().fetch(request, context)
            return Response(request=request, error=Failure(kind="timeout", message="silence"))

    site = Mortal({"/": links(*(f"/{n}" for n in range(500)))}, default="")
    crawler = crawler_of(site)
    stats = crawler.crawl(site.url()).run()
    assert (stats.errors, stats.pending) == ({"host_down": 500}, 500)
    assert stats.requests < 20
    site.alive = True
    assert len(set(paths(crawler.crawl()))) == 500
