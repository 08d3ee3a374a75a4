"""The `hosts` table: who owns each host, how much it has waiting, and when it may be asked.

A host's counts change in the same transaction as its entries, so they are exact. Its `rank` is that
of its best entry or better, and only decides which free host is claimed first.
"""

import time
from collections import Counter, defaultdict
from collections.abc import Mapping
from math import inf
from typing import NamedTuple

from spiderkit.postgres._batch import HostPause
from spiderkit.postgres._database import Connection, execute_rows, one_row
from spiderkit.postgres._schema import escape, host_id, unescape

NOW = "date_part('epoch', clock_timestamp())"

_APPLY = f"""
INSERT INTO hosts AS host (id, name, changed, rank, waiting, deferred, done, delay, not_before)
SELECT id, name, changed, rank, waiting, deferred, done, delay, {NOW} + wait
FROM unnest({{}}) AS change (id, name, changed, rank, waiting, deferred, done, delay, wait)
ORDER BY id
ON CONFLICT (id) DO UPDATE SET
    changed = host.changed OR excluded.changed,
    rank = CASE WHEN host.owner = 0 THEN least(host.rank, excluded.rank) ELSE host.rank END,
    waiting = host.waiting + excluded.waiting,
    deferred = host.deferred + excluded.deferred,
    done = host.done + excluded.done,
    delay = greatest(host.delay, excluded.delay),
    not_before = greatest(host.not_before, excluded.not_before)
"""
_CLAIM = f"""
UPDATE hosts SET owner = %(epoch)s, changed = false WHERE id = ANY (ARRAY(
    SELECT id FROM hosts WHERE owner = 0 AND (waiting > 0) = true
    ORDER BY rank LIMIT %(count)s FOR UPDATE SKIP LOCKED
))
RETURNING name, not_before - {NOW}
"""
_TAKE_CHANGED = f"""
UPDATE hosts SET changed = false WHERE id = ANY (ARRAY(
    SELECT id FROM hosts WHERE owner = %(epoch)s AND (waiting > 0) = true AND changed
    FOR UPDATE SKIP LOCKED
))
RETURNING name, not_before - {NOW}
"""
_OWNED = f"SELECT name, not_before - {NOW} FROM hosts WHERE owner = %(epoch)s"
_BEST_RANK = """coalesce(
    (SELECT min(rank) FROM entries WHERE host = hosts.id AND state = 'waiting'), 'infinity'
)"""
_LOCK = "SELECT FROM hosts WHERE id = ANY ({}) ORDER BY id FOR UPDATE"
_FREE = f"""
UPDATE hosts SET owner = 0, rank = {_BEST_RANK}, not_before = greatest(not_before, {NOW} + wait)
FROM unnest({{}}) AS given (host, wait) WHERE id = given.host AND owner = %(epoch)s
"""
_LOCK_OWNED = "SELECT FROM hosts WHERE owner = %(epoch)s ORDER BY id FOR UPDATE"
# The owner may have sent a request a moment ago, and died before it could say so.
_FREE_ALL = f"""
UPDATE hosts SET owner = 0, rank = {_BEST_RANK}, not_before = greatest(not_before, {NOW} + delay)
WHERE owner = %(epoch)s
"""


class OwnedHost(NamedTuple):
    name: str
    wait: float  # seconds until it may be asked


class HostChanges:
    """What one transaction does to the hosts. It is applied last, as their rows are contended."""

    def __init__(self) -> None:
        self._counts: defaultdict[int, Counter[str]] = defaultdict(Counter)
        self._names: dict[int, str] = {}
        self._ranks: dict[int, float] = {}
        self._pauses: dict[int, HostPause] = {}

    def register(self, name: str) -> int:
        """Name a host that may have no row yet."""
        host = host_id(name)
        self._names[host] = name
        return host

    def count(self, host: int, state: str, change: int) -> None:
        self._counts[host]["waiting" if state == "delayed" else state] += change

    def offer(self, host: int, rank: float) -> None:
        """Tell the host's owner that an entry of this rank is new, or has changed."""
        self._ranks[host] = min(rank, self._ranks.get(host, inf))

    def pause(self, name: str, pause: HostPause) -> None:
        self._pauses[self.register(name)] = pause

    def apply(self, connection: Connection) -> None:
        rows, now = [], time.monotonic()
        for host in {*self._counts, *self._ranks, *self._pauses}:
            counts = self._counts[host]
            delay, until = self._pauses.get(host, (0.0, -inf))
            name = escape(self._names.get(host, ""))
            queue = host in self._ranks, self._ranks.get(host, inf)
            states = counts["waiting"], counts["deferred"], counts["done"]
            rows.append((host, name, *queue, *states, float(delay), until - now))
        execute_rows(connection, _APPLY, "int8 text bool float8 int8 int8 int8 float8 float8", rows)


def claim(connection: Connection, epoch: int, count: int) -> list[OwnedHost]:
    """Take the best of the free hosts."""
    return _owned(connection, _CLAIM, epoch, count=count)


def take_changed(connection: Connection, epoch: int) -> list[OwnedHost]:
    """The worker's hosts whose queues have changed since it last asked."""
    return _owned(connection, _TAKE_CHANGED, epoch)


def owned(connection: Connection, epoch: int) -> list[OwnedHost]:
    return _owned(connection, _OWNED, epoch)


def free(connection: Connection, epoch: int, waits: Mapping[str, float]) -> None:
    """Free hosts, each to be left alone for some seconds yet."""
    rows = [(host_id(name), float(wait)) for name, wait in waits.items()]
    with connection.transaction():
        execute_rows(connection, _LOCK, "int8", [row[:1] for row in rows])
        execute_rows(connection, _FREE, "int8 float8", rows, epoch=epoch)


def free_all(connection: Connection, epoch: int) -> None:
    """Free all of a worker's hosts, within the transaction that removes it."""
    connection.execute(_LOCK_OWNED, {"epoch": epoch})
    connection.execute(_FREE_ALL, {"epoch": epoch})


def totals(connection: Connection) -> tuple[int, int, int]:
    """How many entries are waiting or leased, deferred, and done."""
    sums = one_row(connection, "SELECT sum(waiting), sum(deferred), sum(done) FROM hosts")
    waiting, deferred, done = (int(total or 0) for total in sums)
    return waiting, deferred, done


def _owned(connection: Connection, query: str, epoch: int, **named: int) -> list[OwnedHost]:
    rows = connection.execute(query, {"epoch": epoch, **named}).fetchall()
    return [OwnedHost(unescape(name), wait) for name, wait in rows]
