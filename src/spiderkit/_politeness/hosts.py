"""What politeness remembers of each host, within a bound on their number and their size.

The host that was used longest ago is forgotten first. A host whose robots.txt has been asked for
is pinned until it gets a verdict, or else it could be forgotten each time before its page's turn.
When pinned hosts fill the cache, new ones wait for room.
"""

from collections import OrderedDict
from collections.abc import Iterator
from itertools import chain

from spiderkit._politeness.outage import Outage
from spiderkit._politeness.pacing import Throttle
from spiderkit._politeness.robots_cache import RobotsCache
from spiderkit._records import Pace


class Origin:
    """One scheme of a host. `busy_until` is when an errand that is out counts as lost."""

    __slots__ = ("busy_until", "outage", "robots")

    def __init__(self, origin: str) -> None:
        self.robots = RobotsCache(origin)
        self.outage: Outage | None = None
        self.busy_until = 0.0


class Host:
    __slots__ = ("name", "origins", "pinned_until", "size", "throttle")

    def __init__(self, name: str, pace: Pace) -> None:
        self.name = name
        self.throttle = Throttle(pace)
        self.origins: dict[str, Origin] = {}
        self.pinned_until = 0.0
        self.size = 0

    def origin(self, name: str) -> Origin:
        origin = self.origins.get(name)
        if origin is None:
            origin = self.origins[name] = Origin(name)
        return origin


class Hosts:
    def __init__(self, pace: Pace, max_count: int, max_size: int) -> None:
        self._pace = pace
        self._max_count = max_count
        self._max_size = max_size
        self._loose: OrderedDict[str, Host] = OrderedDict()
        self._pinned: OrderedDict[str, Host] = OrderedDict()
        self._size = 0
        self._pinned_size = 0

    def __iter__(self) -> Iterator[Host]:
        return chain(self._loose.values(), self._pinned.values())

    def get(self, name: str) -> Host:
        """The host of this name, which is new if it was never known or has been forgotten."""
        host = self._loose.get(name)
        if host is not None:
            self._loose.move_to_end(name)
            return host
        host = self._pinned.get(name)
        if host is None:
            host = self._loose[name] = Host(name, self._pace)
            self._trim()
        return host

    def pin(self, host: Host, now: float, until: float) -> bool:
        """Keep a host until it is unpinned or `until` has passed. False if there is no room."""
        if host.name in self._pinned:
            self._pinned.move_to_end(host.name)
        else:
            while len(self._pinned) >= self._max_count or self._pinned_size >= self._max_size:
                oldest = next(iter(self._pinned.values()))
                if oldest.pinned_until > now:
                    return False
                self.unpin(oldest)
            self._loose.pop(host.name)
            self._pinned[host.name] = host
            self._pinned_size += host.size
        host.pinned_until = until
        return True

    def unpin(self, host: Host) -> None:
        if self._pinned.pop(host.name, None) is not None:
            self._pinned_size -= host.size
            self._loose[host.name] = host
            host.pinned_until = 0.0

    def resize(self, host: Host) -> None:
        """Take note that a host's rules have changed."""
        growth = sum(origin.robots.size for origin in host.origins.values()) - host.size
        host.size += growth
        self._size += growth
        if host.name in self._pinned:
            self._pinned_size += growth
        self._trim(keep=host)

    def _trim(self, keep: Host | None = None) -> None:
        while len(self._loose) > 1 and (
            len(self._loose) + len(self._pinned) > self._max_count or self._size > self._max_size
        ):
            name = next(iter(self._loose))
            if self._loose[name] is keep:
                self._loose.move_to_end(name)
            else:
                self._size -= self._loose.pop(name).size
