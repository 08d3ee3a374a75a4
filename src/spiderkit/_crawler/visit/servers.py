"""Many host names on one address are one server, which gets only so many requests at once.

A host whose server is full waits in the frontier, so it holds no visit and no deadline runs.
"""

from collections import OrderedDict

from attrs import Factory, define

from spiderkit import _hooks as hooks
from spiderkit._crawler.options import Parts
from spiderkit._fetch import HttpxFetcher
from spiderkit._politeness import Polite
from spiderkit._records import Entry
from spiderkit._urls import hostname_of

_REMEMBERED_HOSTS = 25_000
_SECONDS_BETWEEN_RETURNS = 0.01  # bounds the cost of waiting, however many hosts wait
_COUNTED_SECONDS = 10.0  # or a few dead sites behind a CDN would hold up all the others


@define
class Server:
    name: str
    started: dict[str, float] = Factory(dict)  # of the requests under way, by entry key
    last_return: float = 0.0  # when the last of the waiting hosts comes back


class ServerSlots:
    """Owns the address of each host, and the count of requests under way to each server."""

    def __init__(self, parts: Parts) -> None:
        inner = [*hooks.with_inner_parts(parts.politeness), *hooks.with_inner_parts(parts.fetcher)]
        self._limit = next((part._per_address for part in inner if isinstance(part, Polite)), None)
        self._fetcher = next((part for part in inner if isinstance(part, HttpxFetcher)), None)
        self._clock = parts.clock
        self._addresses: OrderedDict[str, str | None] = OrderedDict()  # by host, oldest first
        self._servers: dict[str, Server] = {}
        self._taken: dict[str, Server] = {}

    async def take(self, entry: Entry) -> float:
        """Take a slot and return 0, or return the seconds for which the host must wait."""
        if self._limit is None:
            return 0.0
        host, url = entry.host, entry.link.url
        if self._fetcher is not None and host not in self._addresses:
            self._remember(host, await self._fetcher._address_of(url))
        if (address := self._addresses.get(host)) is None:
            return 0.0
        port = host.removeprefix(hostname_of(url))  # empty for the default of http or https
        name, now = f"[{address}]{port}", self._clock.now()
        server = self._servers.setdefault(name, Server(name))
        if sum(now - at < _COUNTED_SECONDS for at in server.started.values()) >= self._limit:
            server.last_return = max(server.last_return, now) + _SECONDS_BETWEEN_RETURNS
            return server.last_return - now
        server.started[entry.key] = now
        self._taken[entry.key] = server
        return 0.0

    def release(self, entry: Entry, peer: str | None = None) -> None:
        """Free the entry's slot, if it has one. `peer` is the address that answered it."""
        if peer is not None and self._limit is not None:
            self._remember(entry.host, peer)
        if server := self._taken.pop(entry.key, None):
            del server.started[entry.key]
            if not server.started and server.last_return <= self._clock.now():
                del self._servers[server.name]

    def _remember(self, host: str, address: str | None) -> None:
        self._addresses[host] = address
        self._addresses.move_to_end(host)
        if len(self._addresses) > _REMEMBERED_HOSTS:
            self._addresses.popitem(last=False)
