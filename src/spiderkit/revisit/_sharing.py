"""Sharing a budget of visits among pages (Cho and Garcia-Molina 2000).

A rule says how often a page is worth visiting when a visit has a given price. The price is then
found at which all pages together spend the budget. Rates and frequencies are per day.
"""

import math
from bisect import bisect
from collections.abc import Callable, Mapping
from functools import cache
from typing import NamedTuple, TypeAlias


class Kind(NamedTuple):
    """Pages that are planned alike. Both numbers are rounded, so that there are few kinds."""

    rate: float
    weight: float


Rule: TypeAlias = Callable[[float, float], float]
"""From a change rate and the price of a visit, for a page of weight 1, to a frequency."""

Frequencies: TypeAlias = Callable[[Kind], float]


def evenly(rate: float, price: float) -> float:
    return 1 / price


def in_proportion(rate: float, price: float) -> float:
    return rate / price


def for_freshness(rate: float, price: float) -> float:
    """Gives up a page that changes too fast to be worth the price."""
    if price * rate >= 1:
        return 0.0
    return rate / _invert(_freshness_gain, -math.log1p(-price * rate))


def for_age(rate: float, price: float) -> float:
    return rate / _invert(_age_gain, price * rate * rate)


def _freshness_gain(changes: float) -> float:
    """-ln(1 - g), where g = 1 - (1 + r)exp(-r). Unlike g, it does not level off."""
    return changes - math.log1p(changes)


def _age_gain(changes: float) -> float:
    if changes < 0.01:  # the exact form cancels to nothing
        return changes**3 / 3 - changes**4 / 8
    return changes**2 / 2 - 1 + (1 + changes) * math.exp(-changes)


_LOG_CHANGES = tuple(step / 32 for step in range(-320, 321))


@cache
def _table(gain: Callable[[float], float]) -> tuple[float, ...]:
    return tuple(math.log(gain(math.exp(log))) for log in _LOG_CHANGES)


def _invert(gain: Callable[[float], float], value: float) -> float:
    """The changes between visits that have this gain. Both gains are near straight on log axes."""
    table, wanted = _table(gain), math.log(value)
    above = bisect(table, wanted, 1, len(table) - 1)
    part = (wanted - table[above - 1]) / (table[above] - table[above - 1])
    return math.exp(_LOG_CHANGES[above - 1] + part / 32)


def spending(frequencies: Frequencies, pages: Mapping[Kind, int]) -> float:
    """The visits a day that these pages get."""
    return sum(count * frequencies(kind) for kind, count in pages.items())


def share(rule: Rule, pages: Mapping[Kind, int], budget: float, floor: float = 0.0) -> Frequencies:
    """Spend `budget` on pages, counted by kind. Each gets `floor`, if the budget allows."""
    size = sum(pages.values())
    floor = min(floor, budget / max(size, 1))
    weights = [kind.weight for kind in pages if kind.weight]
    if not weights:
        return lambda kind: budget / max(size, 1) if kind.weight else floor
    heaviest = max(weights)

    def at(log_price: float) -> Frequencies:
        price = math.exp(log_price) * heaviest
        return lambda kind: (
            max(floor, rule(kind.rate, price / kind.weight)) if kind.weight else floor
        )

    cheap, dear = -64.0, 64.0
    while dear - cheap > 0.001:
        middle = (cheap + dear) / 2
        cheap, dear = (middle, dear) if spending(at(middle), pages) > budget else (cheap, middle)

    # Spending drops abruptly where a kind is given up, so blend the two sides to meet the budget.
    more, less = at(cheap), at(dear)
    most, least = spending(more, pages), spending(less, pages)
    part = min(1.0, max(0.0, (budget - least) / (most - least))) if most > least else 0.0
    return cache(lambda kind: part * more(kind) + (1 - part) * less(kind))
