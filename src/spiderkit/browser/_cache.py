"""A cache of the scripts and other static files that pages share."""

from collections import OrderedDict
from time import monotonic

from attrs import evolve

from spiderkit import Response

_MAX_BYTES = 32 * 2**20
_BYTES_PER_ENTRY = 1024  # besides its URL, headers and body
_LIFETIME_SECONDS = 600.0


class Cache:
    """Owns recent responses, by page origin: no site gets what another's credentials fetched."""

    def __init__(self) -> None:
        self._entries: OrderedDict[tuple[str, str], tuple[Response, float, int]] = OrderedDict()
        self._size = 0

    def get(self, origin: str, url: str) -> Response | None:
        entry = self._entries.get((origin, url))
        if entry is None or entry[1] < monotonic():
            return None
        self._entries.move_to_end((origin, url))
        return entry[0]

    def put(self, origin: str, url: str, response: Response) -> None:
        headers = response.headers
        if response.error or response.status not in (200, 301, 308, 404):
            return
        if "no-store" in headers.get("cache-control", "").lower():
            return
        size = _BYTES_PER_ENTRY + len(url) + len(response.body)
        size += sum(len(name) + len(value) for name, value in headers.raw)
        if replaced := self._entries.pop((origin, url), None):
            self._size -= replaced[2]
        others = headers.from_raw(h for h in headers.raw if h[0].lower() != b"set-cookie")
        kept = evolve(response, headers=others, raw=response.body, cached=True)
        self._entries[origin, url] = kept, monotonic() + _LIFETIME_SECONDS, size
        self._size += size
        while self._size > _MAX_BYTES:  # the least recently used go first
            self._size -= self._entries.popitem(last=False)[1][2]
