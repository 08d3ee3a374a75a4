"""When each page is due, and long jobs done a slice at a time."""

import heapq
from collections.abc import Iterator
from itertools import islice

SLICE = 1000  # steps, of about ten microseconds each


class Timetable:
    """Owns the time at which each key is due. Its heap may hold outdated entries."""

    def __init__(self) -> None:
        self._due: dict[str, float] = {}
        self._heap: list[tuple[float, str]] = []

    def set(self, key: str, due: float) -> None:
        """Put off or bring forward. Putting off leaves the entry, to be moved when it comes up."""
        known = self._due.get(key)
        self._due[key] = due
        if known is None or due < known:
            heapq.heappush(self._heap, (due, key))
            if len(self._heap) > 3 * len(self._due) + 100:
                self._heap = [(due, key) for key, due in self._due.items()]
                heapq.heapify(self._heap)

    def get(self, key: str) -> float | None:
        return self._due.get(key)

    def remove(self, key: str) -> None:
        self._due.pop(key, None)

    def next_at(self) -> float | None:
        """The earliest due time."""
        while self._heap:
            entered, key = self._heap[0]
            due = self._due.get(key)
            if due is None:
                heapq.heappop(self._heap)
            elif due == entered:
                return due
            else:
                heapq.heapreplace(self._heap, (due, key))
        return None

    def take(self, now: float) -> list[str]:
        """Remove and return the keys that are due, earliest first, up to a slice of them."""
        keys: list[str] = []
        while len(keys) < SLICE and (due := self.next_at()) is not None and due <= now:
            keys.append(heapq.heappop(self._heap)[1])
            del self._due[keys[-1]]
        return keys


def advance(job: Iterator[None] | None) -> Iterator[None] | None:
    """Do a slice of a job that yields after each step. Return it, or None once it is done."""
    if job is None or sum(1 for _ in islice(job, SLICE)) < SLICE:
        return None
    return job
