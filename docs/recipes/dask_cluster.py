"""One crawl on a Dask cluster. Usage: dask_cluster.py DATABASE_URL [SEED ...]

For many machines, give `Client` your scheduler's address in place of the `LocalCluster`. Each
machine needs spiderkit and a way to the database.
"""

import sys
from contextlib import ExitStack
from functools import partial
from typing import Any

import distributed

import spiderkit
from spiderkit.postgres import run_workers
from spiderkit.testing import Site

dask: Any = distributed  # it has few type annotations


def make_crawl(database: str, seeds: list[str]) -> spiderkit.Crawl:
    return spiderkit.crawl(seeds, state=database)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    database, *seeds = sys.argv[1:]
    cluster = dask.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
    )
    with cluster, dask.Client(cluster) as client, ExitStack() as demo:
        if not seeds:
            sites = [Site({"/": '<a href="/tea">Tea</a>', "/tea": "Oolong"}) for _ in range(4)]
            seeds = [demo.enter_context(site.serve()).url("/") for site in sites]
        stats = run_workers(
            partial(make_crawl, database, seeds),
            client.get_executor(pure=False),
            workers=len(client.nthreads()),
        )
    print(f"{stats.pages} pages, {stats.stop_reason}")
