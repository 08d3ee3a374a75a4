"""Seeds as people type them, turned into requests with clean URLs."""

import json
import re
from base64 import b64encode
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import TypeAlias

from attrs import evolve

from spiderkit._errors import InvalidURL, UsageError
from spiderkit._records import Request
from spiderkit._urls import hostname_of, normalize_url, split_userinfo

Seeds: TypeAlias = str | Request | Iterable[str | Request]

# This many are read and checked at once; the rest of a longer stream as the crawl starts.
_READ_AT_ONCE = 100_000

_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:(?!\d+(?:[/?#]|$))", re.IGNORECASE)
_LOCAL = re.compile(r"(?:localhost|[\d.]+|\[.*\]|[^/?#]*:(?!443\b)\d+)(?:[/?#]|$)", re.IGNORECASE)
_HOSTNAME = re.compile(r"[a-z0-9._-]+|\[.*\]")
_COMMENT = re.compile(r"(?:^|\s)#.*", re.DOTALL)
_SECOND_URL = re.compile(r"\s(?:https?://|www\.)|\t", re.IGNORECASE)
_USERINFO = re.compile(r"[^/]*@")


def read_seeds(seeds: Seeds) -> Iterator[Request]:
    """Check the seeds. Blank lines and comments in an iterable are passed over."""
    if isinstance(seeds, str | Request):
        return iter([_request(seeds, "the seed")])
    if isinstance(seeds, bytes) or not isinstance(seeds, Iterable):
        raise UsageError(
            f"seeds must be a URL, a Request, or an iterable of them such as an open text file, "
            f"not {type(seeds).__name__}"
        )
    requests = (
        _request(seed, f"seed {number}")
        for number, seed in enumerate(seeds, 1)
        if not isinstance(seed, str) or _tidy(seed)
    )
    return chain(list(islice(requests, _READ_AT_ONCE)), requests)


def _tidy(line: str) -> str:
    return _COMMENT.sub("", line.lstrip("\ufeff")).strip()


def _request(seed: object, label: str) -> Request:
    if isinstance(seed, Request) and isinstance(seed.url, str):
        url, credentials = split_userinfo(_url(seed.url, label))
        try:
            request = evolve(seed, url=url, data=json.loads(json.dumps(seed.data)))
        except (TypeError, ValueError) as error:
            raise UsageError(f"the data of {label}, {url}, is not JSON: {error}") from None
    elif isinstance(seed, str):
        url, credentials = split_userinfo(_url(seed, label))
        request = Request(url)
    else:
        raise UsageError(f"{label} must be a URL as str or a Request, not {type(seed).__name__}")
    if credentials:
        basic = "Basic " + b64encode(":".join(credentials).encode()).decode()
        return evolve(request, headers=request.headers.updated({"Authorization": basic}))
    return request


def _url(typed: str, label: str) -> str:
    text = _tidy(typed)
    try:
        if _SECOND_URL.search(text):
            raise InvalidURL("it holds more than one column; give one URL a line")
        bare = not _SCHEME.match(text)
        local = bare and _LOCAL.match(text)
        if bare:
            text = ("http://" if local else "https://") + text.removeprefix("//")
        url = normalize_url(text)
        hostname = hostname_of(url)
        is_path = bare and not local and ("." not in hostname.strip(".") or "///" in text[:9])
        if is_path or not _HOSTNAME.fullmatch(hostname):
            raise InvalidURL("it does not start with a host name, as in https://example.org/")
    except InvalidURL as error:
        shown = _USERINFO.sub("...@", typed.strip()[:200])
        reason = "" if "@" in typed else f": {error}"
        raise InvalidURL(f"{label}, {shown!r}, is not an http or https URL{reason}") from None
    return url
