"""The names by which a site can address a crawler."""

import re
from functools import lru_cache

NAME = re.compile(r"[a-z0-9_-]+(?:\.[a-z][a-z0-9_-]*)*")

_COMMENT = re.compile(r"\(([^()]*)\)")
_COMPATIBLE = re.compile(r"compatible[;,]([^;()]*)")
# Products that a crawler lists in order to look like a browser.
_BROWSER_WORDS = frozenset(
    {"applewebkit", "chrome", "edg", "firefox", "gecko", "mobile", "msie", "safari", "version"}
)


@lru_cache(maxsize=64)
def agent_name(user_agent: str) -> str:
    """The crawler's own name in a User-Agent header, in lower case. Empty if there is none.

    That is the first product, unless the header poses as Mozilla. Then it is the product after
    "compatible;", or else the first one that is no part of a browser.
    """
    header = user_agent.strip().lower()
    if header.startswith("mozilla/"):
        products = [*_COMPATIBLE.findall(header), *_COMMENT.sub(" ", header).split()[1:], header]
        names = (_leading_name(product.strip()) for product in products)
        return next(name for name in names if name and name not in _BROWSER_WORDS)
    return _leading_name(header)


def _leading_name(text: str) -> str:
    name = NAME.match(text)
    return name[0] if name else ""
