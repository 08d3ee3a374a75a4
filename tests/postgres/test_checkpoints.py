"""Saved models, and the crawls that resume from them."""

import asyncio
import random
import sys
from collections import Counter

import pytest

from spiderkit import Checkpoint
from spiderkit.postgres import PostgresState
from tests.postgres.test_whole_crawls import in_threads
from tests.postgres.web import fetches, make_site

OLD = Checkpoint(options="é\0", position=3, model=b"old")
LARGE = Checkpoint(options="new", position=4, model=random.Random(0).randbytes(9 << 20))
SAVE_LARGE = """
import asyncio, sys, spiderkit.postgres
async def main():
    async with spiderkit.postgres.PostgresState(sys.argv[1]) as state:
        large = spiderkit.Checkpoint(options="new", position=4, model=bytes(9 << 20))
        await state.put_checkpoint("model", large)
asyncio.run(main())
"""


class PageCounter:
    """A prioritizer whose model is the URLs that it has seen."""

    def __init__(self):
        self.known, self.shown = set(), Counter()

    def score(self, link):
        return -link.depth

    def observe(self, page):
        self.known.add(page.url)
        self.shown[page.url] += 1

    def model_options(self):
        return {"version": 1}

    def save_model(self):
        return "\n".join(self.known).encode()

    def restore_model(self, model):
        self.known = set(model.decode().split())


def hold_second_row(sql):
    """Within a transaction: a writer of "model" stops after it has replaced the first row."""
    sql.execute("INSERT INTO checkpoints SELECT digest, 1, '', '', 0, '' FROM checkpoints")


async def until_a_writer_waits(sql):
    async with asyncio.timeout(60):
        while not sql.execute("SELECT FROM pg_locks WHERE NOT granted").rowcount:
            await asyncio.sleep(0.02)


@pytest.mark.anyio
async def test_workers_that_save_one_name_together_leave_one_whole_model(url):
    other = Checkpoint(options="other", position=5, model=LARGE.model[::-1] + bytes(4 << 20))
    async with PostgresState(url) as first, PostgresState(url) as second:
        await asyncio.gather(first.put_checkpoint("a", LARGE), second.put_checkpoint("a", other))
        assert await first.get_checkpoint("a") in (LARGE, other)
        empty = Checkpoint(options="", position=0, model=b"")
        await first.put_checkpoint("a", empty)
        assert await second.get_checkpoint("a") == empty


@pytest.mark.anyio
async def test_a_kill_during_a_checkpoint_leaves_the_earlier_one(url, sql):
    async with PostgresState(url) as state:
        await state.put_checkpoint("model", OLD)
        with sql.transaction(force_rollback=True):
            hold_second_row(sql)
            worker = await asyncio.create_subprocess_exec(sys.executable, "-c", SAVE_LARGE, url)
            try:
                await until_a_writer_waits(sql)
            finally:
                worker.kill()
                await worker.wait()
        assert await state.get_checkpoint("model") == OLD
        await state.put_checkpoint("model", LARGE)
        assert await state.get_checkpoint("model") == LARGE


@pytest.mark.anyio
async def test_heartbeats_go_on_during_a_checkpoint(url, sql):
    async with PostgresState(url) as state:
        await state.put_checkpoint("model", OLD)
        with sql.transaction(force_rollback=True):
            hold_second_row(sql)
            saving = asyncio.create_task(state.put_checkpoint("model", LARGE))
            await until_a_writer_waits(sql)
            [before] = sql.execute("SELECT seen_at FROM workers")
            await state.status()
            assert sql.execute("SELECT seen_at FROM workers").fetchone() > before
            assert not saving.done()
        await saving
        assert await state.get_checkpoint("model") == LARGE


@pytest.mark.anyio
async def test_an_outage_costs_only_the_new_checkpoint(cluster, url, caplog):
    async with PostgresState(url) as state:
        await state.put_checkpoint("model", OLD)
        with cluster.stopped():
            assert await state.position() == 0
            await state.put_checkpoint("model", LARGE)
        assert "the checkpoint 'model'" in caplog.text
        assert await state.get_checkpoint("model") == OLD


@pytest.mark.parametrize("workers", [1, 2])
def test_a_resumed_crawl_knows_every_page_and_reads_only_the_later_ones(url, workers):
    site = make_site(10, 8)

    def run(count, **options):
        parts = [PageCounter() for _ in range(count)]
        unused = list(parts)
        in_threads(count, site, url, lambda: {"prioritizer": unused.pop()}, **options)
        return parts

    run(1, max_pages=30)
    early = {f"http://{host}/{path}" for host, path in fetches(site)}
    for part in run(workers):
        assert early <= part.known
        assert not early & part.shown.keys()
    [last] = run(1)
    assert len(last.known) == fetches(site).total() == 80
    assert workers > 1 or not last.shown
