"""The frontier's rules, run on a bounded cache of the `entries` table.

The cache overrides the file. A record stays in it at least while it is leased, delayed or not yet
written, so the file is right about every key that is not cached. Reads are indexed and made on the
event loop, since a reader of a write-ahead log waits for no writer.
"""

import asyncio
import json
import sqlite3
from concurrent.futures import Future
from functools import partial
from heapq import heappush
from itertools import chain
from math import inf
from pathlib import Path
from typing import Any, NamedTuple

from attrs import evolve

from spiderkit._frontier import Rank, Record, Schedule
from spiderkit._records import Changes, Entry, Leases, Status
from spiderkit._sqlite.batch import Pending
from spiderkit._sqlite.database import translated
from spiderkit._sqlite.queues import DiskQueues, StoredRecord, read_bounds
from spiderkit._sqlite.seen import SeenFilter
from spiderkit._sqlite.writer import Writer

CACHED_RECORDS = 30_000
LONG_WAIT_SECONDS = 1.0  # A host's wait is stored if it is longer than this.
_RECORD_BYTES = 1000
_KEYS_A_QUERY = 100
_ROWS_A_STATEMENT = 50_000  # SQLite lists in memory the rows that one UPDATE changes.


class Overview(NamedTuple):
    """The waiting rows, in brief."""

    counts: dict[str, int]
    bounds: dict[str, Rank]


class Opening(NamedTuple):
    """All that is read before a crawl can go on."""

    overview: Overview
    last_id: int
    delayed: list[tuple[Any, ...]]
    waits: list[tuple[str, float]]
    notes: dict[str, str]


def read_opening(connection: sqlite3.Connection) -> Opening:
    notes = connection.execute("SELECT name, value FROM notes")
    return Opening(
        overview=_read_overview(connection),
        last_id=_last_id(connection),
        delayed=connection.execute("SELECT * FROM entries WHERE state = 'delayed'").fetchall(),
        waits=connection.execute("SELECT host, until FROM waits").fetchall(),
        notes={name: json.loads(value) for name, value in notes},
    )


