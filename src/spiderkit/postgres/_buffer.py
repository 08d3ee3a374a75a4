"""The hosts that a worker owns and the best few entries of each, with no I/O.

A record is here while it is waiting, delayed or leased. The database knows the rest, and judges
which links are new.
"""

from collections.abc import Container, Iterable
from heapq import heapify, heappush
from math import inf
from typing import NamedTuple

from attrs import define, field

from spiderkit._frontier import Hosts, Queues, Record, Schedule
from spiderkit._records import Changes, Done
from spiderkit.postgres._batch import Ending
from spiderkit.postgres._entries import Held

_BUFFERED = 10_000
_FEWEST_A_HOST, _MOST_A_HOST = 8, 256


@define
class _Claim:
    records: dict[str, Record] = field(factory=dict)
    used: int = 0  # records that have left the queue since it was read
    refill_at: float = inf  # It is read again when this many have.
    leaving: bool = False
    delay: float = 0.0  # the longest interval that the database has been told of


class Refill(NamedTuple):
    """What to read: the best `window` entries of each host in `sizes`, less those `held`."""

    window: int
    sizes: dict[str, int]
    held: list[Held]


class _Paces(Hosts):
    def wait(self, name: str, now: float) -> float:
        """How long the next owner must wait. A request may leave long after its lease."""
        host = self._hosts.get(name)
        return 0.0 if host is None else max(host.held_until - now, host.interval)

    def forget(self, names: Iterable[str]) -> None:
        idle = [name for name in names if name in self._hosts and not self._hosts[name].busy]
        for name in idle:
            self._hosts[name].place = None
        self._sweep()
        for name in idle:
            del self._hosts[name]


class _Queues(Queues):
    def remove(self, record: Record) -> None:
        if record.item is not None:
            record.item = None
            self._live -= 1
            self._stale += 1
            if self._stale > self._live + 64:
                self._sweep()


class Buffer(Schedule):
    """A frontier in memory, for the hosts that a worker owns.

    Attributes:
        claims: Those hosts.
        wanted: Those of them whose queues are to be read again.
        lost: The keys that were leased when their hosts were taken away.
    """

    hosts: _Paces
    queues: _Queues

    def __init__(self) -> None:
        super().__init__(_Queues())
        self.hosts = _Paces()
        self.claims: dict[str, _Claim] = {}
        self.wanted: set[str] = set()
        self.lost: set[str] = set()
        self._endings: list[Ending] = []

    def commit(self, changes: Changes, now: float) -> list[Ending]:
        """Apply what concerns the records that are here. Returns the leases that it ended."""
        records = self.records
        known = [entry for entry in changes.add if entry.key in records]
        here = Changes(add=known, release=changes.release, done=changes.done, scores=changes.scores)
        self.apply(here, now)
        endings, self._endings = self._endings, []
        return endings

    def active(self) -> list[str]:
        """The hosts that it has work for, and means to keep."""
        return [name for name, c in self.claims.items() if c.records and not c.leaving]

    def own(self, name: str, not_before: float | None) -> None:
        """Note that a host is ours, and that its queue has changed."""
        if name not in self.claims:
            self.claims[name] = _Claim()
            if not_before is not None:
                self.hosts.hold(name, not_before)
        if not self.claims[name].leaving:
            self.wanted.add(name)

    def start_refill(self) -> Refill:
        window, sizes, held = self._window(), {}, []
        for name in self.wanted:
            claim = self.claims[name]
            claim.used, sizes[name] = 0, len(claim.records)
            held += [Held(r.order, 0.0 - r.priority, r.depth) for r in claim.records.values()]
        self.wanted.clear()
        return Refill(window, sizes, held)

    def fill(self, refill: Refill, records: Iterable[Record], ended: Container[str]) -> None:
        """Take in what was read. The database does not know yet of the keys in `ended`."""
        sizes = dict(refill.sizes)
        for record in records:
            if known := self.records.get(record.key):
                self._update(known, record)
            elif record.key not in ended:
                sizes[record.host] += 1
                self._load(record)
        for name, size in sizes.items():
            claim = self.claims[name]
            claim.refill_at = refill.window // 2 if size >= refill.window else inf
            if len(claim.records) > 2 * refill.window:
                self._trim(claim, refill.window)
            if claim.used >= claim.refill_at:
                self.wanted.add(name)

    def rank(self, name: str) -> float:
        return (self.queues.best(name) or (inf,))[0]

    def is_quiet(self, name: str) -> bool:
        return all(record.state != "leased" for record in self.claims[name].records.values())

    def start_leaving(self, names: Iterable[str]) -> None:
        """Lend no more of these hosts."""
        for name in names:
            claim = self.claims[name]
            claim.leaving = True
            self.wanted.discard(name)
            for record in list(claim.records.values()):
                if record.state != "leased":
                    self._drop(record)
        self._purge_timers()

    def left(self, names: Iterable[str]) -> None:
        names = set(names)
        for name in names:
            del self.claims[name]
        self._touched -= names
        for name in names:
            self.hosts.offer(name, None, -inf)
        self.hosts.forget(names)

    def lose_all(self) -> None:
        self.start_leaving(self.claims)
        self.left(self.claims)
        self.lost = set(self.records)

    def _window(self) -> int:
        """How many entries to hold of each host."""
        hosts = len(self.wanted.union(self.active()))
        return max(_FEWEST_A_HOST, min(_MOST_A_HOST, _BUFFERED // max(hosts, 1)))

    def _purge_timers(self) -> None:
        self._timers[:] = [item for item in self._timers if item[2].key in self.records]
        heapify(self._timers)

    def _load(self, record: Record) -> None:
        self.records[record.key] = self.claims[record.host].records[record.key] = record
        self.counts[record.state] += 1
        if record.state == "delayed":
            heappush(self._timers, (record.due, record.order, record))
        else:
            self.queues.push(record)
            self._touched.add(record.host)

    def _update(self, known: Record, stored: Record) -> None:
        """Follow what other workers have done to a record."""
        self._add([stored.entry])
        self._rescore({known.key: stored.priority})

    def _trim(self, claim: _Claim, window: int) -> None:
        waiting = [record for record in claim.records.values() if record.state == "waiting"]
        waiting.sort(key=lambda record: (-record.priority, record.order))
        for record in waiting[window:]:
            self._drop(record)

    def _drop(self, record: Record) -> None:
        del self.records[record.key]
        if claim := self.claims.get(record.host):
            claim.records.pop(record.key, None)
        self.counts[record.state] -= 1
        self.queues.remove(record)
        self._touched.add(record.host)

    def _finish(self, record: Record, done: Done, now: float) -> None:
        claim = self.claims.get(record.host)
        if record.key in self.lost:
            self.lost.remove(record.key)
            self._drop(record)
            if claim and not claim.leaving:  # The host has come back, and this entry may have too.
                self.wanted.add(record.host)
            return
        super()._finish(record, done, now)
        self._endings.append(Ending(record.entry, record.state, record.due))
        claim = self.claims[record.host]
        if claim.leaving or record.state in ("done", "deferred"):
            self._drop(record)
        if claim.leaving:
            self._purge_timers()
        elif record.state != "waiting":
            claim.used += 1
            if claim.used >= claim.refill_at or not claim.records:
                self.wanted.add(record.host)
