"""`FrontierOPIC`: its order, and its cost at size. The exit status is 1 if a target is missed.

    python benchmarks/frontier_opic.py order [--starts 4] [--graphs Wikispeedia cnr-2000]
    python benchmarks/frontier_opic.py sqlite [--pages 1000000]
    python benchmarks/frontier_opic.py workers [--pages 20000]

`order` needs SPIDERKIT_TEST_DATA to name the folder that holds graphs/. The other two crawl a
generated in-process site, and leave out the CPU time that the site takes to write its pages.
"""

import argparse
import asyncio
import os
import random
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import islice
from multiprocessing import get_context
from pathlib import Path
from statistics import fmean

import spiderkit
from spiderkit.prioritizers import OPIC, BreadthFirst, FrontierOPIC
from spiderkit.testing import Site

WORKERS, HOSTS = 4, 200
VOCABULARY = [f"word{number}" for number in range(5000)]
WORDS, LINKS = 100, 10  # on a page. Small pages make the crawl cheap, and the targets hard.
SITE_SIZE = 5  # times the pages that are crawled
LEAST_QUALITY, MOST_MEGABYTES, MOST_RESUME_SECONDS = 0.95, 250, 1.0
MOST_COST, MOST_COST_OF_FOUR = 2.0, 1.4
SIZES = """
SELECT pg_total_relation_size('spiderkit_{0}.entries') / count(*), count(*)
FROM spiderkit_{0}.entries
"""


def url_of(page):
    return f"http://h{page % HOSTS}.test/articles/{page}"


def crawl_hosts(site, start, **options):
    scope = spiderkit.Scope(domains=["test"])
    return spiderkit.crawl(url_of(start), fetcher=site, scope=scope, delay=0, **options)


def graph_worker(graph, start, state, concurrency):
    """One worker's part of a tenth of the graph, at 100 ms a response."""
    from postgres_workers import SlowSite

    def answer(hit):
        targets = graph[int(hit.path.rpartition("/")[2])]
        return "".join(f'<a href="{url_of(page)}">link</a>' for page in targets)

    pages = crawl_hosts(
        SlowSite({"/robots.txt": None}, default=answer, log=False),
        start,
        prioritizer=FrontierOPIC(),
        state=state,
        concurrency=concurrency,
        per_host=concurrency,
        max_pages=len(graph) // 10 // WORKERS,
    )
    return [int(page.url.rpartition("/")[2]) for page in pages]


def order(options):
    # Imported here, so that they do not add to the memory that `sqlite` measures.
    import ordering
    from postgres_setup import load_average, start_cluster

    readers = {"Wikispeedia": ordering.read_wikispeedia, "cnr-2000": ordering.read_cnr}
    ratios = []
    for name in options.graphs:
        graph = readers[name](Path(os.environ["SPIDERKIT_TEST_DATA"], "graphs"))
        ranks, masses = ordering.true_ranks(graph), []
        for start in islice(ordering.start_pages(graph), options.starts):
            tenth = len(graph) // 10
            crawls = [ordering.crawl(graph, start, kind(), tenth) for kind in (OPIC, FrontierOPIC)]
            concurrency = 16 // WORKERS if len(graph) > ordering.LARGE else 1
            with start_cluster() as cluster, ProcessPoolExecutor(WORKERS) as pool:
                work = partial(graph_worker, graph, start, cluster.url)
                parts = pool.map(work, [concurrency] * WORKERS)
                crawls.append({page for part in parts for page in part})
            masses.append([sum(ranks[page] for page in pages) for pages in crawls])
            print(f"  from {start}:", *(f"{mass:.1%}" for mass in masses[-1]), flush=True)
        model, alone, shared = map(fmean, zip(*masses, strict=True))
        ratios += [alone / model, shared / model]
        print(
            f"{name}: OPIC {model:.1%}; FrontierOPIC {alone:.1%} ({alone / model:.1%} of that), "
            f"with four workers {shared:.1%} ({shared / model:.1%}); {load_average()}",
            flush=True,
        )
    return min(ratios) >= LEAST_QUALITY


