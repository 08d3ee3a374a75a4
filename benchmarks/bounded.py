"""A bounded collection of a tenth of Wikispeedia, through the real crawler on a virtual clock.

    SPIDERKIT_TEST_DATA=... python benchmarks/bounded.py

The mass of a collection is the sum of its pages' PageRank in the whole graph.
"""

import gzip
import os
import random
import time
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import charts

import spiderkit
from spiderkit.prioritizers import PageRank
from spiderkit.revisit import Bounded, Uniform
from spiderkit.testing import Hit, Site, VirtualClock

DAY = 86_400
DAYS = 90


def read_graph() -> list[list[int]]:
    path = Path(os.environ["SPIDERKIT_TEST_DATA"], "graphs", "wikispeedia.tsv.gz")
    numbers: defaultdict[str, int] = defaultdict(lambda: len(numbers))
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        links = [[numbers[name] for name in line.split()] for line in lines if line[0] not in "#\n"]
    graph: list[list[int]] = [[] for _ in numbers]
    for source, target in links:
        if source != target:
            graph[source].append(target)
    return graph


def true_ranks(graph: list[list[int]]) -> list[float]:
    ranks = [1.0] * len(graph)
    for _ in range(50):
        received = [0.15] * len(graph)
        for rank, targets in zip(ranks, graph, strict=True):
            for target in targets:
                received[target] += 0.85 * rank / len(targets)
        ranks = received
    return ranks


class WatchedStore(spiderkit.MemoryStore):
    """Knows which pages it holds, and the most that it ever held."""

    def __init__(self) -> None:
        super().__init__()
        self.held: set[int] = set()
        self.most = 0

    async def put(self, pages: Sequence[spiderkit.Page], /) -> None:
        await super().put(pages)
        self.held |= {int(page.key.rpartition("/")[2]) for page in pages}
        self.most = max(self.most, len(self))

    async def delete(self, keys: Sequence[str], /) -> None:
        await super().delete(keys)
        self.held -= {int(key.rpartition("/")[2]) for key in keys}


def run(graph: list[list[int]], ranks: list[float], start: int) -> list[tuple[float, float]]:
    """The share of the best possible mass, after each fetch."""

    def answer(hit: Hit) -> str:
        return "".join(f'<a href="/{target}">link</a>' for target in graph[int(hit.path[1:])])

    size = len(graph) // 10
    best = sum(sorted(ranks)[-size:])
    site = Site({"/robots.txt": ""}, default=answer, log=False)
    store, pagerank = WatchedStore(), PageRank()
    crawl = spiderkit.crawl(
        site.url(f"/{start}"),
        fetcher=site,
        delay=0,
        clock=(clock := VirtualClock()),
        store=store,
        prioritizer=pagerank,
        revisit=Bounded(Uniform(size / 30), size, pagerank),
        max_seconds=DAYS * DAY,
    )
    began, first_day, distinct, curve = clock.now(), 0.0, set(), []
    for fetches, page in enumerate(crawl, 1):
        distinct.add(page.url)
        share = sum(ranks[number] for number in store.held.copy()) / best
        first_day = share if page.fetched_at < began + DAY else first_day
        curve.append((fetches, share))
    print(
        f"start {start}: at most {store.most} of {size} pages; {first_day:.1%} of the best mass "
        f"after a day, {curve[-1][1]:.1%} after {DAYS} days; "
        f"{len(curve)} fetches of {len(distinct)} pages"
    )
    return curve


if __name__ == "__main__":
    graph = read_graph()
    ranks = true_ranks(graph)
    starts = random.Random(1).sample([page for page, links in enumerate(graph) if links], 5)
    curves = {f"start {start}": run(graph, ranks, start)[::20] for start in starts}
    chart = charts.line_chart(
        curves,
        title="A bounded collection of a tenth of Wikispeedia",
        x_label="fetches",
        y_label="share of the best possible PageRank mass",
        y_format="{:.0%}",
    )
    charts.save("bounded", chart)
    print(f"{time.process_time():.0f} s of CPU")
