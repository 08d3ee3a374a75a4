"""A weighted sum of prioritizers whose scores have different scales."""

import math
from contextlib import AbstractAsyncContextManager, AsyncExitStack
from numbers import Real
from typing import Any, Self

from spiderkit._errors import UsageError
from spiderkit._protocols import Observer, Prioritizer
from spiderkit._records import Link, Page
from spiderkit.prioritizers._known import FIRST, goes_first, target_of
from spiderkit.prioritizers._rescoring import RESCORES_PER_PAGE, Rescoring

OUTGROWN = 1.1  # a scale is kept until the range is this much wider, as a change rescores all


class _Term:
    """One prioritizer, its latest score for each waiting node, and the range of its scores."""

    def __init__(self, part: Prioritizer | tuple[Prioritizer, float]) -> None:
        prioritizer, weight = part if isinstance(part, tuple) and len(part) == 2 else (part, 1.0)
        if isinstance(prioritizer, type) or not isinstance(prioritizer, Prioritizer):
            raise UsageError(f"parts must be prioritizers or (prioritizer, weight), not {part!r}")
        if not isinstance(weight, int | float) or not math.isfinite(weight):
            raise UsageError(f"the weight of {prioritizer!r} must be a number, not {weight!r}")
        self.prioritizer = prioritizer
        self.observer = prioritizer if isinstance(prioritizer, Observer) else None
        self.scores: dict[int, float] = {}
        self.rescored: set[int] = set()
        self._weight = weight
        self._low, self._high = math.inf, -math.inf
        self._origin = self._span = 0.0

    def record(self, node: int, score: float) -> None:
        if not isinstance(score, float | Real) or math.isnan(score):
            raise UsageError(f"{type(self.prioritizer).__name__} must give numbers, not {score!r}")
        self.scores[node] = score
        if abs(score) < math.inf:
            self._low, self._high = min(self._low, score), max(self._high, score)

    def refit(self) -> bool:
        """Fit the scale to the range if it has been outgrown, and say whether it had."""
        if self._high - self._low <= OUTGROWN * self._span:
            return False
        self._origin, self._span = self._low, self._high - self._low
        return True

    def value(self, node: int) -> float:
        score = self.scores[node]
        if math.isinf(score):
            return self._weight * math.copysign(FIRST, score)
        return self._weight * (score - self._origin) / self._span if self._span else 0.0


class Weighted(Rescoring):
    """Adds up several prioritizers, yours included, each brought to a scale of 0 to 1.

    The scale runs from the lowest to the highest score that a part has given. To learn it in
    time, each part is asked about a page's new links, even those out of scope. Parts that
    observe pages or are async context managers are served as the crawler would serve them.

    Args:
        *parts: Pairs of a prioritizer and its weight. A bare prioritizer weighs 1, and a negative
            weight reverses its order.
    """

    def __init__(self, *parts: Prioritizer | tuple[Prioritizer, float]) -> None:
        super().__init__()
        if not parts:
            raise UsageError("parts must hold at least one prioritizer")
        self._terms = [_Term(part) for part in parts]
        self._rated: dict[int, Link] = {}
        self._cursor = 0
        self._left_to_rescale = 0
        self._exits: list[AsyncExitStack] = []

    def score(self, link: Link, /) -> float:
        """The weighted sum. Seeds and sitemap files come before all else."""
        if goes_first(link):
            return FIRST
        node = self._rate(link)
        return sum(term.value(node) for term in self._terms)

    async def __aenter__(self) -> Self:
        async with AsyncExitStack() as stack:
            for term in self._terms:
                if isinstance(term.prioritizer, AbstractAsyncContextManager):
                    await stack.enter_async_context(term.prioritizer)
            self._exits.append(stack.pop_all())
        return self

    async def __aexit__(self, *error: Any) -> None:
        await self._exits.pop().__aexit__(*error)

    def _rate(self, link: Link) -> int:
        node = self._node(target_of(link))
        rated = self._rated.get(node)
        if rated is not link and (rated is None or (link.depth <= rated.depth and link != rated)):
            self._rated[node] = link
            for term in self._terms:
                if node not in term.rescored:
                    term.record(node, term.prioritizer.score(link))
        return node

    def _learn(self, page: Page, source: int, targets: list[int]) -> None:
        self._rated.pop(source, None)
        for term in self._terms:
            term.scores.pop(source, None)
            term.rescored.discard(source)

    def _work(self, page: Page, links: int) -> None:
        news = [(term, term.observer.observe(page)) for term in self._terms if term.observer]
        for node in sorted(self._unscored)[:links]:
            if not goes_first(self._links[node]):
                self._rate(self._links[node])
        for term, scores in news:
            for url, score in (scores or {}).items():
                self._revise(term, url, score)
        if sum(term.refit() for term in self._terms):
            self._left_to_rescale = len(self._fetched)
        self._rescale_some()

    def _revise(self, term: _Term, url: str, score: float) -> None:
        node = self._nodes.find(url)
        if node in self._rated:
            term.record(node, score)
            term.rescored.add(node)
            if node not in self._unscored:
                self._stale.add(node)

    def _rescale_some(self) -> None:
        # The cursor goes round, so that scales that change often still reach every node.
        for _ in range(min(self._left_to_rescale, 16 * RESCORES_PER_PAGE)):
            if len(self._stale) >= RESCORES_PER_PAGE:
                break
            self._left_to_rescale -= 1
            self._cursor = (self._cursor + 1) % len(self._fetched)
            if self._cursor in self._rated and self._cursor not in self._unscored:
                self._stale.add(self._cursor)
