"""One crawl on every core. Usage: all_cores.py DATABASE_URL [SEED ...]

Work is divided by host, so it takes several hosts to keep several cores busy.
"""

import os
import sys
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from functools import partial
from multiprocessing import get_context

import spiderkit
from spiderkit.postgres import run_workers
from spiderkit.testing import Site


def make_crawl(database: str, seeds: list[str]) -> spiderkit.Crawl:
    return spiderkit.crawl(seeds, state=database)


def show(page: spiderkit.Page) -> None:
    print(f"process {os.getpid()}: {page.status} {page.url}", flush=True)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    database, *seeds = sys.argv[1:]
    cores = os.cpu_count() or 1
    with ExitStack() as demo, ProcessPoolExecutor(cores, get_context("spawn")) as pool:
        if not seeds:
            sites = [Site({"/": '<a href="/tea">Tea</a>', "/tea": "Oolong"}) for _ in range(4)]
            seeds = [demo.enter_context(site.serve()).url("/") for site in sites]
        stats = run_workers(partial(make_crawl, database, seeds), pool, workers=cores, on_page=show)
    print(f"{stats.pages} pages, {stats.stop_reason}")
