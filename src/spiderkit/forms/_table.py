"""HiWE's label-value table, and assignments of values in the order of their rank."""

import heapq
import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from statistics import fmean
from typing import Any, Literal, TypeAlias

from spiderkit.forms._fields import Field
from spiderkit.forms._matching import plain, similarity
from spiderkit.forms._model import MATCHING_LABEL

Rank: TypeAlias = Literal["fuzzy", "average", "probabilistic"]
Ranking: TypeAlias = Callable[[Sequence[float]], float]

RANKINGS: Mapping[str, Ranking] = {
    "fuzzy": min,
    "average": fmean,
    "probabilistic": lambda weights: 1 - math.prod(1 - weight for weight in weights),
}
LEAST_RANK = 0.25
MAX_LABELS = 1000
MAX_LEARNED_VALUES = 5000
_LEARNED_WEIGHT = 0.7
_AFTER_A_FAILURE = 0.9


class ValueTable:
    """Values by label, each with a weight: 1 if the caller gave it, less if a page did.

    A value loses weight with each submission that finds nothing, until one finds something.
    """

    def __init__(self, given: Mapping[str, Sequence[str]], rank: Ranking) -> None:
        self.rank = rank
        self._given = given
        self._learned: dict[str, dict[str, None]] = {}
        self._failures: Counter[tuple[str, str]] = Counter()
        self._successes: set[tuple[str, str]] = set()
        self.version = 0

    def learn(self, label: str, values: Sequence[str]) -> None:
        label = plain(label)
        if label and (label in self._learned or len(self._learned) < MAX_LABELS):
            known = self._learned.setdefault(label, {})
            new = [value for value in values if value not in known]
            new = new[: MAX_LEARNED_VALUES - len(known)]
            known.update(dict.fromkeys(new))
            self.version += bool(new)

    def given_for(self, field: Field) -> list[str]:
        if field.name in self._given:
            return list(self._given[field.name])
        return _best_matches(field, self._given)

    def learned_for(self, field: Field) -> list[str]:
        return _best_matches(field, self._learned)

    def note(self, field: Field, value: str, *, found: bool) -> None:
        if found:
            self._successes.add((field.label, value))
        else:
            self._failures[field.label, value] += 1

    def weight(self, field: Field, value: str, *, given: bool) -> float:
        if (field.label, value) in self._successes:
            return 1.0
        start = 1.0 if given else _LEARNED_WEIGHT
        return start * _AFTER_A_FAILURE ** self._failures[field.label, value]

    def save(self) -> dict[str, Any]:
        return {
            "learned": {label: list(values) for label, values in self._learned.items()},
            "failures": list(self._failures.items()),
            "successes": self._successes,
        }

    def restore(self, saved: dict[str, Any]) -> None:
        """Add what a saved table knew to what this one knows."""
        for label, values in saved["learned"].items():
            self.learn(label, values)
        self._failures |= Counter({tuple(key): count for key, count in saved["failures"]})
        self._successes.update(map(tuple, saved["successes"]))


def _best_matches(field: Field, table: Mapping[str, Iterable[str]]) -> list[str]:
    scores = {
        label: max(similarity(label, field.label), similarity(label, field.name)) for label in table
    }
    best = max([MATCHING_LABEL, *scores.values()])
    return [value for label in table if scores[label] == best for value in table[label]]


def best_first(weights: Sequence[Mapping[str, float]], rank: Ranking) -> Iterator[list[str]]:
    """Ways to pick one value from each list, by falling rank, without building the product.

    Among equals the early positions of every list come first, so that no value's luck is decided
    by the other values that it happened to meet first.
    """
    orders = [sorted(each, key=each.__getitem__, reverse=True) for each in weights]

    def item(steps: tuple[int, ...]) -> tuple[float, int, tuple[int, ...]]:
        chosen = [each[order[at]] for each, order, at in zip(weights, orders, steps, strict=True)]
        return -rank(chosen), sum(steps), steps

    heap = [item((0,) * len(orders))] if all(orders) else []
    while heap:
        steps = heapq.heappop(heap)[2]
        yield [order[at] for order, at in zip(orders, steps, strict=True)]
        # Stepping only up to the first list that has moved reaches each combination once.
        for moved, at in enumerate(steps):
            if at + 1 < len(orders[moved]):
                heapq.heappush(heap, item((*steps[:moved], at + 1, *steps[moved + 1 :])))
            if at:
                break
