"""Replace the frontier: every rule of the protocol, in the plainest code.

Each lease looks at every entry, so it suits a few thousand URLs. Run it with a URL, or with none to
crawl a demo site. `pytest own_frontier.py` checks the contract.
"""

import sys
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from math import inf

from attrs import evolve

import spiderkit
from spiderkit import Changes, Entry, Leases, Pace, Status
from spiderkit.testing import FrontierContract, Site


@dataclass
class Row:
    entry: Entry
    state: str = "waiting"
    due: float = 0.0


@dataclass
class Host:
    pace: Pace = field(default_factory=Pace)
    busy: int = 0
    held_until: float = -inf
    leased_at: float = -inf
    sent_at: float = -inf


class PlainFrontier(spiderkit.Frontier):
    def __init__(self) -> None:
        self.rows: dict[str, Row] = {}  # in the order of adding
        self.hosts: defaultdict[str, Host] = defaultdict(Host)
        self.notes: dict[str, str] = {}

    def ready_at(self, row: Row) -> float:
        host = self.hosts[row.entry.host]
        if row.state != "waiting" or host.busy >= host.pace.slots:
            return inf
        started = host.leased_at if host.busy else host.sent_at
        return max(row.due, host.held_until, started + host.pace.interval)

    async def lease(self, limit: int, now: float) -> Leases:
        entries: list[Entry] = []
        for row in sorted(self.rows.values(), key=lambda row: -row.entry.priority):
            if len(entries) < limit and self.ready_at(row) <= now:
                host = self.hosts[row.entry.host]
                host.busy, host.leased_at, row.state = host.busy + 1, now, "leased"
                entries.append(row.entry)
        next_at = min(map(self.ready_at, self.rows.values()), default=inf)
        return Leases(entries=entries, next_at=None if next_at == inf else next_at)

    async def commit(self, changes: Changes, now: float) -> None:
        rows = self.rows
        for entry in changes.add:
            known = rows.setdefault(entry.key, Row(entry))
            if known.state in ("waiting", "deferred") and entry.link.depth < known.entry.link.depth:
                known.entry = evolve(known.entry, link=entry.link)
        for release in changes.release:
            host = self.hosts[release.host]
            host.busy -= 1
            if release.pace:
                host.pace, host.sent_at = release.pace, host.leased_at
                host.held_until = max(host.held_until, now + release.pace.wait)
        for done in changes.done:
            if (row := rows.get(done.entry.key)) and row.state == "leased":
                last = done.last or row.entry.last
                row.entry = evolve(row.entry, attempts=done.attempts, chain=done.chain, last=last)
                row.state = {None: "done", inf: "deferred"}.get(done.due, "waiting")
                row.due = done.due or 0.0
        for entry in changes.requeue:
            if (known := rows.setdefault(entry.key, Row(entry))).state == "done":
                rows[entry.key] = Row(evolve(entry, last=known.entry.last))
        for key, row in rows.items():
            times = [at for at in (changes.revisit.get(key), changes.refresh) if at is not None]
            stale = times and (not row.entry.last or row.entry.last.at <= max(times))
            if (row.state == "done" and stale) or (row.state == "deferred" and changes.resume):
                row.state, row.due = "waiting", 0.0
            if key in changes.scores:
                row.entry = evolve(row.entry, priority=changes.scores[key])
        self.notes.update(changes.notes)

    async def status(self) -> Status:
        counts = Counter(row.state for row in self.rows.values())
        return Status(**counts, notes=dict(self.notes))


class TestPlainFrontier(FrontierContract):
    def make_frontier(self) -> PlainFrontier:
        return PlainFrontier()


def main(url: str, delay: float) -> None:
    frontier = PlainFrontier()
    spiderkit.crawl(url, frontier=frontier, delay=delay, max_pages=3).run()
    for row in frontier.rows.values():
        print(row.state, row.entry.link.url)


if __name__ == "__main__":
    if len(sys.argv) > 1:
        main(sys.argv[1], delay=1.0)
    else:
        home = "".join(f'<a href="/{name}">{name}</a>' for name in "abc")
        site = Site({"/": home}, default=lambda hit: "<p>A page")
        with site.serve():
            main(site.url("/"), delay=0.0)
