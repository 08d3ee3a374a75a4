"""A worker as its event loop sees it: the frontier and the store, from entering to leaving.

The crawl's loop cannot see a request to stop while it waits in here. So each wait that it can get
into has an end, even when the database does not answer.
"""

import asyncio
import secrets
import time
from collections import deque
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import TypeVar

from spiderkit._records import Changes, Leases, Page, Status
from spiderkit.postgres import _hosts, _notes, _pages
from spiderkit.postgres._courier import Courier
from spiderkit.postgres._database import Connection, Database
from spiderkit.postgres._local import BACKLOG_BYTES, Local

T = TypeVar("T")

_LARGE_BODY = 256 << 10  # Packing more than this would hold up the event loop for milliseconds.
_BRIEFLY = 5.0


class Session:
    def __init__(self, database: Database, lease_seconds: float, *, bodies: bool) -> None:
        self.depth = 0
        self._bodies = bodies
        self._worker = secrets.randbits(63)
        self._local = Local(lease_seconds)
        self._courier = Courier(database, self._local, self._worker, lease_seconds, bodies=bodies)
        self._pages_seen = ""
        self._arrived: deque[int] = deque()

    async def open(self) -> None:
        try:
            self._pages_seen = await self._courier.wait(self._courier.joined, lambda: False)
        except BaseException:
            await self.close()
            raise

    async def close(self) -> None:
        await self._courier.close()

    async def lease(self, limit: int, now: float) -> Leases:
        local = self._local
        self._courier.check()
        with local.lock:
            local.want_work(now)
            catch_up = local.should_catch_up()
        if catch_up:
            await self._flush_briefly()
        with local.lock:
            leases = local.lease(limit, now)
            if len(leases.entries) < limit and local.is_short():
                self._courier.hurry()
        return leases

    async def commit(self, changes: Changes, now: float) -> None:
        await self._keep_up()  # first, so that a cancelled commit has changed nothing
        with self._local.lock:
            self._local.commit(changes, now)

    async def status(self) -> Status:
        counts, notes = await self._patiently(lambda c: (_hosts.totals(c), _notes.read_all(c)))
        waiting, deferred, done = counts
        with self._local.lock:
            leased = self._local.buffer.counts["leased"] - len(self._local.buffer.lost)
        return Status(
            waiting=waiting - leased, leased=leased, deferred=deferred, done=done, notes=notes
        )

    async def put(self, pages: Sequence[Page]) -> None:
        await self._keep_up()
        for page in pages:
            if len(page.body) > _LARGE_BODY:
                row = await asyncio.to_thread(_pages.row_of, page, bodies=self._bodies)
            else:
                row = _pages.row_of(page, bodies=self._bodies)
            with self._local.lock:
                self._local.put(row)

    async def get(self, key: str) -> Page | None:
        with self._local.lock:
            unwritten = any(batch.touches_page(key) for batch in self._local.batches)
        result = self._courier.submit(partial(_pages.read, keys=[key]), flush=unwritten)
        # Only a visit asks for this, and a crawl that stops cancels its visits.
        return (await self._courier.wait(result, lambda: False)).get(key)

    async def delete(self, keys: Sequence[str]) -> None:
        await self._keep_up()
        with self._local.lock:
            self._local.open_batch().delete(set(keys))

    async def scan(self) -> AsyncIterator[Page]:
        self._pages_seen, last = await self._patiently(_pages.position)
        self._arrived.clear()
        after = 0
        while pages := await self._courier.wait_patiently(
            self._courier.submit(partial(_pages.read_span, after=after, last=last))
        ):
            after = max(pages)
            for page in pages.values():
                yield page

    async def arrivals(self) -> AsyncIterator[Page]:
        with suppress(TimeoutError):  # What is not read now comes with the next call.
            self._pages_seen, numbers = await self._briefly(
                partial(_pages.arrived, since=self._pages_seen, worker=self._worker)
            )
            arrived = self._arrived = deque(sorted([*self._arrived, *numbers]))
            while arrived:
                numbers = list(islice(arrived, _pages.PAGES_A_READ))
                pages = await self._briefly(partial(_pages.read_numbered, numbers=numbers))
                last = max(pages, default=numbers[-1])  # Any after it were too much for one read.
                while arrived and arrived[0] <= last:
                    if page := pages.get(arrived.popleft()):
                        yield page

    async def _keep_up(self) -> None:
        self._courier.check()
        with self._local.lock:
            behind = self._local.backlog() >= BACKLOG_BYTES
        if behind:
            await self._flush_briefly()

    async def _flush_briefly(self) -> None:
        with suppress(TimeoutError):
            await self._briefly(lambda connection: None, flush=True)

    async def _briefly(self, read: Callable[[Connection], T], *, flush: bool = False) -> T:
        """Raises `TimeoutError` if the database is slow, and at once if it is away."""
        courier, deadline = self._courier, time.monotonic() + _BRIEFLY
        if courier.outage is not None:
            raise TimeoutError
        return await courier.wait(
            courier.submit(read, flush=flush),
            lambda: courier.outage is not None or time.monotonic() > deadline,
        )

    async def _patiently(self, read: Callable[[Connection], T]) -> T:
        return await self._courier.wait_patiently(self._courier.submit(read, flush=True))
