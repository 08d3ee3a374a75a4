"""Hosts that share an address share a limit on requests under way."""

import asyncio
import threading
from collections import Counter

import pytest
from attrs import evolve

import spiderkit
from spiderkit import HttpxFetcher, Polite
from spiderkit.testing import Site, VirtualClock
from tests.fetch.servers import FakeNetwork

pytestmark = pytest.mark.anyio

SHARED, OTHER = "127.0.0.2", "127.0.0.3"


@pytest.fixture
def network(monkeypatch):
    network = FakeNetwork(monkeypatch, None)
    network.names = {"*": [SHARED], "other.test": [OTHER]}
    network.server = network.serve()
    yield network
    network.server.stop()


class Held(spiderkit.Wrapper):
    """Counts the requests for blogs, and holds them until `go` is set."""

    def __init__(self, fetcher=None, robots=True):
        super().__init__(fetcher or HttpxFetcher(trust_env=False))
        self.robots = robots
        self.go = asyncio.Event()
        self.under_way = self.peak = 0

    async def fetch(self, request, context):
        if "blog" not in request.url or (not self.robots and "robots" in request.url):
            return await super().fetch(request, context)
        self.under_way += 1
        self.peak = max(self.peak, self.under_way)
        try:
            await self.go.wait()
            return await super().fetch(request, context)
        finally:
            self.under_way -= 1

    async def reaches(self, count):
        async with asyncio.timeout(30):
            while self.under_way < count:
                await asyncio.sleep(0.002)


def blogs(network, count):
    return [network.server.url(host=f"blog{number}.test") for number in range(count)]


async def statuses_once_full(crawl, fetcher, limit):
    async def let_go():
        await fetcher.reaches(limit)
        await asyncio.sleep(0.05)  # time for one request too many
        fetcher.go.set()

    async with asyncio.TaskGroup() as tasks:
        tasks.create_task(let_go())
        return [page.status async for page in crawl]


@pytest.mark.parametrize(
    ("options", "limit"),
    [
        ({"delay": 0.001}, 8),
        ({"delay": 0.001, "per_host": 10}, 10),
        ({"delay": 0, "per_address": 3}, 3),
        ({"delay": 0}, 20),
    ],
)
async def test_names_on_one_address_share_a_limit(network, options, limit):
    fetcher = Held(robots=False)
    crawl = spiderkit.crawl(blogs(network, 20), fetcher=fetcher, politeness=Polite(**options))
    assert await statuses_once_full(crawl, fetcher, limit) == [200] * 20
    assert fetcher.peak == limit
    assert crawl.stats.retries == 0
    assert set(Counter(network.lookups).values()) == {1}


async def test_a_full_address_leaves_room_for_others(network):
    fetcher, other = Held(robots=False), network.server.url(host="other.test")
    options = {"fetcher": fetcher, "politeness": Polite(0, per_address=2), "concurrency": 3}
    urls = []
    async for page in spiderkit.crawl([*blogs(network, 12), other], **options):
        urls.append(page.url)
        fetcher.go.set()
    assert urls[0] == other
    assert len(urls) == 13
    assert fetcher.peak == 2


async def test_a_request_that_hangs_stops_counting(network):
    class SteppedClock(VirtualClock):
        ahead = 0

        def now(self):
            return super().now() + self.ahead

    fetcher, clock = Held(), SteppedClock(0)
    options = {"fetcher": fetcher, "politeness": Polite(0, per_address=1), "clock": clock}

    async def let_go():
        await fetcher.reaches(1)
        clock.ahead = 11
        await fetcher.reaches(2)
        fetcher.go.set()

    async with asyncio.TaskGroup() as tasks:
        tasks.create_task(let_go())
        statuses = [page.status async for page in spiderkit.crawl(blogs(network, 2), **options)]
    assert statuses == [200, 200]


async def test_a_name_that_does_not_resolve_fails_as_usual(network):
    network.names = {}
    options = {"fetcher": HttpxFetcher(trust_env=False), "clock": VirtualClock(0)}
    kinds = [page.error.kind async for page in spiderkit.crawl(blogs(network, 10), **options)]
    assert kinds == ["dns"] * 10


async def test_names_are_not_looked_up_for_a_proxy(network):
    fetcher = HttpxFetcher(proxy=network.server.url())
    crawl = spiderkit.crawl(blogs(network, 3), fetcher=fetcher, delay=0.001)
    assert [page.status async for page in crawl] == [200] * 3
    assert network.lookups == []


async def test_a_fetcher_of_ones_own_gives_the_address_as_peer():
    site = Site({"/robots.txt": None}, default="page")
    pages = Held(site)

    class WithPeer:
        async def fetch(self, request, context):
            fetcher = site if request.url.endswith("/robots.txt") else pages
            return evolve(await fetcher.fetch(request, context), peer=SHARED)

    seeds = [f"http://blog{number}.test/" for number in range(6)]
    crawl = spiderkit.crawl(seeds, fetcher=WithPeer(), politeness=Polite(0, per_address=2))
    assert await statuses_once_full(crawl, pages, 2) == [200] * 6
    assert pages.peak == 2


async def test_hosts_that_have_not_answered_leave_room_for_one_that_has(network):
    fetcher, live = Held(), network.server.url(host="live.test")
    crawl = spiderkit.crawl([live, *blogs(network, 20)], fetcher=fetcher, delay=0.001)
    urls = []
    async for page in crawl:
        urls.append(page.url)
        fetcher.go.set()
    assert urls[0] == live
    assert len(urls) == 21


async def test_slow_look_ups_leave_room_for_other_hosts(network):
    answer = threading.Event()
    network.names["*"] = lambda: answer.wait(30) and [SHARED]
    other, urls = network.server.url(host="other.test"), []
    options = {"fetcher": HttpxFetcher(trust_env=False), "concurrency": 2, "delay": 0.001}
    async for page in spiderkit.crawl([*blogs(network, 2), other], **options):
        urls.append(page.ok and page.url)
        answer.set()
    assert urls[0] == other
    assert all(urls)


def test_the_limit_must_be_positive():
    with pytest.raises(spiderkit.UsageError, match="per_address"):
        Polite(per_address=0)
