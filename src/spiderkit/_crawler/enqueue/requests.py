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
    """Takes seeds and followed links from the channel. Owns the memory of what was given."""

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
        self._run = run
        self._channel = channel
        self._queuer = queuer
        self._credentials = credentials
        self._batch = batch
        self._counter = counter
        self._given: Recent[bool] = Recent()  # the keys that the caller gave in this run
        self._maybe_seen: list[tuple[str, Link]] = []  # keys for the store to be asked about
        self._has_warned = False
        self._visit_when_forced: Recent[object] = Recent()

    async def take_first(self, before: Status) -> None:
        """Queue the seeds that the run starts with. The frontier's growth tells which were new."""
        offered = 0
        async for request in self._in_batches(self._channel.first_seeds):
            link = self._credentials.storable_link(request)
            self._queuer.widen_to(link, added=False)
            self._credentials.share_headers(self._queuer.key(link), request)
            offered += self._add(link, request)
        store = self._parts.store
        if not offered and self._queuer.refresh_began_at is not None and store is not None:
            async for page in store.scan():
                if page.link.kind == "seed":
                    self._queuer.add(self._queuer.entry(page.link))
        if offered > (not _known(before)) and not self._run.refresh:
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
                self._offer(link, request, force=force)
            queue.popleft()
        await self._ask_store()

    def take_followed(self) -> None:
        """It never waits, so that no commit comes between a page's links and its end."""
        while self._channel.followed:
            page, links, invalid, force = self._channel.followed[0]
            for written in invalid:
                self._counter.skip(written, "invalid")
            for whole in links:
                link = self._credentials.storable_follow(whole, page)
                if self._queuer.accepts(link, fruitful=True):
                    self._offer(link, whole.request or Request(link.url), force=force)
            self._channel.followed.popleft()  # Only now, so that an error cannot lose them.

    def _offer(self, link: Link, request: Request, *, force: bool) -> None:
        if force:
            self._force(link, request)
            return
        key, history = self._queuer.key(link), self._parts.history
        if self._given.get(key):
            self._counter.skip(link.url, "seen")
            return
        if self._queuer.refresh_began_at is None:
            if history.queued.get(key):
                self._count_seen(link, is_late=self._run.follow)
            elif not history.is_whole:
                self._maybe_seen.append((key, link))
        self._add(link, request)

    async def _ask_store(self) -> None:
        """Count what only the store knows to be seen. No visit of it can have begun since."""
        links, self._maybe_seen = self._maybe_seen, []
        for key, link in links:
            if self._parts.store is not None and (page := await self._parts.store.get(key)):
                self._count_seen(link, is_late=self._run.follow and page.data != link.data)

    def _count_seen(self, link: Link, *, is_late: bool) -> None:
        self._counter.skip(link.url, "seen")
        if is_late and link.data is not None and not self._has_warned:
            self._has_warned = True
            logger.warning(
                "the data for %s, and maybe others, came too late: the crawl had found the URL by "
                "itself. Pass follow=False, and queue links with crawl.follow",
                link.url,
            )

    async def _in_batches(self, requests: Iterator[Request]) -> AsyncIterator[Request]:
        for count, request in enumerate(requests, 1):
            yield request
            if count % _SEEDS_PER_COMMIT == 0:
                await self._ask_store()
                await self._batch.commit()
                await asyncio.sleep(0)
                if self._channel.abandoned:
                    return

    def _add(self, link: Link, request: Request) -> bool:
        entry = self._queuer.entry(link)
        self._credentials.keep(entry, request)
        if is_admitted := self._queuer.admits(link):
            self._queuer.add(entry)
            self._given.put(entry.key, True, len(entry.key))
        return is_admitted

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
        self._given.put(entry.key, True, len(entry.key))
        history.queue(entry)
