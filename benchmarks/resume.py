"""What it costs to resume a crawl that learns, and whether the resumed crawl's order is as good.

    python benchmarks/resume.py cost [--pages 20000 200000] [--cases PageRank OPIC Adaptive near]
    python benchmarks/resume.py quality

`cost` crawls a generated in-process site into SQLite, then resumes in a new process. Times are CPU
time of all threads, less the time that the site takes to write its pages. `quality` needs
SPIDERKIT_TEST_DATA. The exit status is 1 if a target is missed.
"""

import argparse
import asyncio
import os
import random
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import islice
from multiprocessing import get_context
from pathlib import Path
from statistics import fmean

import ordering

import spiderkit
from spiderkit.prioritizers import OPIC, Backlinks, PageRank, Similarity, Weighted
from spiderkit.revisit import Adaptive
from spiderkit.testing import Site, VirtualClock

CASES = {
    "PageRank": lambda: {"prioritizer": PageRank()},
    "OPIC": lambda: {"prioritizer": OPIC()},
    "Adaptive": lambda: {"revisit": Adaptive(10_000)},
    "near": lambda: {"duplicates": "near"},
    "Similarity": lambda: {"prioritizer": Similarity("word1 word2")},
    "Weighted": lambda: {"prioritizer": Weighted(PageRank(), Similarity("word1 word2"))},
}
VOCABULARY = [f"word{number}" for number in range(5000)]
WORDS, LINKS = 100, 10  # on a page. Small pages make the crawl cheap, and the targets hard.
SITE_SIZE = 5  # times the pages that are crawled
RUNS = 10
MOST_TO_FIRST_PAGE, MOST_ADDED, LEAST_QUALITY = 0.05, 0.10, 0.99


class GeneratedPages:
    """Random text, and links that favour the pages with low numbers."""

    def __init__(self, size):
        self.size = size
        self.seconds = 0.0

    def __call__(self, hit):
        started = time.thread_time()
        rng = random.Random(hit.path)
        targets = [int(self.size * rng.random() ** 3) for _ in range(LINKS)]
        links = "".join(f'<a href="/articles/{each}.html">Article {each}</a>' for each in targets)
        text = " ".join(rng.choices(VOCABULARY, k=WORDS))
        self.seconds += time.thread_time() - started
        return f"<p>{text}</p>{links}"


class TimedState(spiderkit.SQLiteState):
    """Times each checkpoint, from the call for its position until it is written.

    That covers saving and compressing the model, and also the visits that go on meanwhile.
    """

    seconds = checkpoints = size = 0

    async def position(self):
        self.started = time.process_time()
        return await super().position()

    async def put_checkpoint(self, name, checkpoint):
        await super().put_checkpoint(name, checkpoint)
        self.seconds += time.process_time() - self.started
        self.started = time.process_time()
        self.checkpoints += 1
        self.size = len(checkpoint.model)


def run(case, path, site_size, max_pages):
    pages, state = GeneratedPages(site_size), TimedState(path)
    site = Site({"/robots.txt": None}, default=pages, log=False)
    start = spiderkit.crawl  # Importing is no part of the crawl.

    async def crawl():
        started, first = time.process_time(), None
        options = {"fetcher": site, "delay": 0, "per_host": 16, "state": state, **CASES[case]()}
        async with start(site.url("/"), max_pages=max_pages, **options) as crawling:
            async for _ in crawling:
                first = first or time.process_time() - started
        assert crawling.stats.ok == max_pages
        return first, time.process_time() - started - pages.seconds, crawling.stats.pending

    return *asyncio.run(crawl()), state.seconds, state.checkpoints, state.size


def cost(case, pages):
    with (
        tempfile.TemporaryDirectory() as folder,
        ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool,
    ):
        arguments = run, case, Path(folder, "crawl.db"), SITE_SIZE * pages
        _, total, waiting, saving, checkpoints, size = pool.submit(*arguments, pages).result()
        first, *_ = pool.submit(*arguments, 100).result()
    added = saving / (total - saving)
    print(
        f"{case:11}{pages} pages in {total:.1f} s, {waiting} waiting."
        f" Next first page {first:.2f} s ({first / total:.2%})."
        f" {checkpoints} checkpoints add {added:.2%}; the last has {size / 1e6:.1f} MB",
        flush=True,
    )
    return first <= MOST_TO_FIRST_PAGE * total and added <= MOST_ADDED


def order_in_runs(graph, start, kind, runs, pages_per_run):
    def answer(hit):
        return "".join(f'<a href="/{target}">link</a>' for target in graph[int(hit.path[1:])])

    site = Site({"/robots.txt": None}, default=answer)
    with tempfile.TemporaryDirectory() as folder:
        for _ in range(runs):
            options = {"state": Path(folder, "crawl.db"), "clock": VirtualClock(0), "delay": 0}
            options |= {"prioritizer": kind(), "per_host": 1, "max_pages": pages_per_run}
            spiderkit.crawl(site.url(f"/{start}"), fetcher=site, **options).run()
    return [int(path[1:]) for path in site.paths if path != "/robots.txt"]


def quality(graph):
    ranks, step = ordering.true_ranks(graph), len(graph) // 10 // RUNS
    starts = list(islice(ordering.start_pages(graph), ordering.STARTS))
    print(f"Share of all PageRank after {RUNS * step} pages, in one run and in {RUNS}")
    for kind in (Backlinks, OPIC, PageRank):
        orders = [
            [order_in_runs(graph, start, kind, *shape) for start in starts]
            for shape in [(1, RUNS * step), (RUNS, step)]
        ]
        whole, resumed = (fmean(sum(ranks[n] for n in set(o)) for o in each) for each in orders)
        print(f"{kind.__name__:11}{whole:7.2%}{resumed:7.2%}  {resumed / whole:.3f}x", flush=True)
        yield resumed >= LEAST_QUALITY * whole


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("measure", choices=["cost", "quality"])
    parser.add_argument("--pages", type=int, nargs="+", default=[20_000, 200_000])
    parser.add_argument("--cases", choices=CASES, nargs="+", default=list(CASES)[:4])
    options = parser.parse_args()
    if options.measure == "cost":
        met = [cost(case, pages) for pages in options.pages for case in options.cases]
    else:
        folder = Path(os.environ.get("SPIDERKIT_TEST_DATA", ""), "graphs")
        if not folder.is_dir():
            parser.error("SPIDERKIT_TEST_DATA must name the folder that holds graphs/")
        met = list(quality(ordering.read_wikispeedia(folder)))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