class DiskSchedule(Schedule):
    """The frontier half of `SQLiteState`."""

    queues: DiskQueues

    def __init__(
        self, path: Path, reader: sqlite3.Connection, writer: Writer[Pending], opening: Opening
    ) -> None:
        super().__init__()
        self.queues = DiskQueues(reader, self.records, room=CACHED_RECORDS // 2)
        self.added = opening.last_id
        self.notes = opening.notes
        self._path, self._reader, self._writer = path, reader, writer
        self._seen = SeenFilter(reader, opening.last_id)
        self._unsent: dict[str, Record] = {}  # changed, and not yet handed to the writer
        self._with_headers: set[str] = set()  # cached for good, as the file has no headers
        self._trim_at = CACHED_RECORDS
        self._revival: Future[Overview] | None = None

        for row in opening.delayed:
            record = self.records[row[1]] = StoredRecord(row)
            heappush(self._timers, (record.due, record.order, record))
        self.counts["delayed"] = len(opening.delayed)
        for host, until in opening.waits:
            self.hosts.hold(host, until)
        self._adopt(opening.overview)

    async def lend(self, limit: int, now: float) -> Leases:
        await self._settle()
        with translated(self._path, "read"):
            return self.lease(limit, now)

    async def commit(self, changes: Changes, now: float) -> None:
        await self._settle()
        if len(self.records) > self._trim_at:
            self._trim()
        await self._load(changes)
        self.apply(changes, now)
        for entry in chain(changes.add, changes.requeue):
            if entry.link.request is not None and entry.link.request.headers.raw:
                self._keep_headers(entry)
        self._send(changes, now)
        await self._settle()
        await self._writer.keep_up()

    async def count(self) -> Status:
        await self._settle()
        return self.status()

    def _changed(self, record: Record) -> None:
        self._unsent[record.key] = record

    async def _settle(self) -> None:
        """Raise a failure to write, and see through a revival, even one whose caller has gone."""
        self._writer.check()
        if self._revival is not None:
            self._adopt(await self._writer.wait(self._revival))
            self._revival = None

    def _adopt(self, overview: Overview) -> None:
        counts, stored = self.counts, overview.counts
        counts["waiting"] = stored["waiting"] - counts["delayed"] - counts["leased"]
        counts["deferred"], counts["done"] = stored["deferred"], stored["done"]
        self.queues.bounds = overview.bounds
        self._touched.update(overview.bounds)

    async def _load(self, changes: Changes) -> None:
        """Cache every known key that the batch names. This changes nothing, so it can pause."""
        records = self.records
        new = [each.key for each in chain(changes.add, changes.requeue) if each.key not in records]
        keys = [key for key in chain(changes.revisit, changes.scores) if key not in records]
        if not (new or keys):
            return
        with translated(self._path, "read"):
            keys += self._seen.add(new)
            for start in range(0, len(keys), _KEYS_A_QUERY):
                if start:
                    await asyncio.sleep(0)
                some = keys[start : start + _KEYS_A_QUERY]
                query = f"SELECT * FROM entries WHERE key IN ({','.join('?' * len(some))})"
                self.queues.load(self._reader.execute(query, some).fetchall())

    def _keep_headers(self, entry: Entry) -> None:
        """Give a seed from an earlier run its headers back, and never drop them with the cache."""
        record = self.records[entry.key]
        link = record.entry.link
        if link.request is not None and not link.request.headers.raw:
            record.entry = evolve(record.entry, link=evolve(link, request=entry.link.request))
        self._with_headers.add(entry.key)

    def _send(self, changes: Changes, now: float) -> None:
        counts = self.counts
        with self._writer.lock:
            batch = self._writer.batch
            if self._unsent:
                for key, record in self._unsent.items():
                    batch.entries[key] = (
                        record.order,
                        key,
                        record.host,
                        "waiting" if record.state == "leased" else record.state,
                        -record.priority,
                        record.due,
                        record.depth,
                        (type(record) is StoredRecord and record.encoded) or record.entry,
                    )
                batch.counts = {
                    "waiting": counts["waiting"] + counts["delayed"] + counts["leased"],
                    "deferred": counts["deferred"],
                    "done": counts["done"],
                }
                batch.size += _RECORD_BYTES * len(self._unsent)
                self._unsent.clear()
            for release in changes.release:
                if release.pace is not None and LONG_WAIT_SECONDS < release.pace.wait < inf:
                    batch.waits[release.host] = self.hosts.held_until(release.host)
                    batch.now = now
                    batch.size += 1
            if changes.notes:
                batch.notes.update(changes.notes)
                batch.size += 1
            refresh = changes.refresh if counts["done"] else None
            resume = changes.resume and counts["deferred"] > 0
            if refresh is not None or resume:
                self._revival = self._writer.submit(partial(_revive, refresh, resume))

    def _trim(self) -> None:
        """Drop all that can be dropped. Whatever is still in use is soon read again."""
        writer = self._writer
        with writer.lock:
            needed = self._with_headers.union(
                self._unsent, writer.batch.entries, writer.writing.entries
            )
        self.queues.unload(
            [
                record
                for key, record in self.records.items()
                if key not in needed and record.state not in ("leased", "delayed")
            ]
        )
        self._trim_at = len(self.records) + CACHED_RECORDS


def _revive(refresh: float | None, resume: bool, connection: sqlite3.Connection) -> Overview:
    """Do `Changes.refresh` and `Changes.resume` for the rows that are not cached."""
    # OR FAIL spares SQLite a journal for undoing the one statement.
    wake = "UPDATE OR FAIL entries SET state = 'waiting' WHERE id > ? AND id <= ? AND "
    woken = {"done": 0, "deferred": 0}
    for start in range(0, _last_id(connection), _ROWS_A_STATEMENT):
        span = start, start + _ROWS_A_STATEMENT
        if refresh is not None:
            due = "state = 'done' AND (visited_at IS NULL OR visited_at <= ?)"
            woken["done"] += connection.execute(wake + due, (*span, refresh)).rowcount
        if resume:
            woken["deferred"] += connection.execute(wake + "state = 'deferred'", span).rowcount
    connection.executemany(
        "UPDATE counts SET entries = entries + ? WHERE state = ?",
        [(sum(woken.values()), "waiting"), *((-count, state) for state, count in woken.items())],
    )
    return _read_overview(connection)


def _read_overview(connection: sqlite3.Connection) -> Overview:
    counts = dict(connection.execute("SELECT state, entries FROM counts"))
    return Overview(counts, read_bounds(connection))


def _last_id(connection: sqlite3.Connection) -> int:
    return int(connection.execute("SELECT coalesce(max(id), 0) FROM entries").fetchone()[0])
