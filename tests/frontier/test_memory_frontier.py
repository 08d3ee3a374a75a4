import gc
import tracemalloc

import pytest

from spiderkit import (
    BloomFilter,
    Changes,
    Done,
    Entry,
    Link,
    MemoryFrontier,
    Pace,
    Release,
    Status,
    UsageError,
)
from spiderkit.testing import FrontierContract

pytestmark = pytest.mark.anyio


class TestMemoryFrontier(FrontierContract):
    def make_frontier(self):
        return MemoryFrontier()


def entry(key, host="a", depth=0):
    return Entry(key=key, host=host, link=Link(url=f"http://{host}/{key}", depth=depth))


async def finish(frontier, now=0, pace=None):
    entries = (await frontier.lease(99, now)).entries
    releases = [Release(host=each.host, pace=pace) for each in entries]
    await frontier.commit(Changes(release=releases, done=[Done(entry=e) for e in entries]), now)
    return [each.key for each in entries]


async def test_next_at_is_exact_and_none_while_slots_are_taken():
    frontier = MemoryFrontier()
    await frontier.commit(Changes(add=[entry("1"), entry("2"), entry("3")]), 0)
    await finish(frontier, pace=Pace(interval=7))
    assert (await frontier.lease(9, 1)).next_at == 7
    leases = await frontier.lease(9, 7)
    assert (len(leases.entries), leases.next_at) == (1, None)


async def test_an_unsent_lease_does_not_undo_the_start_of_another():
    frontier = MemoryFrontier()
    await frontier.commit(Changes(add=[entry(str(n)) for n in range(4)]), 0)
    await finish(frontier, pace=Pace(interval=10, slots=2))
    await frontier.lease(9, 10)
    await frontier.lease(9, 20)
    await frontier.commit(Changes(release=[Release(host="a")]), 21)
    assert (await frontier.lease(9, 21)).next_at == 30


async def test_rescoring_for_ever_takes_no_more_memory():
    frontier = MemoryFrontier()
    keys = [str(n) for n in range(200)]
    await frontier.commit(Changes(add=[entry(key, host=key[-1]) for key in keys]), 0)
    gc.collect()
    tracemalloc.start()
    try:
        for score in range(150):
            await frontier.commit(Changes(scores=dict.fromkeys(keys, score + 1.0)), 0)
            await frontier.lease(0, 0)
        grown = tracemalloc.get_traced_memory()[0]
    finally:
        tracemalloc.stop()
    assert grown < 300_000  # 30,000 stale items would take 2.6 MB
    assert await finish(frontier) == keys[:10]


async def test_with_a_filter_what_is_done_stays_seen_but_cannot_be_revisited():
    frontier = MemoryFrontier(seen=BloomFilter(100, 0.0001))
    await frontier.commit(Changes(add=[entry("1", depth=3), entry("1", depth=1)]), 0)
    (leased,) = (await frontier.lease(9, 0)).entries
    assert leased.link.depth == 1
    await frontier.commit(Changes(release=[Release(host="a")], done=[Done(entry=leased)]), 0)
    await frontier.commit(Changes(add=[entry("1")], revisit={"1": 9}, refresh=9), 0)
    assert await frontier.status() == Status(done=1)
    await frontier.commit(Changes(requeue=[entry("1")]), 0)
    assert await frontier.status() == Status(waiting=1)
    assert await finish(frontier) == ["1"]


def test_seen_must_be_a_filter():
    with pytest.raises(UsageError, match="seen must be a BloomFilter"):
        MemoryFrontier(seen=set())


def test_the_contract_says_what_a_faulty_frontier_did():
    class Greedy(MemoryFrontier):
        async def lease(self, limit, now):
            return await super().lease(limit + 1, now)

    class Contract(FrontierContract):
        make_frontier = Greedy

    with pytest.raises(AssertionError, match=r"limit of 0 lends nothing\n.*\[\]\n.*b/1"):
        Contract().test_a_lease_keeps_to_its_limit()
