"""The cookie jar (RFC 6265 5). No I/O.

Cookies are grouped by site, so a request looks at one bounded group however many sites there are,
and a site that sets too many, from any number of subdomains, evicts only its own. There is no
public suffix list: a site is a name's last two labels, or three under the likes of `co.uk`.
"""

import re
from collections import OrderedDict
from contextlib import suppress
from typing import NamedTuple

from attrs import Factory, define

from spiderkit._fetch import guard
from spiderkit._fetch.message import Destination

MAX_COOKIE = 4096  # bytes of one Set-Cookie header
MAX_SITE = 64 * 1024
MAX_JAR = 8 * 2**20
OVERHEAD = 400  # bytes that a cookie counts for besides its text

_REGISTRY_LABELS = {"ac", "co", "com", "edu", "go", "gob", "gouv", "gov", "govt", "ltd", "me"} | {
    "mil", "ne", "net", "nhs", "nic", "nom", "or", "org", "plc", "sch",
}  # fmt: skip
_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")
_MAX_AGE = re.compile(r"-?[0-9]+")


class Cookie(NamedTuple):
    name: str
    value: str
    domain: str
    host_only: bool
    path: str
    secure: bool
    expires: float

    @property
    def size(self) -> int:
        return OVERHEAD + len(self.name) + len(self.value) + len(self.domain) + len(self.path)

    def matches(self, to: Destination, now: float) -> bool:
        if now >= self.expires or (self.secure and not to.secure):
            return False
        if to.hostname != self.domain and (
            self.host_only or not to.hostname.endswith("." + self.domain)
        ):
            return False
        path = to.path_and_query.partition("?")[0]
        return path == self.path or path.startswith(self.path.removesuffix("/") + "/")


@define
class _Site:
    """The cookies of one site, oldest first, and their total size."""

    cookies: dict[tuple[str, str, str], Cookie] = Factory(dict)
    size: int = 0

    def put(self, cookie: Cookie, now: float) -> None:
        key = (cookie.name, cookie.domain, cookie.path)
        if key in self.cookies:
            self.size -= self.cookies.pop(key).size
        if now < cookie.expires:
            self.cookies[key] = cookie
            self.size += cookie.size
        while self.size > MAX_SITE:
            self.size -= self.cookies.pop(next(iter(self.cookies))).size


class CookieJar:
    """Owns the cookies that servers have set. When full, it evicts whole sites."""

    def __init__(self) -> None:
        self._sites: OrderedDict[str, _Site] = OrderedDict()  # least recently used first
        self._size = 0

    def __bool__(self) -> bool:
        return bool(self._sites)

    def matching(self, to: Destination, now: float) -> list[Cookie]:
        """The cookies to send, longest path first."""
        name = site_of(to.hostname)
        if name not in self._sites:
            return []
        self._sites.move_to_end(name)
        found = [c for c in self._sites[name].cookies.values() if c.matches(to, now)]
        return sorted(found, key=lambda cookie: -len(cookie.path))

    def store(self, set_cookie: str, source: Destination, now: float) -> None:
        cookie = _parse(set_cookie, source, now)
        if cookie is None:
            return
        name = site_of(source.hostname)
        site = self._sites.pop(name, None) or _Site()
        self._size -= site.size
        site.put(cookie, now)
        self._size += site.size
        if site.cookies:
            self._sites[name] = site
        while self._size > MAX_JAR:
            self._size -= self._sites.popitem(last=False)[1].size


def site_of(hostname: str) -> str:
    if guard.as_address(hostname):
        return hostname
    labels = hostname.rstrip(".").split(".")
    under_registry = len(labels) > 2 and len(labels[-1]) == 2 and labels[-2] in _REGISTRY_LABELS
    return ".".join(labels[-3 if under_registry else -2 :])


def _parse(set_cookie: str, source: Destination, now: float) -> Cookie | None:
    if len(set_cookie) > MAX_COOKIE or _CONTROL.search(set_cookie):
        return None
    (name, equals, value), *rest = (part.partition("=") for part in set_cookie.split(";"))
    name = name.strip(" \t")
    if not name or not equals:
        return None
    attributes = {key.strip().lower(): setting.strip() for key, _, setting in rest}
    domain = attributes.get("domain", "").removeprefix(".").lower()
    if domain and not (
        ("." + source.hostname).endswith("." + domain)
        and site_of(domain) == site_of(source.hostname)
    ):
        return None
    path = attributes.get("path", "")
    if not path.startswith("/"):
        path = source.path_and_query.partition("?")[0].rpartition("/")[0] or "/"
    return Cookie(
        name=name,
        value=value.strip(" \t"),
        domain=domain or source.hostname,
        host_only=not domain,
        path=path,
        secure="secure" in attributes,
        expires=_expiry(attributes, now),
    )


def _expiry(attributes: dict[str, str], now: float) -> float:
    if _MAX_AGE.fullmatch(attributes.get("max-age", "")):
        return now + float(attributes["max-age"])
    if "expires" in attributes:
        from email.utils import mktime_tz, parsedate_tz  # slow to import

        with suppress(ValueError, OverflowError, IndexError):
            if date := parsedate_tz(attributes["expires"]):
                return mktime_tz((*date[:9], 0))
    return float("inf")
