"""Whole crawls on PostgreSQL. The exit status is 1 if a target is missed.

    python benchmarks/postgres_workers.py speedup    four workers against one, at 100 ms a request
    python benchmarks/postgres_workers.py single     one worker against SQLite; the cost of a page
    python benchmarks/postgres_workers.py ordering   four workers' order against one process's
    python benchmarks/postgres_workers.py faults     the server's log, without and with failures

`ordering` needs SPIDERKIT_TEST_DATA to name the folder that holds graphs/.
"""

import argparse
import asyncio
import os
import resource
import signal
import subprocess
import sys
import time
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import islice, pairwise
from pathlib import Path
from statistics import fmean, median

import psycopg
from loads import serve
from ordering import Graph, read_wikispeedia, start_pages, true_ranks
from postgres_setup import Cluster, cpu_seconds, load_average, start_cluster, web

import spiderkit
from spiderkit.postgres import run_workers
from spiderkit.prioritizers import OPIC, Backlinks, PageRank
from spiderkit.testing import Hit, Site

HOSTS, WORKERS, LATENCY = 200, 4, 0.1
LEAST_SPEEDUP, LEAST_SHARE_OF_SQLITE, LEAST_QUALITY, MOST_OVERLAP = 3.5, 0.5, 0.9, 0.02
SIZES = """
SELECT pg_total_relation_size('spiderkit_run0.entries'),
    pg_total_relation_size('spiderkit_run0.pages'),
    (SELECT sum(octet_length(body)) FROM spiderkit_run0.pages)
"""


def speedup(cluster: Cluster) -> bool:
    seconds = []
    for count in (1, WORKERS):
        with web.make_site(HOSTS, 25, latency=LATENCY).serve() as site:
            make_crawl = partial(web.make_crawl, f"{cluster.url}?crawl=by{count}", site.url(""))
            with ProcessPoolExecutor(count) as pool:
                stats = run_workers(make_crawl, pool, workers=count)
        seconds.append(site.hits[-1].at - site.hits[0].at)
        print(
            f"{count} workers: {stats.pages} pages, {stats.requests} requests, {seconds[-1]:.1f} s "
            f"from the first to the last; {load_average()}"
        )
    print(f"speed-up {seconds[0] / seconds[1]:.2f}")
    return seconds[0] >= LEAST_SPEEDUP * seconds[1]


def single(cluster: Cluster, count: int) -> bool:
    script = Path(__file__).resolve().parent / "crawlers" / "with_spiderkit.py"
    runs = defaultdict(list)
    with serve("wide") as load, psycopg.connect(cluster.url, autocommit=True) as sql:
        seeds = load.folder / "seeds.txt"
        seeds.write_text("\n".join(load.seeds))
        [(log_start,)] = sql.execute("SELECT pg_current_wal_lsn()")
        for run in range(count):
            states = {
                "SQLite": load.folder / f"{run}.db",
                "PostgreSQL": f"{cluster.url}?crawl=run{run}",
            }
            for name, state in states.items():
                before = time.monotonic(), children_cpu(), cpu_seconds(cluster)
                command = [sys.executable, script, seeds, state]
                subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
                after = time.monotonic(), children_cpu(), cpu_seconds(cluster)
                runs[name].append([b - a for a, b in zip(before, after, strict=True)])
                pages = len(load.take_pages())
                print(f"{name}: {pages} pages in {after[0] - before[0]:.1f} s", flush=True)
        [(log,)] = sql.execute("SELECT pg_current_wal_lsn() - %s", [log_start])
        [sizes] = sql.execute(SIZES)
    (lite_wall, lite_cpu, _), (wall, cpu, server) = (
        map(median, zip(*each, strict=True)) for each in runs.values()
    )
    entry, page, body, log = (size / pages for size in (*sizes, log / count))
    print(f"SQLite {lite_wall:.1f} s, CPU {lite_cpu:.2f} s; {load_average()}")
    print(
        f"PostgreSQL {wall:.1f} s, CPU {cpu:.2f} s in the worker and {server:.2f} s in the server"
    )
    print(
        f"speed against SQLite: {lite_wall / wall:.2f}; by all CPU {lite_cpu / (cpu + server):.2f}"
    )
    print(f"bytes: entry {entry:.0f}, page {page:.0f} (body {body:.0f}), log {log:.0f}")
    return lite_wall / wall >= LEAST_SHARE_OF_SQLITE


def children_cpu() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


