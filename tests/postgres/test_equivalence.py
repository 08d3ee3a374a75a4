"""One worker with a tiny buffer lends what the frontier in memory lends."""

import math
import random

import pytest

from spiderkit import Changes, Done, Entry, Link, MemoryFrontier, Pace, Release, Visit
from spiderkit.postgres import PostgresState, _buffer


def random_changes(rng, leased, now):
    def entries(count):
        for _ in range(count):
            key = f"h{rng.randrange(3)}/{rng.randrange(25)}"
            link = Link(url=f"http://{key}", depth=rng.randrange(4))
            yield Entry(key=key, host=key[:2], link=link, priority=float(rng.randrange(4)))

    dues = [None, None, None, 0.0, now + 3, math.inf]
    return Changes(
        add=list(entries(rng.randrange(6))),
        release=[Release(host=entry.host, pace=Pace(slots=2)) for entry in leased],
        done=[Done(entry=entry, due=rng.choice(dues), last=Visit(at=now)) for entry in leased],
        requeue=list(entries(rng.randrange(2))),
        revisit={entry.key: now - 5 for entry in entries(rng.randrange(3))},
        refresh=now - 20 if rng.random() < 0.03 else None,
        resume=rng.random() < 0.1,
        scores={entry.key: entry.priority for entry in entries(rng.randrange(5))},
    )


@pytest.mark.anyio
@pytest.mark.parametrize("seed", range(2))
async def test_random_changes_give_the_same_leases(url, monkeypatch, seed):
    monkeypatch.setattr(_buffer, "_FEWEST_PER_HOST", 4)
    monkeypatch.setattr(_buffer, "_MOST_PER_HOST", 4)
    rng, memory, leased = random.Random(seed), MemoryFrontier(), []
    async with PostgresState(url) as state:
        for now in map(float, range(80)):
            changes = random_changes(rng, leased, now)
            await memory.commit(changes, now)
            await state.commit(changes, now)
            leased = list((await memory.lease(2, now)).entries)
            assert list((await state.lease(2, now)).entries) == leased
        assert await state.status() == await memory.status()
