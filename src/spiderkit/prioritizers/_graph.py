"""Importance that flows along links, kept up to date one page at a time.

Each fetched page gives the same share to each of its targets, and `_received[node]` is always
the sum of the shares given to a node. When that has drifted, a waiting node is rescored and a
fetched one joins the backlog of those whose own share is out of date. A redirect passes on all
that it receives, so a link through it counts as a direct one.
"""

from abc import abstractmethod
from array import array
from collections.abc import Sequence
from typing import ClassVar

from spiderkit._records import Link, Page
from spiderkit.prioritizers._known import FIRST, goes_first, is_listing, target_of
from spiderkit.prioritizers._rescoring import Backlog, Rescoring

SHARE_DRIFT = 0.02  # the relative change that a fetched page passes on
STEPS_PER_PAGE = 32  # a step updates the share along one link
STEPS_PER_LINK = 4
MAX_REDIRECTS = 32


class LinkGraph(Rescoring):
    """The graph of the crawl so far. A subclass says what a page gives to its targets."""

    _base: ClassVar[float]  # the importance of a URL to which nothing links
    _recursive: ClassVar[bool] = False  # a page's share changes with its own importance
    _rescore_drift: ClassVar[float] = 0.05  # the relative change that is worth a frontier's write

    def __init__(self) -> None:
        # Only a subclass's own `score` can need more of a waiting link than its URL.
        super().__init__(keep_links=type(self).score is not LinkGraph.score)
        self._targets: list[Sequence[int]] = []
        self._shares = array("d")
        self._received = array("d")
        self._acted_on = array("d")
        self._redirects: set[int] = set()
        self._unsettled = Backlog()
        self._steps = 0

    def score(self, link: Link, /) -> float:
        """The `importance` of the link's URL. Seeds and sitemap files come before all else."""
        return FIRST if goes_first(link) else self.importance(target_of(link))

    def importance(self, url: str, /) -> float:
        """The current estimate for a URL, whether it is fetched, waiting or unknown."""
        node = self._nodes.find(url)
        return self._base if node is None else self._base + max(self._received[node], 0.0)

    def weight(self, page: Page, /) -> float:
        """The page's `importance`, as a revisit policy takes it."""
        return self.importance(target_of(page.link))

    @abstractmethod
    def _share(self, node: int, links: int) -> float:
        """What a fetched page with this many links gives to each."""

    def _grow(self) -> None:
        super()._grow()
        self._targets.append(())
        self._shares.append(0.0)
        self._received.append(0.0)
        self._acted_on.append(0.0)

    def _current_score(self, node: int) -> float | None:
        link = self._links.get(node)
        return self.importance(self._nodes.urls[node]) if link is None else self.score(link)

    def _learn(self, page: Page, source: int, targets: list[int]) -> None:
        if page.redirect_to is None or page.change == "gone":
            self._redirects.discard(source)
        else:
            self._redirects.add(source)
            targets = [target for target in targets[:1] if self._leads_out(target, source)]
        packed = array("I", targets) if targets and not is_listing(page) else ()
        if packed != self._targets[source]:
            self._give(source, 0.0)
            self._targets[source] = packed
        self._pass_on(source)

    def _leads_out(self, node: int, redirect: int) -> bool:
        """Redirects are not damped, so importance would circle a loop of them for ever."""
        for _ in range(MAX_REDIRECTS):
            if node == redirect:
                return False
            if node not in self._redirects or not self._targets[node]:
                return True
            node = self._targets[node][0]
        return False

    def _work(self, page: Page, links: int) -> None:
        # A page with many links overdraws the allowance, and later calls pay it back.
        self._steps = min(self._steps, 0) + STEPS_PER_PAGE + STEPS_PER_LINK * links
        while self._unsettled and self._steps > 0:
            node = self._unsettled.pop()
            self._pass_on(node)
            self._steps -= 1 + len(self._targets[node])

    def _pass_on(self, node: int) -> None:
        self._acted_on[node] = self._received[node]
        if node in self._redirects:
            self._give(node, self._received[node])
        elif links := len(self._targets[node]):
            self._give(node, self._share(node, links))

    def _give(self, source: int, share: float) -> None:
        change = share - self._shares[source]
        if not change:
            return
        self._shares[source] = share
        received, acted_on, fetched = self._received, self._acted_on, self._fetched
        for node in self._targets[source]:
            received[node] = total = received[node] + change
            drift = abs(total - acted_on[node])
            if not fetched[node]:
                if drift > self._rescore_drift * total:
                    acted_on[node] = total
                    if node not in self._unscored:
                        self._stale.add(node)
            elif drift > SHARE_DRIFT * total and (self._recursive or node in self._redirects):
                acted_on[node] = total
                self._unsettled.add(node)
