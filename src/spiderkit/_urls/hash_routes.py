"""Hash routes: fragments, such as `#/prices` and `#!prices`, that an application shows as pages.

In a crawl with `hash_routes`, the URL of such a page is a normalized URL, `#` and the route. No
other URL of a crawl holds a `#`. The route is never sent.
"""

from collections.abc import Callable
from string import punctuation
from urllib.parse import quote

from spiderkit._urls.keys import key_of
from spiderkit._urls.normalize import normalize_url

_ROOTS = frozenset({"/", "!", "!/"})  # where a router starts if it is given no route
_KEPT_IN_FRAGMENTS = "".join(set(punctuation) - set('"<>`'))


def is_route(fragment: str) -> bool:
    return fragment.startswith(("/", "!"))


def with_route(url: str, fragment: str) -> tuple[str, str]:
    """A normalized URL with the route that a fragment holds, and the anchor that is left."""
    if "#" in url or not is_route(fragment):
        return url, fragment
    route, _, anchor = fragment.partition("#")
    if route not in _ROOTS:
        url += "#" + quote(route, safe=_KEPT_IN_FRAGMENTS, errors="replace")
    return url, anchor


def normalize_with_route(url: str) -> str:
    return with_route(normalize_url(url), url.strip().partition("#")[2])[0]


def page_key(url: str) -> str:
    """`url_key`, except that a route is kept."""
    return key_of(normalize_with_route(url))


def keeping_routes(url_key: Callable[[str], str]) -> Callable[[str], str]:
    """A caller's key function may drop fragments, so it is shown none."""

    def key(url: str) -> str:
        address, mark, route = url.partition("#")
        return url_key(address) + mark + route

    return key
