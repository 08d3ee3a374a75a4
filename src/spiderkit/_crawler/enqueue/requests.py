"""The requests that the caller gives. Unlike a link, one that is dropped as seen is counted."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from secrets import token_hex

from attrs import evolve

from spiderkit._crawler.batch import FrontierBatch
from spiderkit._crawler.channel import CallerChannel
from spiderkit._crawler.enqueue.links import FORCED_AT, LinkQueuer
from spiderkit._crawler.options import Parts, RunOptions
from spiderkit._crawler.stats import StatsCounter
from spiderkit._crawler.visit.credentials import SeedCredentials
from spiderkit._explain.history import Recent
from spiderkit._log import logger
from spiderkit._records import Link, Request, Status

_SEEDS_PER_COMMIT = 2_000


def _known(status: Status) -> int:
    return status.waiting + status.leased + status.deferred + status.done


class CallerRequests:
    """Takes seeds from the channel. Owns the memory of the requests that were forced."""

    def __init__(
        self,
        parts: Parts,
        run: RunOptions,
        channel: CallerChannel,
        queuer: LinkQueuer,
        credentials: SeedCredentials,
        batch: FrontierBatch,
        counter: StatsCounter,
    ) -> None:
        self._parts = parts
        self._refresh = run.refresh
        self._channel = channel
        self._queuer = queuer
        self._credentials = credentials
        self._batch = batch
        self._counter = counter
        self._visit_when_forced: Recent[object] = Recent()

    async def take_first(self, before: Status) -> None:
        """Queue the seeds that the run starts with. The frontier's growth tells which were new."""
        offered = 0
        async for request in self._in_batches(self._channel.first_seeds):
            link = self._credentials.storable_link(request)
            self._queuer.widen_to(link, added=False)
            offered += self._add(link, request)
        if offered > (not _known(before)) and not self._refresh:
            await self._batch.commit()
            new = _known(await self._parts.frontier.status()) - _known(before)
            if offered > new:
                self._counter.skipped["seen"] += offered - new
                logger.debug("skipped %d seeds: seen", offered - new)

    async def take_added(self) -> None:
        queue = self._channel.seeds
        while queue:
            requests, force = queue[0]
            async for request in self._in_batches(requests):
                link = self._credentials.storable_link(request)
                self._queuer.widen_to(link, added=True)
                if force:
                    self._force(link, request)
                else:
                    await self._count_if_seen(link)
                    self._add(link, request)
            queue.popleft()

    async def _in_batches(self, requests: Iterator[Request]) -> AsyncIterator[Request]:
        for count, request in enumerate(requests, 1):
            yield request
            if count % _SEEDS_PER_COMMIT == 0:
                await self._batch.commit()
                await asyncio.sleep(0)
                if self._channel.abandoned:
                    return

    def _add(self, link: Link, request: Request) -> bool:
        entry = self._queuer.entry(link)
        self._credentials.keep(entry, request)
        if is_admitted := self._queuer.admits(link):
            self._queuer.add(entry)
        return is_admitted

    async def _count_if_seen(self, link: Link) -> None:
        key, history, store = self._queuer.key(link), self._parts.history, self._parts.store
        is_seen = history.queued.get(key) is not None
        if store is not None and not (is_seen or history.is_whole or self._refresh):
            is_seen = await store.get(key) is not None
        if is_seen:
            self._counter.skip(link.url, "seen")

    def _force(self, link: Link, request: Request) -> None:
        key, history = self._queuer.key(link), self._parts.history
        visit = history.visited.get(key)
        is_waiting = history.queued.get(key) and visit is self._visit_when_forced.get(key)
        link = evolve(link, hints={**link.hints, FORCED_AT: self._parts.clock.now()})
        entry = self._queuer.entry(link)
        if is_waiting:  # A frontier would take the two for one.
            entry = evolve(entry, key=f"{key} {token_hex(8)}")
        else:
            self._visit_when_forced.put(key, visit, len(key))
        self._credentials.keep(entry, request, replace=True)
        self._batch.requeue(entry)
        history.queue(entry)
