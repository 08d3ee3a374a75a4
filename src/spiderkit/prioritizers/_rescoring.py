"""The base of the prioritizers that change their minds about waiting URLs.

- A new score is whatever `score` says of the URL's link, so a subclass has the last word.
- One `observe` rescores a number of URLs that depends on the page, never on the size of the crawl.
"""

from abc import abstractmethod
from collections import deque
from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any

from spiderkit._protocols import Observer, Prioritizer
from spiderkit._records import Link, Page
from spiderkit.prioritizers._known import Nodes, followed_targets, goes_first, target_of

RESCORES_PER_PAGE = 256  # and one more for each of the page's links
LINKS_PER_SLICE = 1000  # more links than this earn a page no more work; a sitemap has 50,000


class Backlog:
    """Nodes that need work, oldest first, each at most once."""

    def __init__(self) -> None:
        self._order: deque[int] = deque()
        self._members: set[int] = set()

    def add(self, node: int) -> None:
        if node not in self._members:
            self._members.add(node)
            self._order.append(node)

    def pop(self) -> int:
        node = self._order.popleft()
        self._members.remove(node)
        return node

    def __len__(self) -> int:
        return len(self._order)


def _remembering(score: Callable[[Any, Link], float]) -> Callable[[Any, Link], float]:
    @wraps(score)
    def remembering(self: "Rescoring", link: Link) -> float:
        value = score(self, link)
        self._remember(link)
        return value

    return remembering


class Rescoring(Prioritizer, Observer):
    """Tracks which URLs wait, and by which link. A subclass puts nodes into `_stale`."""

    def __init_subclass__(cls, **options: Any) -> None:
        # An override of `score` need not call ours, yet it must be asked again about the very
        # link that it rated: a page's link to that URL lacks a seed's data or a sitemap's hints.
        super().__init_subclass__(**options)
        if "score" in vars(cls) or not hasattr(cls.score, "__wrapped__"):
            cls.score = _remembering(cls.score)  # type: ignore[method-assign]

    def __init__(self, *, keep_links: bool = True) -> None:
        self._nodes = Nodes()
        self._fetched = bytearray()
        self._keep_links = keep_links
        self._links: dict[int, Link] = {}
        self._unscored: set[int] = set()
        self._stale = Backlog()

    def observe(self, page: Page, /) -> Mapping[str, float]:
        """Learn from a page, and return new scores for some of the URLs that wait."""
        # These were out of scope, or were queued by another run, which may have scored otherwise.
        for node in sorted(self._unscored):
            self._stale.add(node)
        self._unscored.clear()

        targets = followed_targets(page)
        if targets is not None:
            source = self._node(target_of(page.link))
            self._fetched[source] = True
            self._links.pop(source, None)
            self._learn(page, source, self._meet(page, source, targets))
        links = min(len(targets or ()), LINKS_PER_SLICE)
        self._work(page, links)
        return self._rescore(RESCORES_PER_PAGE + links)

    @abstractmethod
    def _learn(self, page: Page, source: int, targets: list[int]) -> None:
        """Take in a page whose distinct links, self-links aside, now lead to `targets`."""

    def _work(self, page: Page, links: int) -> None:
        """Do a slice of what is outstanding. Called for every page, failures included."""

    def _grow(self) -> None:
        """Make room for one more node."""
        self._fetched.append(False)

    def _current_score(self, node: int) -> float | None:
        link = self._links.get(node)
        return None if link is None else self.score(link)

    def _node(self, target: str) -> int:
        node = self._nodes.add(target)
        if node == len(self._fetched):
            self._grow()
        return node

    def _meet(self, page: Page, source: int, targets: Mapping[str, int]) -> list[int]:
        known = len(self._fetched)
        nodes = list(map(self._nodes.add, targets))
        for node in range(known, len(self._nodes.urls)):
            self._grow()
            self._unscored.add(node)
        if self._keep_links:
            for node, index in zip(nodes, targets.values(), strict=True):
                if not self._fetched[node] and node not in self._links:
                    self._links[node] = page.links[index]
        distinct = dict.fromkeys(nodes)
        distinct.pop(source, None)
        return list(distinct)

    def _remember(self, link: Link) -> None:
        node = self._node(target_of(link))
        self._unscored.discard(node)
        if not self._fetched[node] and (self._keep_links or goes_first(link)):
            kept = self._links.get(node)
            if kept is None or link.depth <= kept.depth:
                self._links[node] = link

    def _rescore(self, limit: int) -> dict[str, float]:
        scores = {}
        for _ in range(min(limit, len(self._stale))):
            node = self._stale.pop()
            if not self._fetched[node] and (score := self._current_score(node)) is not None:
                scores[self._nodes.urls[node]] = score
        return scores