def generated_crawl(kind, state, size, pages):
    """Returns its CPU time, its wall time, and the process's peak memory in MB."""
    site_seconds = 0.0

    def answer(hit):
        """Random text, and links that favour the pages with low numbers."""
        nonlocal site_seconds
        started = time.thread_time()
        rng = random.Random(hit.path)
        targets = [int(size * rng.random() ** 3) for _ in range(LINKS)]
        links = "".join(f'<a href="{url_of(each)}">Article {each}</a>' for each in targets)
        text = " ".join(rng.choices(VOCABULARY, k=WORDS))
        site_seconds += time.thread_time() - started
        return f"<p>{text}</p>{links}"

    async def count():
        site = Site({"/robots.txt": None}, default=answer, log=False)
        crawl = crawl_hosts(site, 0, prioritizer=kind(), state=state, max_pages=pages)
        async for _ in crawl:
            pass
        return crawl.stats.pages

    cpu, wall = time.process_time(), time.monotonic()
    if asyncio.run(count()) != pages:
        raise SystemExit("the site has too few pages")
    cpu, wall = time.process_time() - cpu - site_seconds, time.monotonic() - wall
    unit = 1 if sys.platform == "darwin" else 1024
    return cpu, wall, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6


def in_new_processes(*calls):
    """Runs `generated_crawl` with each of these arguments, all at once."""
    with ProcessPoolExecutor(len(calls), get_context("spawn"), max_tasks_per_child=1) as pool:
        return list(pool.map(generated_crawl, *zip(*calls, strict=True)))


def sqlite(options):
    pages, size = options.pages or 1_000_000, SITE_SIZE * (options.pages or 1_000_000)
    with tempfile.TemporaryDirectory() as folder:
        files = {kind: Path(folder, f"{kind.__name__}.db") for kind in (BreadthFirst, FrontierOPIC)}
        runs = in_new_processes(*((kind, file, size, pages) for kind, file in files.items()))
        for (kind, file), (cpu, _, peak) in zip(files.items(), runs, strict=True):
            figures = (
                f"{cpu:.1f} CPU s, {peak:.0f} MB, a file of {file.stat().st_size / 1e6:.0f} MB"
            )
            print(f"{kind.__name__}: {pages} pages, {figures}", flush=True)
        [(resume_cpu, resume, _)] = in_new_processes((FrontierOPIC, files[FrontierOPIC], size, 1))
    (plain, _, _), (cpu, _, peak) = runs
    print(
        f"ratio {cpu / plain:.2f}; a next run of one page: {resume:.2f} s, CPU {resume_cpu:.2f} s"
    )
    return peak < MOST_MEGABYTES and resume <= MOST_RESUME_SECONDS and cpu <= MOST_COST * plain


def workers(options):
    import psycopg
    from postgres_setup import cpu_seconds, load_average, start_cluster

    pages, totals = options.pages or 20_000, {}
    with start_cluster() as cluster, psycopg.connect(cluster.url, autocommit=True) as sql:
        for kind, count in ((FrontierOPIC, 1), (FrontierOPIC, WORKERS), (BreadthFirst, WORKERS)):
            name = f"{kind.__name__.lower()}{count}"
            call = kind, f"{cluster.url}?crawl={name}", SITE_SIZE * pages, pages // count
            [(log_start,)] = sql.execute("SELECT pg_current_wal_lsn()")
            server = cpu_seconds(cluster)
            own = sum(cpu for cpu, _, _ in in_new_processes(*[call] * count))
            server = cpu_seconds(cluster) - server
            [(log,)] = sql.execute("SELECT pg_current_wal_lsn() - %s", [log_start])
            [(entry, known)] = sql.execute(SIZES.format(name))
            totals[kind, count] = own + server
            print(
                f"{kind.__name__}, {count} workers: {own / pages * 1000:.2f} ms in workers, "
                f"{server / pages * 1000:.2f} ms in the database, {log / pages:.0f} bytes of log, "
                f"{known / pages:.1f} entries of {entry} bytes; {load_average()}",
                flush=True,
            )
    ratio = totals[FrontierOPIC, WORKERS] / totals[FrontierOPIC, 1]
    print(f"four workers against one: {ratio:.2f}")
    return ratio <= MOST_COST_OF_FOUR


if __name__ == "__main__":
    measures = {each.__name__: each for each in (order, sqlite, workers)}
    graphs = ["Wikispeedia", "cnr-2000"]
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("measure", choices=measures)
    parser.add_argument("--pages", type=int)
    parser.add_argument("--starts", type=int, default=4)
    parser.add_argument("--graphs", nargs="+", choices=graphs, default=graphs)
    arguments = parser.parse_args()
    sys.exit(0 if measures[arguments.measure](arguments) else 1)
