"""URLs: what to request, what counts as the same, and what is not worth following."""

from spiderkit._urls.dates import find_date, is_date_step
from spiderkit._urls.keys import canonical_escape, key_of, url_key
from spiderkit._urls.normalize import normalize_url, resolver
from spiderkit._urls.parts import host_of, hostname_of, origin_of, path_and_query, split_userinfo
from spiderkit._urls.traps import DATE_STEPS, Traps
from spiderkit._urls.whatwg import OtherScheme

__all__ = [
    "DATE_STEPS",
    "OtherScheme",
    "Traps",
    "canonical_escape",
    "find_date",
    "host_of",
    "hostname_of",
    "is_date_step",
    "key_of",
    "normalize_url",
    "origin_of",
    "path_and_query",
    "resolver",
    "split_userinfo",
    "url_key",
]
