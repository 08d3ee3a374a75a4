"""Executors, and the policies that have to agree across workers."""

import os
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from multiprocessing import get_context

import pytest

import spiderkit
from spiderkit.postgres import run_workers
from spiderkit.prioritizers import OPIC, Backlinks, PageRank
from spiderkit.revisit import Uniform
from spiderkit.testing import Site
from tests.postgres.web import SEED, agent_of, fetches, make_crawl, make_site

SCOPE = spiderkit.Scope(domains=["test"])


def note_page(folder, page):
    with (folder / str(os.getpid())).open("a") as file:
        print(page.url, file=file)


def in_threads(count, site, url, seeds=SEED, make_options=dict, **options):
    together = threading.Barrier(count)

    def make():
        agent = f"worker{together.wait()}"
        own = {"scope": SCOPE, "delay": 0, "user_agent": agent, **options, **make_options()}
        return spiderkit.crawl(seeds, fetcher=site, state=url, **own)

    with ThreadPoolExecutor(count) as pool:
        return run_workers(make, pool, workers=count)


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


def test_a_refresh_by_three_workers_fetches_each_page_once(url):
    site = make_site(12, 6)
    in_threads(1, site, url)
    assert in_threads(3, site, url, refresh=True, delay=0.3).pages == 72
    assert set(fetches(site).values()) == {2}


@pytest.mark.parametrize("kind", [OPIC, Backlinks, PageRank])
def test_links_that_one_worker_finds_reorder_the_queue_of_another(url, kind):
    # b.test has a queue of equals. Only pages of a.test tell that the last of them matters.
    site = Site(default="")
    site["http://b.test/"] = "".join(f'<a href="/{number}">.</a>' for number in range(14))
    site["http://a.test/"] = "".join(f'<a href="/{number}">.</a>' for number in range(14))
    for number in range(2, 14):
        site[f"http://a.test/{number}"] = '<a href="http://b.test/13">.</a>'
    seeds = ["http://a.test/", "http://b.test/"]
    in_threads(2, site, url, seeds, lambda: {"prioritizer": kind()}, delay=0.3)
    hits = [hit for hit in site.hits if "b.test" in hit.url]
    assert [hit.path for hit in hits].index("/13") < [hit.path for hit in hits].index("/12")
    assert len({agent_of(hit) for hit in site.hits}) == 2


def test_three_workers_spend_one_budget_of_revisits(url):
    site, a_second, seconds = make_site(6, 4), 12, 6
    in_threads(1, site, url)
    site.hits.clear()
    policy = partial(Uniform, fetches_per_day=a_second * 86_400)
    in_threads(3, site, url, make_options=lambda: {"revisit": policy()}, max_seconds=seconds)
    # Each page may be due at the start. Three budgets would give three times as many.
    assert 0.4 * a_second * seconds < fetches(site).total() < 1.2 * a_second * seconds + 24
    assert len({agent_of(hit) for hit in site.hits}) > 1
