"""The DNS cache. Look-ups of one name that overlap are shared; failures are not remembered."""

import asyncio
import socket
from collections import OrderedDict
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, zip_longest
from time import monotonic

from spiderkit._fetch import guard
from spiderkit._fetch.failure import FetchError, describe

MAX_NAMES = 10_000
MAX_ADDRESSES = 8
LIFETIME = 300.0
THREADS = 128


class Resolver:
    """Owns the cached addresses and the threads that look names up."""

    def __init__(self) -> None:
        self._known: OrderedDict[str, tuple[float, list[str]]] = OrderedDict()  # oldest first
        self._pending: dict[str, asyncio.Future[list[str] | OSError]] = {}
        # The loop's own few threads would let some slow name servers hold up every other host.
        self._threads = ThreadPoolExecutor(THREADS, thread_name_prefix="spiderkit-dns")

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)

    async def resolve(self, hostname: str) -> list[str]:
        """The addresses to try, best first."""
        if guard.as_address(hostname):
            return [hostname]
        expires, addresses = self._known.get(hostname, (0.0, []))
        if addresses and monotonic() < expires:
            return addresses
        lookup = self._pending.get(hostname)
        if lookup is None:
            lookup = asyncio.get_running_loop().run_in_executor(self._threads, _look_up, hostname)
            lookup.add_done_callback(lambda done: self._remember(hostname, done))
            self._pending[hostname] = lookup
        found = await asyncio.shield(lookup)
        if isinstance(found, OSError):
            raise FetchError("dns", f"cannot resolve {hostname}: {describe(found)}")
        return found

    def prefer(self, hostname: str, address: str) -> None:
        """Try this address first from now on, as those before it did not answer."""
        if hostname in self._known:
            expires, addresses = self._known[hostname]
            self._known[hostname] = (expires, sorted(addresses, key=address.__ne__))

    async def check_public(self, hostname: str) -> None:
        """Refuse a private host before a proxy or transport connects. It may know more names."""
        guard.check_name(hostname)
        try:
            addresses = await self.resolve(hostname)
        except FetchError:
            return
        if not all(map(guard.is_public, addresses)):
            raise guard.refusal(hostname)

    def _remember(self, hostname: str, lookup: asyncio.Future[list[str] | OSError]) -> None:
        del self._pending[hostname]
        self._known.pop(hostname, None)
        if not lookup.cancelled() and isinstance(found := lookup.result(), list):
            self._known[hostname] = (monotonic() + LIFETIME, found)
            if len(self._known) > MAX_NAMES:
                self._known.popitem(last=False)


def _look_up(hostname: str) -> list[str] | OSError:
    """An error is returned, not raised, as asyncio would log one that no task waits for."""
    try:
        # Given as text, the name would pass through a codec that refuses some valid hosts.
        records = socket.getaddrinfo(hostname.encode("ascii"), None, type=socket.SOCK_STREAM)
    except OSError as error:
        return error
    families: dict[int, dict[str, None]] = {}
    for family, _, _, _, address in records:
        families.setdefault(family, {})[str(address[0])] = None
    # IPv6 and IPv4 take turns, so that a broken one costs a single attempt (RFC 8305 4).
    in_turn = [each for each in chain(*zip_longest(*families.values())) if each]
    return in_turn[:MAX_ADDRESSES] or OSError("it has no address")
