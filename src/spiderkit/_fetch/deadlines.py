"""The deadlines of all of a fetcher's requests, on one timer.

They are equally long, so they expire in the order in which they began. `asyncio.timeout` would set
and cancel a timer for each, which costs a tenth of a request.
"""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from time import perf_counter
from typing import Any, Self, cast


class Expired(Exception):
    """Raised by `with Deadline(...)`. A `TimeoutError` could come from other code too."""


class Deadlines:
    """Owns the timer, and expires each deadline that has run out."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._loop = asyncio.get_running_loop()
        self._running: dict[Deadline, float] = {}  # soonest expiry first
        self._timer: asyncio.TimerHandle | None = None

    def add(self, deadline: "Deadline") -> None:
        self._running[deadline] = expires = self._loop.time() + self._seconds
        self._timer = self._timer or self._loop.call_at(expires, self._expire)

    def discard(self, deadline: "Deadline") -> None:
        self._running.pop(deadline, None)

    def close(self) -> None:
        if self._timer is not None and not self._running:
            self._timer.cancel()

    def _expire(self) -> None:
        self._timer = None
        now = self._loop.time()
        for deadline, expires in list(self._running.items()):
            if expires > now:
                self._timer = self._loop.call_at(expires, self._expire)
                return
            del self._running[deadline]
            deadline.expire()


class Deadline:
    """One request's deadline. It cancels the task, and turns that cancellation into `Expired`."""

    def __init__(self, deadlines: Deadlines) -> None:
        self._deadlines = deadlines
        self._task = cast("asyncio.Task[Any]", asyncio.current_task())
        self._cancellations = self._task.cancelling()
        self._expired = False
        self._started = perf_counter()

    @property
    def elapsed(self) -> float:
        return perf_counter() - self._started

    def __enter__(self) -> Self:
        self._deadlines.add(self)
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self._deadlines.discard(self)
        only_ours = self._expired and self._task.uncancel() <= self._cancellations
        if only_ours and isinstance(error, asyncio.CancelledError):
            raise Expired from None

    def expire(self) -> None:
        self._expired = True
        self._task.cancel()

    def renew(self) -> None:
        """Allow the whole time again, from now."""
        self._deadlines.discard(self)
        self._deadlines.add(self)

    @contextmanager
    def suspended(self) -> Iterator[None]:
        """Wait for this machine, which is not the site's time. The deadline then starts afresh."""
        self._deadlines.discard(self)
        try:
            yield
        finally:
            self._started = perf_counter()
            self._deadlines.add(self)
