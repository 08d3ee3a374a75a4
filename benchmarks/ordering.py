"""How early each prioritizer reaches the important pages of two real link graphs, and its cost.

    python benchmarks/ordering.py quality [--chart]   PageRank mass after a tenth of the crawl
    python benchmarks/ordering.py cost                CPU time of crawling all of cnr-2000

Each graph is served as one in-process site. SPIDERKIT_TEST_DATA names the folder that holds
graphs/. The exit status is 1 if a target is missed.
"""

import argparse
import asyncio
import gzip
import os
import random
import sys
import time
from array import array
from collections.abc import Iterator, Sequence
from itertools import accumulate, islice
from pathlib import Path
from statistics import fmean

import charts

import spiderkit
from spiderkit.prioritizers import OPIC, Backlinks, BreadthFirst, PageRank
from spiderkit.testing import Hit, Site, VirtualClock

Graph = Sequence[Sequence[int]]

PRIORITIZERS = [BreadthFirst, Backlinks, OPIC, PageRank]
STARTS = 4
LARGE = 100_000  # pages; such a graph is crawled 16 at a time, which takes far less CPU
LEAST_GAIN = 1.25
MOST_COST = 2.0


def read_wikispeedia(folder: Path) -> Graph:
    numbers: dict[str, int] = {}
    with gzip.open(folder / "wikispeedia.tsv.gz", "rt", encoding="utf-8") as lines:
        rows = (line.split() for line in lines if line.strip() and not line.startswith("#"))
        links = [[numbers.setdefault(name, len(numbers)) for name in row] for row in rows]
    graph: list[list[int]] = [[] for _ in numbers]
    for source, target in links:
        graph[source].append(target)
    return graph


def read_cnr(folder: Path) -> Graph:
    with gzip.open(folder / "cnr-2000.txt.gz", "rt", encoding="utf-8") as lines:
        return [array("I", map(int, line.split())) for line in lines]


def true_ranks(graph: Graph) -> list[float]:
    """PageRank of the whole graph by plain power iteration, sharing no code with the library."""
    sources = [array("I") for _ in graph]
    degrees = [0] * len(graph)
    for source, targets in enumerate(graph):
        for target in set(targets) - {source}:
            sources[target].append(source)
            degrees[source] += 1
    ranks = [1.0] * len(graph)
    for _ in range(40):
        shares = [rank / (degree or 1) for rank, degree in zip(ranks, degrees, strict=True)]
        ranks = [0.15 + 0.85 * sum(map(shares.__getitem__, each)) for each in sources]
    total = sum(ranks)
    return [rank / total for rank in ranks]


def start_pages(graph: Graph) -> Iterator[int]:
    """Seeded random pages, of those from which most of the graph can be reached."""
    for start in random.Random(0).sample(range(len(graph)), len(graph)):
        reached, queue = {start}, [start]
        for page in queue:
            new = set(graph[page]) - reached
            reached |= new
            queue += new
            if len(reached) > len(graph) / 2:
                yield start
                break


def crawl(
    graph: Graph, start: int, prioritizer: spiderkit.Prioritizer, max_pages: int | None = None
) -> list[int]:
    """The pages in the order in which the crawler returns them."""

    def answer(hit: Hit) -> str:
        return "".join(f'<a href="/p{target}">link</a>' for target in graph[int(hit.path[2:])])

    site = Site({"/robots.txt": None}, default=answer, log=False)
    pages = spiderkit.crawl(
        site.url(f"/p{start}"),
        fetcher=site,
        prioritizer=prioritizer,
        clock=VirtualClock(0),
        delay=0,
        per_host=16 if len(graph) > LARGE else 1,
        max_pages=max_pages,
    )

    async def numbers() -> list[int]:
        return [int(page.url.rpartition("/p")[2]) async for page in pages]

    return asyncio.run(numbers())


def quality(name: str, graph: Graph, chart: bool) -> bool:
    ranks, tenth = true_ranks(graph), len(graph) // 10
    starts = list(islice(start_pages(graph), STARTS))
    print(f"{name}: {tenth} of {len(graph)} pages, from each of {starts}", flush=True)
    curves = {}
    for kind in PRIORITIZERS:
        orders = [crawl(graph, start, kind(), tenth) for start in starts]
        held = [list(accumulate(map(ranks.__getitem__, order), initial=0.0)) for order in orders]
        counts = [tenth * step // 50 for step in range(51)]
        curve = [(count / len(graph), fmean(mass[count] for mass in held)) for count in counts]
        curves[kind.__name__] = curve
        gain = curve[-1][1] / curves["BreadthFirst"][-1][1]
        each = " ".join(f"{mass[-1]:.1%}" for mass in held)
        print(f"  {kind.__name__:13}{curve[-1][1]:6.1%} {gain:5.2f}x   {each}", flush=True)
    if chart:
        svg = charts.line_chart(
            curves,
            title=f"The first tenth of a crawl of {name}",
            x_label="Pages fetched",
            y_label="Share of all PageRank",
            x_format="{:.0%}",
            y_format="{:.0%}",
        )
        charts.save(f"ordering-{name.lower()}", svg)
    return curves["PageRank"][-1][1] >= LEAST_GAIN * curves["BreadthFirst"][-1][1]


def cost(graph: Graph) -> bool:
    start = next(start_pages(graph))
    seconds = []
    for kind in (BreadthFirst, PageRank):
        began = time.process_time()
        pages = len(crawl(graph, start, kind()))
        seconds.append(time.process_time() - began)
        print(f"{kind.__name__:13}{pages} pages, {seconds[-1]:.1f} CPU seconds", flush=True)
    print(f"ratio {seconds[1] / seconds[0]:.2f}")
    return seconds[1] <= MOST_COST * seconds[0]


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("measure", choices=["quality", "cost"])
    parser.add_argument("--chart", action="store_true", help="redraw the charts in docs/charts/")
    options = parser.parse_args()
    folder = Path(os.environ.get("SPIDERKIT_TEST_DATA", ""), "graphs")
    if not folder.is_dir():
        parser.error("SPIDERKIT_TEST_DATA must name the folder that holds graphs/")
    if options.measure == "cost":
        met = [cost(read_cnr(folder))]
    else:
        readers = {"Wikispeedia": read_wikispeedia, "cnr-2000": read_cnr}
        met = [quality(name, read(folder), options.chart) for name, read in readers.items()]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
