"""Importance by the number of links that a page holds."""

import math
from array import array

from spiderkit._protocols import Observer, Prioritizer
from spiderkit._records import Link, Page
from spiderkit.prioritizers._known import FIRST, Nodes, followed_targets, goes_first, target_of


class ForwardLinks(Prioritizer, Observer):
    """Favours hubs: pages with many distinct links, counted on a logarithmic scale.

    The count is known only after a fetch, so this mostly serves as a revisit policy's `weight`.
    Until then a URL is rated as the page on which it was found.
    """

    def __init__(self) -> None:
        self._nodes = Nodes()
        self._counts = array("I")

    def score(self, link: Link, /) -> float:
        """The `importance` of the link's source. Seeds and sitemap files come before all else."""
        if goes_first(link):
            return FIRST
        return 1.0 if link.source is None else self.importance(link.source)

    def observe(self, page: Page, /) -> None:
        """Count the page's links. A redirect stands for the page that linked to it."""
        targets = followed_targets(page)
        if targets is not None:
            count = len(targets)
            if page.redirect_to is not None and page.referrer is not None:
                count = self._count(page.referrer)
            node = self._nodes.add(target_of(page.link))
            if node == len(self._counts):
                self._counts.append(0)
            self._counts[node] = count

    def importance(self, url: str, /) -> float:
        """`1 + ln(1 + links)` for a fetched page, and 1 for any other URL."""
        return 1.0 + math.log1p(self._count(url))

    def weight(self, page: Page, /) -> float:
        """`1 + ln(1 + links)`, whether or not this instance orders the crawl."""
        targets = followed_targets(page)
        if targets is None:
            return self.importance(target_of(page.link))
        return 1.0 + math.log1p(len(targets))

    def _count(self, url: str) -> int:
        node = self._nodes.find(url)
        return 0 if node is None else self._counts[node]
