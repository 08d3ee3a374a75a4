"""The `workers` table: who takes part in the crawl.

Hosts are owned by an epoch, which is one row of this table. A worker that stays silent for its
lease is removed by another, together with its hosts. Whatever it then tries to write under that
epoch is refused, and it has to join anew.
"""

from contextlib import suppress
from datetime import timedelta
from typing import NamedTuple

from spiderkit.postgres import _hosts, _pages
from spiderkit.postgres._database import Connection, one_row

# After a restart of the database, every worker has a whole lease in which to come back.
_SILENT = "greatest(seen_at, pg_postmaster_start_time()) + lease < clock_timestamp()"
_JOIN = f"""
INSERT INTO workers (worker, lease, writes_after)
VALUES (%(worker)s, %(lease)s, {_pages.LAST_NUMBER}) RETURNING epoch
"""
_HEARTBEAT = f"""
UPDATE workers SET seen_at = clock_timestamp(), load = %(load)s, busy = %(busy)s,
    writes_after = {_pages.LAST_NUMBER}
WHERE epoch = %(epoch)s
"""
_FREE = "FROM hosts WHERE owner = 0 AND (waiting > 0) = true"
_SUMMARY = f"""
SELECT
    ARRAY(SELECT load FROM workers WHERE epoch <> %(epoch)s AND load IS NOT NULL),
    (SELECT count(*) FROM (SELECT {_FREE} LIMIT %(most)s) AS free),
    (SELECT coalesce(min(rank), 'infinity') {_FREE}),
    ARRAY(SELECT epoch FROM workers WHERE epoch <> %(epoch)s AND {_SILENT}),
    NOT EXISTS (SELECT FROM workers WHERE epoch <> %(epoch)s AND busy) AND NOT EXISTS (
        SELECT FROM (SELECT epoch FROM workers UNION ALL SELECT 0) AS owners,
        LATERAL (SELECT FROM hosts WHERE owner = epoch AND (waiting > 0) = true LIMIT 1) AS work
    )
"""
# A worker that was paused within a transaction still holds its locks.
_DISCONNECT = f"""
SELECT pg_terminate_backend(pid) FROM pg_stat_activity
WHERE datname = current_database() AND usename = current_user AND application_name = (
    SELECT 'spiderkit ' || worker FROM workers WHERE epoch = %(epoch)s AND {_SILENT}
)
"""
_REMOVE_SILENT = f"""
DELETE FROM workers WHERE epoch = (
    SELECT epoch FROM workers WHERE epoch = %(epoch)s AND {_SILENT} FOR UPDATE SKIP LOCKED
)
"""


class EpochEnded(Exception):
    """Another worker has removed this one for its silence, or the database has gone back."""


class CrawlSummary(NamedTuple):
    """The crawl at one moment, as one worker needs to know it.

    Attributes:
        loads: For each other worker that takes hosts, how many it has with work.
        free: How many hosts have work and no owner, counted up to a limit.
        best_free: The best rank among those.
        silent: The epochs whose lease has run out.
        finished: No entry waits or is leased, and no other worker is about to add one.
    """

    loads: list[int]
    free: int
    best_free: float
    silent: list[int]
    finished: bool


def join(connection: Connection, worker: int, lease_seconds: float) -> int:
    return int(one_row(connection, _JOIN, worker=worker, lease=timedelta(seconds=lease_seconds))[0])


def heartbeat(connection: Connection, epoch: int, *, load: int | None, busy: bool) -> None:
    if not connection.execute(_HEARTBEAT, {"epoch": epoch, "load": load, "busy": busy}).rowcount:
        raise EpochEnded


def lock_epoch(connection: Connection, epoch: int, batch: int = 0) -> int:
    """Keep the epoch alive to the end of the transaction, which writes the batch of this number.

    Returns the number of the last batch that was written before it.
    """
    query = "SELECT batch FROM workers WHERE epoch = %s FOR UPDATE"
    row = connection.execute(query, [epoch]).fetchone()
    if row is None:
        raise EpochEnded
    if batch > row[0]:
        connection.execute("UPDATE workers SET batch = %s WHERE epoch = %s", [batch, epoch])
    return int(row[0])


def last_batch(connection: Connection, epoch: int, worker: int) -> int | None:
    """The number of the last batch that was written under an epoch. None if it has ended."""
    query = "SELECT max(batch) FROM workers WHERE epoch = %(epoch)s AND worker = %(worker)s"
    number: int | None = one_row(connection, query, epoch=epoch, worker=worker)[0]
    return number


def summarize(connection: Connection, epoch: int, most_free: int) -> CrawlSummary:
    return CrawlSummary(*one_row(connection, _SUMMARY, epoch=epoch, most=most_free))


def remove_if_silent(connection: Connection, epoch: int) -> None:
    """Remove a worker if it is still silent."""
    from psycopg.errors import InsufficientPrivilege

    with suppress(InsufficientPrivilege):  # then its own timeout has to end it
        connection.execute(_DISCONNECT, {"epoch": epoch})
    with connection.transaction():
        if connection.execute(_REMOVE_SILENT, {"epoch": epoch}).rowcount:
            _hosts.free_all(connection, epoch)


def leave(connection: Connection, epoch: int) -> None:
    with connection.transaction():
        connection.execute("DELETE FROM workers WHERE epoch = %s", [epoch])
        _hosts.free_all(connection, epoch)
