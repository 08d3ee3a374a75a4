"""The leases that a run holds, and the changes that it has yet to commit to the frontier."""

from spiderkit._protocols import Frontier
from spiderkit._records import Changes, Done, Entry, Pace, Release


class Ledger:
    def __init__(self) -> None:
        self.leased: dict[str, Entry] = {}
        self._holding_slot: set[str] = set()
        self.requeue: list[Entry] = []
        self.revisit: dict[str, float] = {}
        self._unsent: Changes | None = None
        self._clear()

    def _clear(self) -> None:
        self.add: list[Entry] = []
        self.scores: dict[str, float] = {}
        self.notes: dict[str, str] = {}
        self._release: list[Release] = []
        self._done: list[Done] = []

    @property
    def settled(self) -> bool:
        """No lease is out, and the frontier has heard of the end of each."""
        return not (self.leased or self._done)

    def borrow(self, entry: Entry) -> None:
        self.leased[entry.key] = entry
        self._holding_slot.add(entry.key)

    def release(self, entry: Entry, pace: Pace | None = None) -> None:
        if entry.key in self._holding_slot:
            self._holding_slot.remove(entry.key)
            self._release.append(Release(host=entry.host, pace=pace))

    def finish(self, done: Done) -> None:
        self.release(done.entry)
        del self.leased[done.entry.key]
        self._done.append(done)

    def put_back(self, entry: Entry, due: float = 0.0) -> None:
        self.finish(Done(entry=entry, due=due, attempts=entry.attempts, chain=entry.chain))

    async def commit(self, frontier: Frontier, now: float) -> None:
        # A batch that fails was not applied, and is offered again as the run winds down.
        while changes := self._unsent or self._take_changes():
            self._unsent = changes
            await frontier.commit(changes, now)
            self._unsent = None

    def _take_changes(self) -> Changes | None:
        # The frontier would ignore a call to fetch a leased key again, so those wait their turn.
        requeue, revisit = [], {}
        if self.requeue:
            requeue = [entry for entry in self.requeue if entry.key not in self.leased]
            self.requeue = [entry for entry in self.requeue if entry.key in self.leased]
        if self.revisit:
            revisit = {key: at for key, at in self.revisit.items() if key not in self.leased}
            self.revisit = {key: at for key, at in self.revisit.items() if key in self.leased}
        if not any(
            (self._release, self._done, self.add, requeue, revisit, self.scores, self.notes)
        ):
            return None
        changes = Changes(
            add=self.add,
            release=self._release,
            done=self._done,
            requeue=requeue,
            revisit=revisit,
            scores=self.scores,
            notes=self.notes,
        )
        self._clear()
        return changes
