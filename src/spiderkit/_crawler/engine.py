"""The crawl loop.

Each turn settles what has happened, commits it to the frontier in one batch, starts visits for
the URLs that are ready, and sleeps. A lease ends only when its page is stored, its links are
queued and the caller has asked for the next page, so a crash can repeat a page but not lose one.
"""

import asyncio
import math
from collections import deque
from collections.abc import AsyncIterator
from contextlib import suppress
from itertools import islice

from attrs import evolve

from spiderkit._crawler.admission import Admission
from spiderkit._crawler.bounds import Bounds
from spiderkit._crawler.handoff import Handoff
from spiderkit._crawler.learning import Learning
from spiderkit._crawler.ledger import Ledger
from spiderkit._crawler.parts import Parts, RunOptions
from spiderkit._crawler.stats import Tally
from spiderkit._crawler.visiting import Result, Visitor
from spiderkit._protocols import SharedStore
from spiderkit._records import Changes, Done, Entry, Page, Status

_SEEDS_A_COMMIT = 2_000
_STORED_PAGES_A_COMMIT = 200
_ARRIVALS_INTERVAL = 1.0
_REFRESH_NOTE = "refresh"  # when the refresh began that may have yet to finish


class Engine:
    def __init__(
        self, parts: Parts, options: RunOptions, status: Status, handoff: Handoff, tally: Tally
    ) -> None:
        self._parts = parts
        self._options = options
        self._refreshing = bool(status.notes.get(_REFRESH_NOTE))
        self._work_was_left = bool(status.waiting or status.leased)
        self._handoff = handoff
        self._tally = tally
        self._ledger = ledger = Ledger()
        self._bounds = bounds = Bounds(
            parts.scope,
            status.notes,
            ledger,
            max_depth=options.max_depth,
            allow_private=parts.allow_private,
        )
        self._admission = Admission(parts, bounds, ledger, tally, sitemaps=options.sitemaps)
        self._visitor = Visitor(parts, bounds, self._admission, ledger, tally, handoff.wake_engine)
        self._learning = Learning(parts, self._admission, ledger)

        self._visits: dict[str, asyncio.Task[None]] = {}
        self._results: list[Result] = []
        self._with_caller: deque[Done] = deque()
        self._acknowledged = 0
        self._past_first_seeds = False
        self._error: BaseException | None = None

        self._started_at = parts.clock.now()
        limit = options.max_seconds
        self._deadline = math.inf if limit is None else self._started_at + limit
        self._max_pages = math.inf if options.max_pages is None else options.max_pages
        self._plan_at = math.inf
        shared = isinstance(parts.store, SharedStore) and self._learning.needs_stored_pages
        self._arrivals_at = self._started_at if shared else math.inf

    async def run(self) -> str:
        """Crawl, and return the reason for stopping."""
        try:
            await self._begin()
            reason = await self._loop()
        except BaseException as error:
            with suppress(Exception):  # the first failure is the one to report
                await self._wind_down(wait_for_caller=isinstance(error, Exception))
            raise
        await self._wind_down(wait_for_caller=True)
        nothing_left = not self._tally.pending and self._plan_at == math.inf
        return "finished" if reason == "max_pages" and nothing_left else reason

    async def _loop(self) -> str:
        while True:
            self._take_acknowledgements()
            await self._take_seeds()
            await self._take_arrivals()
            await self._take_results()
            await self._commit()
            if reason := self._reason_to_stop():
                return reason
            next_at = min(await self._start_visits(), self._plan_at)
            if next_at == math.inf and self._ledger.settled and self._handoff.refuse_seeds():
                if self._refreshing:
                    self._ledger.notes[_REFRESH_NOTE] = ""
                return "finished"
            await self._sleep(min(next_at, self._deadline, self._arrivals_at))

    async def _begin(self) -> None:
        parts, now = self._parts, self._started_at
        changes = Changes(resume=True)
        # A refresh that was cut short is carried on, not begun again.
        carries_on = self._refreshing and self._work_was_left
        if self._options.refresh and parts.revisit is None and not carries_on:
            changes = evolve(changes, refresh=now, notes={_REFRESH_NOTE: repr(now)})
            self._refreshing = True
        await parts.frontier.commit(changes, now)
        self._tally.pending = (await parts.frontier.status()).waiting
        await self._take_seeds()
        for origin in sorted(self._bounds.seed_origins):
            self._admission.guess_sitemap(origin)
        if parts.store is not None and self._learning.needs_stored_pages:
            await self._catch_up(parts.store.scan())

    def _reason_to_stop(self) -> str | None:
        if self._error is not None:
            raise self._error
        if self._handoff.stop_requested:
            return "stopped"
        if self._acknowledged >= self._max_pages:
            return "max_pages"
        return "max_seconds" if self._parts.clock.now() >= self._deadline else None

    async def _start_visits(self) -> float:
        """Returns when to look for more."""
        parts, leased = self._parts, self._ledger.leased
        room = min(
            parts.concurrency - len(self._visits),
            2 * parts.concurrency - len(leased),  # a slow caller slows the crawl
            self._max_pages - self._acknowledged - len(leased),
        )
        if room <= 0:
            return math.inf
        leases = await parts.frontier.lease(int(room), parts.clock.now())
        if leases.notes:
            self._bounds.learn(leases.notes)
            self._admission.forget_refusals()
        for entry in leases.entries:
            self._ledger.borrow(entry)
            self._visits[entry.key] = asyncio.create_task(self._visit(entry))
        return math.inf if leases.next_at is None or len(leases.entries) >= room else leases.next_at

    async def _visit(self, entry: Entry) -> None:
        try:
            if result := await self._visitor.visit(entry):
                self._results.append(result)
        except BaseException as error:  # even a cancellation, or the loop would wait for ever
            self._error = self._error or error
        finally:
            del self._visits[entry.key]
            self._handoff.wake_engine()

    async def _take_results(self) -> None:
        results, self._results = self._results, []
        pages, dones = [], []
        for page, done in results:
            if kept := await self._learning.from_new(page, done.entry):
                pages.append(kept)
                dones.append(done)
            else:
                self._tally.pending -= 1
                self._ledger.finish(Done(entry=done.entry))
        await self._store(pages, evict=self._plan())
        if pages:
            self._with_caller.extend(dones)
            self._handoff.pages.extend(pages)
            self._handoff.wake_caller()

    def _plan(self) -> set[str]:
        """Queue what the revisit policy says is due. Returns the keys that it evicts."""
        if self._parts.revisit is None:
            return set()
        only_what_is_due = self._options.refresh
        now = self._started_at if only_what_is_due else self._parts.clock.now()
        plan = self._parts.revisit.plan(now)
        self._ledger.revisit.update(plan.revisit)
        self._tally.pending += len(plan.revisit)
        for link in plan.add:
            self._admission.add_planned(link)
        next_at = math.inf if plan.next_at is None else plan.next_at
        self._plan_at = math.inf if only_what_is_due and next_at > now else next_at
        return set(plan.evict)

    async def _store(self, pages: list[Page], evict: set[str]) -> None:
        store = self._parts.store
        if store is not None and evict:
            await store.delete(sorted(evict))
            pages = [page for page in pages if page.key not in evict]
        if store is not None and pages:
            await store.put(pages)

    def _take_acknowledgements(self) -> None:
        while self._acknowledged < self._handoff.acknowledged:
            self._acknowledged += 1
            done = self._with_caller.popleft()
            self._ledger.finish(done)
            if done.due is None:
                self._bounds.end_visit(done.entry)
                self._tally.pending -= 1

    async def _take_seeds(self) -> None:
        queue = self._handoff.seeds
        while queue:
            batch = list(islice(queue[0], _SEEDS_A_COMMIT))
            for request in batch:
                self._admission.add_seed(request, added=self._past_first_seeds)
            if len(batch) < _SEEDS_A_COMMIT:
                queue.popleft()
                self._past_first_seeds = True
            else:
                await self._commit()
                await asyncio.sleep(0)
                if self._handoff.abandoned:
                    return

    async def _take_arrivals(self) -> None:
        store, clock = self._parts.store, self._parts.clock
        if clock.now() >= self._arrivals_at and isinstance(store, SharedStore):
            await self._catch_up(store.arrivals())
            self._arrivals_at = clock.now() + _ARRIVALS_INTERVAL

    async def _catch_up(self, pages: AsyncIterator[Page]) -> None:
        count = 0
        async for page in pages:
            await self._learning.from_stored(page)
            count += 1
            if count % _STORED_PAGES_A_COMMIT == 0:
                await self._commit()
                await asyncio.sleep(0)
                if self._handoff.stop_requested:
                    return

    async def _commit(self) -> None:
        await self._ledger.commit(self._parts.frontier, self._parts.clock.now())

    async def _sleep(self, until: float) -> None:
        clock = self._parts.clock
        if until == math.inf:
            await self._handoff.wait()
        elif not self._ledger.settled or self._handoff.seeds:
            await self._handoff.wait(until - clock.now())
        else:
            await self._handoff.wait(clock.idle_until(until))

    async def _wind_down(self, *, wait_for_caller: bool) -> None:
        """Give back every lease, except that of a page which the caller goes on to finish."""
        handoff = self._handoff
        for _ in range(handoff.withdraw()):
            self._with_caller.pop()
        visits = list(self._visits.values())
        for visit in visits:
            visit.cancel()
        try:
            await asyncio.gather(*visits, return_exceptions=True)
            self._take_acknowledgements()
            while self._with_caller and wait_for_caller and not handoff.abandoned:
                await handoff.wait()
                self._take_acknowledgements()
            handoff.refuse_seeds(force=True)
            await self._take_seeds()
        finally:
            self._take_acknowledgements()
            for entry in list(self._ledger.leased.values()):
                self._ledger.put_back(entry)
            await self._commit()
        status = await self._parts.frontier.status()
        self._tally.pending = status.waiting + status.leased + status.deferred
