"""One cookie: how a `Set-Cookie` header is read, and where the cookie goes. No I/O.

This follows RFC 6265 and, where browsers differ from it, its revision (6265bis).
"""

import re
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache, lru_cache
from math import inf
from typing import Any, NamedTuple

from spiderkit._fetch import guard
from spiderkit._fetch.message import Destination

MAX_COOKIE = 4096  # bytes of name and value
MAX_ATTRIBUTE = 1024
OVERHEAD = 400  # bytes that a cookie counts for besides its text

CONTROL = re.compile(r"[\x00-\x1f\x7f]")
_MAX_AGE = re.compile(r"-?[0-9]+")
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_DATE_TOKEN = re.compile(r"[0-9a-z:]+")
_DATE_PARTS = {
    "time": re.compile(r"[0-9]{1,2}:[0-9]{1,2}:[0-9]{1,2}(?![0-9])"),
    "day": re.compile(r"[0-9]{1,2}(?![0-9])"),
    "month": re.compile("|".join(_MONTHS)),
    "year": re.compile(r"[0-9]{2,4}(?![0-9])"),
}


class Cookie(NamedTuple):
    name: str  # may be empty
    value: str
    domain: str
    host_only: bool
    path: str
    secure: bool
    http_only: bool
    expires: float
    is_credential: bool = False  # The caller gave it.

    @property
    def key(self) -> tuple[str, str, str]:
        return self.name, self.domain, self.path

    @property
    def size(self) -> int:
        return OVERHEAD + len(self.name) + len(self.value) + len(self.domain) + len(self.path)

    def matches(self, to: Destination, now: float) -> bool:
        if now >= self.expires or (self.secure and not (to.secure or _is_loopback(to.hostname))):
            return False
        if to.hostname != self.domain and (
            self.host_only or not to.hostname.endswith("." + self.domain)
        ):
            return False
        path = to.path_and_query.partition("?")[0]
        return path == self.path or path.startswith(self.path.removesuffix("/") + "/")


def _is_loopback(hostname: str) -> bool:
    address = guard.as_address(hostname)
    return address.is_loopback if address else hostname == "localhost"


@cache
def _public_suffixes() -> Any:
    from publicsuffixlist import PublicSuffixList  # type: ignore[import-untyped, unused-ignore]

    return PublicSuffixList()


@lru_cache(256)
def site_of(hostname: str) -> str:
    """The registrable domain. An address, or a public suffix such as `co.uk`, is its own site."""
    if "." not in hostname or guard.as_address(hostname):
        return hostname
    return _public_suffixes().privatesuffix(hostname) or hostname


def parse_set_cookie(header: str, source: Destination, now: float) -> Cookie | None:
    (name, equals, value), *rest = (part.partition("=") for part in header.split(";"))
    name, value = (name.strip(" \t"), value.strip(" \t")) if equals else ("", name.strip(" \t"))
    if not 0 < len(name + value) <= MAX_COOKIE or (not name and "=" in value):
        return None
    attributes = {
        key.strip().lower(): setting.strip()
        for key, _, setting in rest
        if len(setting) <= MAX_ATTRIBUTE
    }
    domain = attributes.get("domain", "").removeprefix(".").lower()
    if domain and not (
        ("." + source.hostname).endswith("." + domain)
        and site_of(domain) == site_of(source.hostname)
    ):
        return None
    path = attributes.get("path", "")
    if not path.startswith("/"):
        path = source.path_and_query.partition("?")[0].rpartition("/")[0] or "/"
    if CONTROL.search(name + value + path):
        return None
    return Cookie(
        name=name,
        value=value,
        domain=domain or source.hostname,
        host_only=not domain,
        path=path,
        secure="secure" in attributes,
        http_only="httponly" in attributes,
        expires=_expiry(attributes, now),
    )


def _expiry(attributes: dict[str, str], now: float) -> float:
    if _MAX_AGE.fullmatch(attributes.get("max-age", "")):
        return now + float(attributes["max-age"])
    # RFC 6265 5.1.1: the parts of a date come in any order, among any punctuation.
    found: dict[str, str] = {}
    for token in _DATE_TOKEN.findall(attributes.get("expires", "").lower()):
        for part, pattern in _DATE_PARTS.items():
            if part not in found and (match := pattern.match(token)):
                found[part] = match[0]
                break
    with suppress(KeyError, ValueError):
        year, month = int(found["year"]), _MONTHS.index(found["month"]) + 1
        year += 2000 if year < 70 else 1900 if year < 100 else 0
        hour, minute, second = map(int, found["time"].split(":"))
        return datetime(year, month, int(found["day"]), hour, minute, second, 0, UTC).timestamp()
    return inf
