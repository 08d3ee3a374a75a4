"""All that a worker knows, shared between its event loop and the thread that talks to the database.

Nothing here does I/O. Whoever touches it holds `lock`.
"""

import threading
import time
from math import inf

from spiderkit._records import Changes, Leases, Release
from spiderkit.postgres._batch import Batch, PageRow, Pause
from spiderkit.postgres._buffer import Buffer

BATCH_BYTES = 4 << 20
BACKLOG_BYTES = 32 << 20  # With this much unwritten, nothing more is lent.

_POLL_WHEN_EMPTY = 0.02
_POLL = 0.1


class Local:
    """A worker's buffer, its unwritten changes and its view of the others.

    Attributes:
        version: Counts the commits after which the database has something new to tell.
        synced: The version that the latest exchange has answered.
        lending: Work has been asked for, so the worker takes its share of the hosts.
        alone: No other worker takes hosts.
        finished: As of `synced`, no work was left anywhere.
        notes: What others have written, to go out with the next leases.
    """

    def __init__(self, lease_seconds: float) -> None:
        self.lock = threading.Lock()
        self.buffer = Buffer()
        self.batches = [Batch(1)]
        self.version = self.synced = 0
        self.lending = self.finished = False
        self.alone = True
        self.notes: dict[str, str] = {}
        self._lease_seconds = lease_seconds
        self._renewed = (-inf, -inf)
        self._crawl_time = (time.time(), time.monotonic())

    def want_work(self, now: float) -> None:
        self._crawl_time = now, time.monotonic()
        if not self.lending:
            self.lending = True
            self.version += 1

    def lease(self, limit: int, now: float) -> Leases:
        buffer = self.buffer
        may_lend = self._holds_its_hosts() and self.backlog() < BACKLOG_BYTES
        leases = buffer.lease(limit, now) if may_lend else Leases()
        notes, self.notes = self.notes, {}
        next_at = None
        if buffer.records or not self.finished or self.synced < self.version or not may_lend:
            poll = _POLL if buffer.counts["waiting"] and not buffer.wanted else _POLL_WHEN_EMPTY
            next_at = min(now + poll, inf if leases.next_at is None else leases.next_at)
        return Leases(entries=leases.entries, next_at=next_at, notes=notes)

    def commit(self, changes: Changes, now: float) -> None:
        self._crawl_time = now, time.monotonic()
        batch = self.open_batch()
        for ending in self.buffer.commit(changes, now):
            batch.end(ending)
        batch.take(changes)
        for release in changes.release:
            self._note_pace(batch, release, now)
        queues = changes.add or changes.requeue or changes.revisit or changes.scores
        if queues or batch.sealed or self.buffer.wanted:
            self.version += 1

    def put(self, row: PageRow) -> None:
        if row.key not in self.buffer.lost:
            self.open_batch().put(row._replace(leased=row.key in self.buffer.records))

    def should_catch_up(self) -> bool:
        """Whether to wait for the database before lending. With no lease out, that costs little."""
        buffer = self.buffer
        idle = not buffer.counts["leased"] and (self.alone or not buffer.records)
        return idle and self.synced < self.version

    def is_short(self) -> bool:
        """Whether the next exchange is worth having early."""
        buffer = self.buffer
        if self.synced < self.version and not buffer.counts["waiting"]:
            return True
        return len(self.batches) > 1 or any(buffer.claims[name].used for name in buffer.wanted)

    def open_batch(self) -> Batch:
        last = self.batches[-1]
        if last.sealed or last.size >= BATCH_BYTES:
            last = Batch(last.number + 1)
            self.batches.append(last)
        return last

    def seal(self) -> list[Batch]:
        """The batches so far. They stay in `batches` until they are written."""
        if self.batches[-1].size:
            self.batches[-1].sealed = True
            self.open_batch()
        return self.batches[:-1]

    def backlog(self) -> int:
        return sum(batch.size for batch in self.batches)

    def now(self) -> float:
        """The time by the crawl's clock, which need not be the system's."""
        then, at = self._crawl_time
        return then + time.monotonic() - at

    def renew(self, monotonic: float, wall: float) -> None:
        """Note the moment before a heartbeat that went through."""
        self._renewed = monotonic, wall

    def silence(self) -> float:
        """Seconds since the last heartbeat. The monotonic clock may stop while a machine sleeps."""
        return max(time.monotonic() - self._renewed[0], time.time() - self._renewed[1])

    def expelled(self) -> None:
        self.buffer.lose_all()
        for batch in self.seal():
            batch.disown()

    def _holds_its_hosts(self) -> bool:
        # Half of the lease is left for the requests that are under way.
        return self.silence() < self._lease_seconds / 2

    def _note_pace(self, batch: Batch, release: Release, now: float) -> None:
        claim, pace = self.buffer.claims.get(release.host), release.pace
        if claim and pace and (pace.wait > 0 or pace.interval > claim.delay):
            claim.delay = max(claim.delay, pace.interval)
            wait = self.buffer.hosts.wait(release.host, now)
            batch.pause(release.host, Pause(claim.delay, time.monotonic() + wait))