class SlowSite(Site):
    async def fetch(
        self, request: spiderkit.Request, context: spiderkit.FetchContext, /
    ) -> spiderkit.Response:
        await asyncio.sleep(LATENCY)
        return await super().fetch(request, context)


def graph_url(page: int) -> str:
    return f"http://h{page % 40}.test/{page}"


def crawl_graph(
    graph: Graph, start: int, kind: type, state: str | None, share: int
) -> spiderkit.Crawl:
    """A tenth of the graph, divided by `share`, as is the concurrency."""

    def answer(hit: Hit) -> str:
        return "".join(f'<a href="{graph_url(page)}">link</a>' for page in graph[int(hit.path[1:])])

    return spiderkit.crawl(
        graph_url(start),
        fetcher=SlowSite({"/robots.txt": None}, default=answer, log=False),
        scope=spiderkit.Scope(domains=["test"]),
        prioritizer=kind(),
        state=state,
        delay=0,
        concurrency=WORKERS // share,
        max_pages=len(graph) // 10 // WORKERS * WORKERS // share,
    )


def ordering(cluster: Cluster) -> bool:
    graph = read_wikispeedia(Path(os.environ["SPIDERKIT_TEST_DATA"], "graphs"))
    ranks, starts = true_ranks(graph), list(islice(start_pages(graph), 2))

    def mass(pages: spiderkit.Crawl | spiderkit.Collection) -> float:
        return sum(ranks[int(page.url.rpartition("/")[2])] for page in pages)

    ratios = []
    for kind in (Backlinks, OPIC, PageRank):
        alone, shared = [], []
        for start in starts:
            alone.append(mass(crawl_graph(graph, start, kind, None, 1)))
            url = f"{cluster.url}?crawl={kind.__name__}{start}"
            with ProcessPoolExecutor(WORKERS) as pool:
                make_crawl = partial(crawl_graph, graph, start, kind, url, WORKERS)
                run_workers(make_crawl, pool, workers=WORKERS)
            shared.append(mass(spiderkit.open(url)))
        ratios.append(fmean(shared) / fmean(alone))
        figures = f"one process {fmean(alone):.1%}, four workers {fmean(shared):.1%}"
        print(f"{kind.__name__:10}{figures}, ratio {ratios[-1]:.2f}; {load_average()}", flush=True)
    return min(ratios) >= LEAST_QUALITY


def faults(cluster: Cluster) -> bool:
    delay, pages, met = 1.0, 20, True
    for failing in (False, True):
        with web.make_site(HOSTS, pages).serve() as site:
            url = f"{cluster.url}?crawl={failing}"
            workers = [web.start_worker(url, site.url(""), delay, n) for n in range(WORKERS)]
            try:
                if failing:
                    break_things(cluster, site, workers)
                for worker in workers:
                    worker.communicate()
            finally:
                for worker in workers:
                    worker.kill()
        counts, times = web.fetches(site), defaultdict(list)
        for hit in site.hits:
            times[web.visit_of(hit)[0]].append(hit.at)
        gaps = [b - a for each in times.values() for a, b in pairwise(each)]
        coverage, overlap = len(counts) / HOSTS / pages, counts.total() / len(counts) - 1
        early = sum(gap < delay for gap in gaps)
        print(
            f"{'with' if failing else 'without'} failures: coverage {coverage:.2%}, overlap "
            f"{overlap:.2%}; {early} of {len(gaps)} gaps under {delay} s, from {min(gaps):.3f} "
            f"to {max(gaps):.1f} s; {load_average()}"
        )
        met &= coverage == 1 and overlap <= MOST_OVERLAP * failing and not early
    return met


def break_things(cluster: Cluster, site: Site, workers: list[subprocess.Popen[str]]) -> None:
    web.wait_until(lambda: len(site.hits) > 1000)
    workers[0].kill()
    workers[1].send_signal(signal.SIGSTOP)
    with cluster.stopped("immediate"):
        time.sleep(1)
    time.sleep(34)  # longer than a lease
    workers[1].send_signal(signal.SIGCONT)


if __name__ == "__main__":
    measures = {each.__name__: each for each in (speedup, single, ordering, faults)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("measure", choices=measures)
    parser.add_argument("--runs", type=int, default=3, help="of `single`")
    options = parser.parse_args()
    measures["single"] = partial(single, count=options.runs)
    with start_cluster() as server:
        sys.exit(0 if measures[options.measure](server) else 1)
