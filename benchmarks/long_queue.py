"""What a page costs the SQLite frontier, and how much memory it takes, as its queue grows.

    python benchmarks/long_queue.py [--urls 500000 5000000] [--hosts 100000]

Each size runs in a process of its own. It queues the URLs, opens the file again, and then works
through pages that each find three new URLs and three known ones. Last it rescores 200,000 URLs.
Times are CPU time of the whole process. Needs about 400 bytes of disk a URL, and Linux or macOS.
"""

import argparse
import asyncio
import random
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from spiderkit import Changes, Done, Entry, Link, MemoryFrontier, Pace, Release, SQLiteState, Visit

PACE = Pace(slots=8)
URLS_TOGETHER = 5  # Links to one host tend to be found together.


def entry(number, hosts):
    host = f"site{number // URLS_TOGETHER * 7919 % hosts}.example.test"
    url = f"http://{host}/articles/{number * 2654435761 % 2**32:x}/{number}.html"
    link = Link(url=url, text="An article", source=f"http://{host}/", depth=3)
    return Entry(key=url, host=host, link=link, priority=-3.0)


async def fill(frontier, urls, hosts):
    for start in range(0, urls, 1000):
        entries = [entry(number, hosts) for number in range(start, min(urls, start + 1000))]
        await frontier.commit(Changes(add=entries), 0)


async def work(frontier, urls, hosts, pages):
    rng = random.Random(1)
    fresh, left = urls, pages
    while left > 0:
        leased = (await frontier.lease(16, 0)).entries
        found = [*range(fresh, fresh + 3 * len(leased))]
        found += [rng.randrange(urls) for _ in found]
        changes = Changes(
            add=[entry(number, hosts) for number in found],
            release=[Release(host=each.host, pace=PACE) for each in leased],
            done=[Done(entry=each, last=Visit(at=1.0)) for each in leased],
        )
        await frontier.commit(changes, 0)
        fresh += 3 * len(leased)
        left -= len(leased)


async def measure(path, urls, hosts, pages):
    marks = [time.process_time()]
    async with SQLiteState(path) as state:
        await fill(state, urls, hosts)
    marks.append(time.process_time())
    async with SQLiteState(path) as state:
        await state.lease(1, 0)
        marks.append(time.process_time())
        await work(state, urls, hosts, pages)
    marks.append(time.process_time())
    peak = peak_megabytes()
    rng = random.Random(2)
    scores = {entry(rng.randrange(urls), hosts).key: rng.random() for _ in range(200_000)}
    marks.append(time.process_time())
    async with SQLiteState(path) as state:
        await state.commit(Changes(scores=scores), 0)
    marks.append(time.process_time())
    return {
        "µs to queue a URL": (marks[1] - marks[0]) / urls * 1e6,
        "s to resume": marks[2] - marks[1],
        "µs a page": (marks[3] - marks[2]) / pages * 1e6,
        "peak MB": peak,
        "s to resume and rescore": marks[5] - marks[4],
        "peak MB with that": peak_megabytes(),
        "file MB": path.stat().st_size / 1e6,
    }


def peak_megabytes():
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6


def in_sqlite(urls, hosts, pages):
    with tempfile.TemporaryDirectory() as folder:
        return asyncio.run(measure(Path(folder, "crawl.db"), urls, hosts, pages))


async def in_memory(urls, hosts, pages):
    frontier = MemoryFrontier()
    await fill(frontier, urls, hosts)
    start = time.process_time()
    await work(frontier, urls, hosts, pages)
    return (time.process_time() - start) / pages * 1e6


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--urls", type=int, nargs="+", default=[500_000, 5_000_000])
    parser.add_argument("--hosts", type=int, default=100_000)
    parser.add_argument("--pages", type=int, default=30_000)
    options = parser.parse_args()
    costs = []
    for urls in options.urls:
        with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as pool:
            figures = pool.submit(in_sqlite, urls, options.hosts, options.pages).result()
        costs.append(figures["µs a page"])
        shown = ", ".join(f"{value:,.1f} {name}" for name, value in figures.items())
        print(f"{urls:,} URLs on {options.hosts:,} hosts: {shown}", flush=True)
    print(f"A page costs {costs[-1] / costs[0]:.2f} times as much with the last as with the first")
    peer = asyncio.run(in_memory(options.urls[0], options.hosts, options.pages))
    print(f"MemoryFrontier with {options.urls[0]:,} URLs: {peer:.1f} µs a page")


if __name__ == "__main__":
    main()
