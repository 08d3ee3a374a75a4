"""How fresh each revisit policy keeps a collection, through the real crawler on a virtual clock.

    SPIDERKIT_TEST_DATA=... python benchmarks/freshness.py [mix] [weights] [traces] [news]

Freshness is the share of the time for which a page's copy equals the site's, by the site's true
change times. The site sends no dates or validators, unless a row says Last-Modified.
"""

import math
import os
import random
import sys
import time
from bisect import bisect
from collections.abc import Sequence
from email.utils import formatdate
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import charts

import spiderkit
from spiderkit.revisit import Adaptive, Buckets, Proportional, RevisitPolicy, Uniform
from spiderkit.testing import Hit, Reply, Site, VirtualClock

DAY = 86_400
YEARS = 730  # days
START = 1_767_225_600.0
WEB_MIX = {1: 23, 7: 15, 30: 16, 120: 16, 365: 30}  # days between changes: percent of pages


class Web(NamedTuple):
    """When each page changes. The first time of each lies before the start."""

    changes: Sequence[Sequence[float]]
    start: float
    days: float


class Outcome(NamedTuple):
    freshness: list[float]  # of each page
    revisits_per_day: float


def number_of(url: str) -> int:
    return int(url.rpartition("/")[2])


def run(
    web: Web, policy: RevisitPolicy, *, dates: bool = False, urls: Sequence[str] = ()
) -> Outcome:
    clock = VirtualClock(web.start)
    end = web.start + web.days * DAY
    visits: list[list[float]] = [[] for _ in web.changes]

    def answer(hit: Hit) -> Reply:
        page = number_of(hit.path)
        visits[page].append(hit.at)
        version = bisect(web.changes[page], hit.at)
        changed_at = web.changes[page][version - 1]
        headers = {"Last-Modified": formatdate(changed_at, usegmt=True)} if dates else {}
        return Reply(f"<p>Page {page}, version {version}", headers=headers)

    site = Site({"/robots.txt": ""}, default=answer, clock=clock, log=False)
    seeds = urls or [site.url(f"/{page}") for page in range(len(visits))]
    spiderkit.crawl(
        seeds, fetcher=site, delay=0, clock=clock, revisit=policy, max_seconds=web.days * DAY
    ).run()

    def freshness(changes: Sequence[float], seen: list[float]) -> float:
        stale_at = [*changes, math.inf]
        return sum(
            min(stale_at[bisect(changes, at)], until) - at
            for at, until in zip(seen, [*seen[1:], end], strict=True)
        ) / (end - web.start)

    revisits = sum(map(len, visits)) - len(visits)
    return Outcome(list(map(freshness, web.changes, visits)), revisits / web.days)


def poisson(rates: Sequence[float], days: float) -> Web:
    chance = random.Random(1)
    changes = []
    for rate in rates:
        times, moment = [START - chance.expovariate(rate) * DAY], START
        while (moment := moment + chance.expovariate(rate) * DAY) < START + days * DAY:
            times.append(moment)
        changes.append(times)
    return Web(changes, START, days)


