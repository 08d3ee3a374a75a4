"""Executors, and the policies that have to agree across workers."""

import asyncio
import os
import threading
import time
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from multiprocessing import get_context

import pytest

import spiderkit
from spiderkit.postgres import run_workers
from spiderkit.prioritizers import OPIC, Backlinks, PageRank
from spiderkit.revisit import Uniform
from spiderkit.testing import Site
from tests.postgres.web import SEED, agent_of, fetches, make_crawl, make_site, wait_until

SCOPE = spiderkit.Scope(domains=["test"])


def note_page(folder, page):
    with (folder / str(os.getpid())).open("a") as file:
        print(page.url, file=file)


def in_threads(count, site, url, make_options=dict, on_page=None, started=None, **options):
    together = threading.Barrier(count)

    def make():
        agent = f"worker{together.wait()}"
        own = {"scope": SCOPE, "delay": 0, "user_agent": agent, **options, **make_options()}
        crawl = spiderkit.crawl(own.pop("seeds", SEED), fetcher=site, state=url, **own)
        if started is not None:
            started.append(crawl)
        return crawl

    with ThreadPoolExecutor(count) as pool:
        return run_workers(make, pool, workers=count, on_page=on_page)


class Gated:
    """Holds each request back until `is_open(url)`, so that no test depends on who is faster."""

    def __init__(self, site, is_open):
        self._site, self._is_open = site, is_open

    async def fetch(self, request, context):
        async with asyncio.timeout(60):
            while not self._is_open(request.url):
                await asyncio.sleep(0.02)
        return await self._site.fetch(request, context)


def all_ask_for_work(sql, count):
    """A test of whether that many workers have, at some moment, been asking for work."""
    happened = threading.Event()

    def check():
        if sql.execute("SELECT FROM workers WHERE load IS NOT NULL").rowcount == count:
            happened.set()
        return happened.is_set()

    return check


def test_a_process_pool_shares_the_crawl_and_its_stats_are_merged(url, tmp_path):
    pool = ProcessPoolExecutor(2, mp_context=get_context("spawn"))
    with make_site(10, 5).serve() as site, pool:
        make = partial(make_crawl, url, site.url(""))
        stats = run_workers(make, pool, workers=2, on_page=partial(note_page, tmp_path))
    assert (stats.pages, stats.pending, stats.stop_reason) == (50, 0, "finished")
    assert stats.requests == len(site.hits)
    assert len({url for file in tmp_path.iterdir() for url in file.read_text().split()}) == 50


def test_the_others_finish_for_a_worker_that_fails(url):
    site, once = make_site(10, 5), threading.Lock()

    def fail_once(page):
        if once.acquire(blocking=False):
            raise ZeroDivisionError

    def make():
        return spiderkit.crawl(SEED, fetcher=site, state=url, scope=SCOPE, delay=0)

    with ThreadPoolExecutor(2) as pool, pytest.raises(ZeroDivisionError):
        run_workers(make, pool, workers=2, on_page=fail_once)
    assert len(fetches(site)) == 50


def test_tables_can_be_partitioned_by_host(url, sql):
    site = make_site(12, 4)
    in_threads(1, site, url, seeds=[])
    for table in ("entries", "pages"):
        sql.execute(f"""
            ALTER TABLE {table} RENAME TO whole;
            CREATE TABLE {table} (LIKE whole INCLUDING ALL) PARTITION BY RANGE (digest);
            CREATE TABLE {table}_low PARTITION OF {table} FOR VALUES FROM ('') TO ('\\x80');
            CREATE TABLE {table}_high PARTITION OF {table} DEFAULT;
            DROP TABLE whole
        """)
    assert in_threads(2, site, url).pages == 48
    query = "SELECT count(*) FROM pages GROUP BY split_part(url, '/', 3), tableoid"
    assert sql.execute(query).fetchall() == [(4,)] * 12


def test_a_refresh_by_three_workers_fetches_each_page_once(url, sql):
    site, all_joined = make_site(12, 6), all_ask_for_work(sql, 3)
    in_threads(1, site, url)
    # A worker that joined after the end would rightly begin another refresh.
    assert in_threads(3, Gated(site, lambda _: all_joined()), url, refresh=True).pages == 72
    assert set(fetches(site).values()) == {2}


@pytest.mark.parametrize("kind", [OPIC, Backlinks, PageRank])
def test_links_that_one_worker_finds_reorder_the_queue_of_another(url, sql, kind):
    # b.test has a queue of equals. Only pages of a.test tell that the last of them matters.
    site = Site(default="")
    site["http://b.test/"] = "".join(f'<a href="/{number}">.</a>' for number in range(14))
    site["http://a.test/"] = "".join(f'<a href="/{number}">.</a>' for number in range(14))
    for number in range(2, 14):
        site[f"http://a.test/{number}"] = '<a href="http://b.test/13">.</a>'
    observers, crawls = defaultdict(set), []

    class Watched(kind):
        def observe(self, page):
            observers[page.url].add(id(self))
            return super().observe(page)

    def is_open(url):
        """First the home page of b.test, then all of a.test, then the rest."""
        if url.endswith(("b.test/", "robots.txt")):
            return True
        earlier = [f"a.test/{number}" for number in range(14)] if "b.test" in url else ["b.test/"]
        return all(len(observers[f"http://{each}"]) == 2 for each in earlier)

    # The seeds come when both workers wait for them, so each claims one host. Until then, the
    # row of a third worker that is still busy keeps them from finishing.
    in_threads(1, site, url, seeds=[])
    sql.execute("INSERT INTO workers (worker, lease) VALUES (1, '2 minutes')")
    run = partial(in_threads, 2, Gated(site, is_open), url, seeds=[], started=crawls)
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(run, lambda: {"prioritizer": Watched()})
        wait_until(all_ask_for_work(sql, 2))
        crawls[0].add(["http://a.test/", "http://b.test/"])
        wait_until(lambda: site.hits)
        sql.execute("DELETE FROM workers WHERE worker = 1")
        running.result()
    paths = [hit.path for hit in site.hits if "b.test" in hit.url]
    assert paths.index("/13") < paths.index("/12")
    assert len({agent_of(hit) for hit in site.hits}) == 2


def test_three_workers_spend_one_budget_of_revisits(url):
    site, per_second, crawls = make_site(6, 4), 12, []
    in_threads(1, site, url)
    site.hits.clear()

    def stop_when_enough(page):
        if fetches(site).total() >= 72 and len(set(map(agent_of, list(site.hits)))) > 1:
            for crawl in crawls:
                crawl.stop()

    policy, began = partial(Uniform, fetches_per_day=per_second * 86_400), time.monotonic()
    in_threads(3, site, url, lambda: {"revisit": policy()}, stop_when_enough, crawls)
    # Each page may be due at the start. Three budgets would get there in a third of the time.
    assert 72 <= fetches(site).total() < 1.2 * per_second * (time.monotonic() - began) + 24
