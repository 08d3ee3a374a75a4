"""One round with the database: write what has changed, even out the hosts, refill the buffer.

Any step may fail half way, and the round is then begun again on a new connection.

Every transaction takes its locks in one order: its own row of `workers`, then notes, pages, entries
and hosts, each in one pass sorted by key. So workers cannot deadlock.
"""

import logging
import time
from collections.abc import Iterable
from itertools import islice
from math import inf

from spiderkit.postgres import _entries, _hosts, _membership, _notes, _pages
from spiderkit.postgres._batch import Batch
from spiderkit.postgres._database import Connection
from spiderkit.postgres._hosts import HostChanges, Owned
from spiderkit.postgres._local import Local
from spiderkit.postgres._membership import Expelled, Survey
from spiderkit.postgres._shares import MOST_HOSTS, hosts_to_claim, hosts_to_give

_GIVING_INTERVAL = 1.0  # by then the other workers' loads show the effect of the last time
_SWAPPED_AT_ONCE = MOST_HOSTS // 20

logger = logging.getLogger("spiderkit.postgres")


class Exchange:
    def __init__(self, local: Local, worker: int, lease_seconds: float, *, bodies: bool) -> None:
        self._local, self._buffer = local, local.buffer
        self._worker, self._lease_seconds, self._bodies = worker, lease_seconds, bodies
        self._epoch = 0
        self._notes_seen = ""
        self._interrupted = False
        self._gave_at = -inf

    def join(self, connection: Connection) -> str:
        """Returns a snapshot of the moment before."""
        self._notes_seen, _ = _pages.position(connection)
        self._epoch = _membership.join(connection, self._worker, self._lease_seconds)
        self._beat(connection)
        return self._notes_seen

    def run(self, connection: Connection, *, last: bool = False) -> None:
        """The `last` round only writes, and then leaves the crawl."""
        interrupted, self._interrupted = self._interrupted, True
        try:
            self._beat(connection)
            if interrupted:  # the answer to a claim may have been lost
                self._own(_hosts.owned(connection, self._epoch))
            with self._local.lock:
                version, batches = self._local.version, self._local.seal()
                quiet = self._quiet_leavers()
            for batch in batches:
                self._write(connection, batch)
            if last:
                self._give_up(connection, list(self._buffer.claims))
                _membership.leave(connection, self._epoch)
            elif self._local.lending:
                self._give_up(connection, quiet)
                self._read(connection, version)
        except Expelled:
            logger.warning("this worker was silent for too long: it lost its hosts, and joins anew")
            with self._local.lock:
                self._local.expelled()
            self._epoch = _membership.join(connection, self._worker, self._lease_seconds)
            self.run(connection, last=last)
        self._interrupted = False

    def _beat(self, connection: Connection) -> None:
        local, before = self._local, (time.monotonic(), time.time())
        with local.lock:
            load = len(self._buffer.active()) if local.lending else None
            busy = not local.lending or local.backlog() > 0
        _membership.beat(connection, self._epoch, load=load, busy=busy)
        local.renew(*before)

    def _keep_alive(self, connection: Connection) -> None:
        if self._local.silence() > self._lease_seconds / 10:
            self._beat(connection)

    def _write(self, connection: Connection, batch: Batch) -> None:
        # New links go first, by themselves: they do no harm if the rest is never written.
        inserted: set[str] = set()
        if batch.add or batch.requeue:
            hosts = HostChanges()
            with connection.transaction():
                _notes.write(connection, batch.notes, self._worker, replace=False)
                inserted = _entries.insert(connection, batch, hosts)
                hosts.apply(connection)
        if batch.deleted:
            with connection.transaction():
                if _membership.fence(connection, self._epoch) < batch.number:
                    _pages.delete(connection, batch.deleted)
        self._keep_alive(connection)
        with connection.transaction():
            # A commit can go through although its answer is lost.
            if _membership.fence(connection, self._epoch, batch.number) < batch.number:
                self._write_owned(connection, batch, inserted)
        self._sweep(connection, batch)
        with self._local.lock:
            self._local.batches.remove(batch)

    def _write_owned(self, connection: Connection, batch: Batch, inserted: set[str]) -> None:
        hosts = HostChanges()
        _notes.write(connection, batch.notes, self._worker, replace=not batch.stale)
        _pages.write(connection, batch.pages, self._worker, bodies=self._bodies)
        _entries.change(connection, batch, inserted, hosts)
        for name, pause in batch.pauses.items():
            hosts.pause(name, pause)
        hosts.apply(connection)

    def _sweep(self, connection: Connection, batch: Batch) -> None:
        while batch.refresh is not None:
            self._keep_alive(connection)
            end = _entries.wake_some(connection, "done", batch.refresh, batch.swept_to)
            batch.swept_to = end or b""
            batch.refresh = None if end is None else batch.refresh
        while batch.resume:
            self._keep_alive(connection)
            end = _entries.wake_some(connection, "deferred", inf, batch.swept_to)
            batch.swept_to, batch.resume = end or b"", end is not None

    def _read(self, connection: Connection, version: int) -> None:
        local, buffer = self._local, self._buffer
        changed = _hosts.take_changed(connection, self._epoch)
        self._own(changed)
        survey = _membership.survey(connection, self._epoch, MOST_HOSTS)
        for epoch in survey.silent:
            _membership.expel(connection, epoch)
        with local.lock:
            mine = len({*buffer.active(), *(host.name for host in changed)})
        if count := hosts_to_claim(mine, survey.loads, survey.free):
            with connection.transaction():
                _membership.fence(connection, self._epoch)
                claimed = _hosts.claim(connection, self._epoch, count)
            self._own(claimed)

        with local.lock:
            self._choose_leavers(survey)
            refill = buffer.start_refill()
        records = _entries.read_heads(connection, refill.sizes, refill.window, refill.held)
        # Read after the entries, so that none of those comes before the notes that it needs.
        self._notes_seen, notes = _notes.read_since(connection, self._notes_seen, self._worker)
        with local.lock:
            buffer.fill(refill, records, {key for batch in local.batches for key in batch.ended})
            local.notes.update(notes)
            local.synced, local.finished, local.alone = version, survey.finished, not survey.loads

    def _own(self, hosts: Iterable[Owned]) -> None:
        with self._local.lock:
            now = self._local.now()
            for name, wait in hosts:
                self._buffer.own(name, now + wait if wait > 0 else None)

    def _choose_leavers(self, survey: Survey) -> None:
        if time.monotonic() < self._gave_at + _GIVING_INTERVAL:
            return
        buffer = self._buffer
        active = buffer.active()
        leavers = []
        if count := hosts_to_give(len(active), survey.loads, survey.free):
            # Spread over the ranking, so that every worker has some of the best.
            active.sort(key=buffer.rank)
            leavers = [active[(2 * n + 1) * len(active) // (2 * count)] for n in range(count)]
        elif survey.free and len(active) >= MOST_HOSTS:
            worst = sorted(filter(buffer.is_quiet, active), key=buffer.rank)[-_SWAPPED_AT_ONCE:]
            leavers = [name for name in worst if buffer.rank(name) > survey.best_free]
        # A host without work is kept for a while: this worker has its robots.txt and cookies.
        idle = [name for name, claim in buffer.claims.items() if not claim.records]
        leavers += islice(idle, max(0, len(idle) - 2 * MOST_HOSTS))
        if leavers:
            buffer.start_leaving(leavers)
            self._gave_at = time.monotonic()

    def _quiet_leavers(self) -> list[str]:
        """The hosts that can go once the batches so far are written."""
        claims = self._buffer.claims
        return [name for name, claim in claims.items() if claim.leaving and not claim.records]

    def _give_up(self, connection: Connection, names: list[str]) -> None:
        if not names:
            return
        with self._local.lock:
            now = self._local.now()
            waits = {name: self._buffer.hosts.wait(name, now) for name in names}
        _hosts.give_up(connection, self._epoch, waits)
        with self._local.lock:
            self._buffer.start_leaving(names)
            self._buffer.left(names)