def web_mix(pages: int) -> Web:
    rates = [1 / days for days, percent in WEB_MIX.items() for _ in range(pages * percent // 100)]
    return poisson(rates, YEARS)


def trace(name: str, most: int) -> Web:
    """The last two years of a sample of the pages that existed throughout."""
    path = Path(os.environ["SPIDERKIT_TEST_DATA"], "changes", f"trace_{name}.tsv")
    header, _, *lines = path.read_text(encoding="utf-8").splitlines()
    start = int(header.rpartition("end=")[2]) - YEARS * DAY
    pages = [sorted(map(int, line.partition("\t")[2].split())) for line in lines]
    pages = [times for times in pages if times[0] <= start]
    return Web(random.Random(1).sample(pages, min(most, len(pages))), start, YEARS)


def optimum(visits_per_page: float) -> float:
    """The web mix's best freshness for one who knows the rates, found without the library."""

    def solve(rises, target: float) -> float:
        low, high = 1e-9, 1e9
        for _ in range(60):
            middle = math.sqrt(low * high)
            low, high = (middle, high) if rises(middle) < target else (low, middle)
        return low

    def frequencies(price: float) -> dict[int, float]:
        return {
            days: 1 / days / solve(lambda r: 1 - (1 + r) * math.exp(-r), price / days)
            for days in WEB_MIX
        }

    def mean(values: dict[int, float]) -> float:
        return fmean(values.values(), WEB_MIX.values())

    price = solve(lambda price: -mean(frequencies(price)), -visits_per_page)
    best = frequencies(price)
    fresh = {days: -math.expm1(-1 / (days * f)) * days * f for days, f in best.items()}
    # Spending jumps where a class is given up; there, each visit is worth exactly the price.
    return mean(fresh) + price * (visits_per_page - mean(best))


def mix() -> None:
    bars = {}
    for interval, pages in ((7, 300), (30, 600)):
        web, budget = web_mix(pages), pages / interval
        row = bars[f"a visit every {interval} days"] = {}
        runs = [("Uniform", Uniform, False), ("Adaptive", Adaptive, False)]
        if interval == 30:
            runs += [
                ("Adaptive, Last-Modified", Adaptive, True),
                ("Buckets", Buckets, False),
                ("Proportional", Proportional, False),
            ]
        row["Optimum"] = optimum(1 / interval)
        for name, policy, dates in runs:
            outcome = run(web, policy(budget), dates=dates)
            row[name] = fmean(outcome.freshness)
            best = optimum(outcome.revisits_per_day / pages)
            print(
                f"mix, {pages} pages, {interval} days, {name}: {row[name]:.4f}, "
                f"spent {outcome.revisits_per_day / budget:.1%}, "
                f"{row[name] / best:.1%} of the optimum for that spending ({best:.4f})"
            )
    title = "Freshness of the web mix over two years"
    charts.save("freshness", bar_chart(bars, title))


def weights() -> None:
    bars = {}
    for name, web in (("web mix", web_mix(200)), ("endoflife", trace("endoflife", 500))):
        pages = len(web.changes)
        uniform = run(web, Uniform(pages / 30))
        plain, weighted, spent = [], [], []
        for shuffle in range(5):
            weight = [
                1 / rank for rank in random.Random(shuffle).sample(range(1, pages + 1), pages)
            ]
            policy = Adaptive(pages / 30, lambda page, of=weight: of[number_of(page.url)])
            outcome = run(web, policy)
            plain.append(fmean(uniform.freshness, weight))
            weighted.append(fmean(outcome.freshness, weight))
            spent.append(outcome.revisits_per_day / (pages / 30))
        bars[name] = {"Uniform": fmean(plain), "Adaptive": fmean(weighted)}
        print(
            f"weights, {name}, {pages} pages, 30 days: Uniform {fmean(plain):.4f}, "
            f"Adaptive {fmean(weighted):.4f}, spent {min(spent):.1%} to {max(spent):.1%}"
        )
    charts.save("freshness-weighted", bar_chart(bars, "Freshness weighted by 1/rank"))


def traces() -> None:
    for name, interval, most in (
        ("endoflife", 7, 500),
        ("endoflife", 30, 500),
        ("tldr", 7, 150),
        ("tldr", 30, 500),
    ):
        web = trace(name, most)
        budget = len(web.changes) / interval
        for policy in (Uniform, Adaptive, Buckets) if interval == 30 else (Uniform, Adaptive):
            outcome = run(web, policy(budget))
            print(
                f"{name}, {len(web.changes)} pages, {interval} days, {policy.__name__}: "
                f"{fmean(outcome.freshness):.4f}, spent {outcome.revisits_per_day / budget:.1%}"
            )


def news() -> None:
    fast, slow, budget = 2, 100, 2000
    web = poisson([72] * fast + [1 / 100] * slow, days=10)
    urls = [f"http://{'news' if n < fast else 'static'}.test/{n}" for n in range(fast + slow)]
    bars: dict[str, dict[str, float]] = {"news site": {}, "static site": {}}
    for policy in (Uniform, Adaptive, Buckets):
        outcome, name = run(web, policy(budget), urls=urls), policy.__name__
        bars["news site"][name] = fmean(outcome.freshness[:fast])
        bars["static site"][name] = fmean(outcome.freshness[fast:])
        print(
            f"news, {name}: news {bars['news site'][name]:.4f}, "
            f"static {bars['static site'][name]:.4f}, spent {outcome.revisits_per_day / budget:.1%}"
        )
    charts.save("freshness-news", bar_chart(bars, "A news site beside a static one"))


def bar_chart(bars: dict[str, dict[str, float]], title: str) -> str:
    return charts.bar_chart(bars, title=title, y_label="freshness", y_format="{:.2f}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (mix, weights, traces, news)}
    for wanted in sys.argv[1:] or parts:
        parts[wanted]()
    print(f"{time.process_time():.0f} s of CPU")
