"""What a prioritizer needs to know of URLs and pages, whatever it measures."""

from collections.abc import Mapping

from spiderkit._errors import InvalidURL
from spiderkit._records import Link, Page
from spiderkit._records.links import request_suffix
from spiderkit._records.page import GONE_STATUSES
from spiderkit._urls import url_key

FIRST = 1e12


def goes_first(link: Link) -> bool:
    """The link starts the crawl. No page vouches for it, so on merit it would come last."""
    return (
        link.kind == "seed"
        or (link.kind == "redirect" and link.depth == 0)
        or (link.kind == "sitemap" and "sitemap" in link.rel)
    )


def target_of(link: Link) -> str:
    """The link's name in `Links.targets`, which tells a POST from a GET of the same URL."""
    return link.url if link.request is None else link.url + request_suffix(link.request)


def followed_targets(page: Page) -> Mapping[str, int] | None:
    """The links that replace the page's earlier ones, or None if this visit tells nothing new."""
    if page.external:
        return None
    if page.status in GONE_STATUSES:
        return {}
    if not page.complete:
        return None
    return {} if page.nofollow else page.links.targets()


def is_listing(page: Page) -> bool:
    """It is a sitemap or feed. These list pages whatever their worth, so an entry is no vote."""
    return page.html is None and bool(page.links) and page.links[0].kind == "sitemap"


class Nodes:
    """Numbers URLs from 0. Spellings with one `url_key` share a number, as they share an entry.

    Attributes:
        urls: The first spelling of each number.
    """

    def __init__(self) -> None:
        self.urls: list[str] = []
        self._numbers: dict[str, int] = {}

    def find(self, target: str) -> int | None:
        node = self._numbers.get(target)
        return self._numbers.get(_key(target)) if node is None else node

    def add(self, target: str) -> int:
        node = self._numbers.get(target)
        if node is None:
            key = _key(target)
            node = self._numbers.get(key, len(self.urls))
            self._numbers[target] = self._numbers[key] = node
            if node == len(self.urls):
                self.urls.append(target)
        return node


def _key(target: str) -> str:
    url, space, request = target.partition(" ")
    try:
        return url_key(url) + space + request
    except InvalidURL:  # from a user's observer; the crawler ignores it too
        return target
