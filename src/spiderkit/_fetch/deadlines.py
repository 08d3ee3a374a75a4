"""The deadlines of all of a fetcher's requests, on one timer.

They are equally long, so they expire in the order in which they began. `asyncio.timeout` would set
and cancel a timer for each, which costs a tenth of a request.
"""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, cast


class Expired(Exception):
    """Raised by `with deadlines.start()`. A `TimeoutError` could come from other code too."""


class Deadlines:
    """Owns the timer, and cancels each task whose request has run out of time."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._loop = asyncio.get_running_loop()
        self._running: dict[object, tuple[float, asyncio.Task[Any]]] = {}  # soonest expiry first
        self._timer: asyncio.TimerHandle | None = None

    @contextmanager
    def start(self) -> Iterator[None]:
        """Turn this deadline's cancellation of the task into `Expired`. Let any other through."""
        task = cast("asyncio.Task[Any]", asyncio.current_task(self._loop))
        key, cancellations, expires = object(), task.cancelling(), self._loop.time() + self._seconds
        self._running[key] = expires, task
        self._timer = self._timer or self._loop.call_at(expires, self._expire)
        try:
            try:
                yield
            finally:
                expired = not self._running.pop(key, None) and task.uncancel() <= cancellations
        except asyncio.CancelledError:
            if expired:
                raise Expired from None
            raise

    def close(self) -> None:
        if self._timer is not None and not self._running:
            self._timer.cancel()

    def _expire(self) -> None:
        self._timer = None
        now = self._loop.time()
        for key, (expires, task) in list(self._running.items()):
            if expires > now:
                self._timer = self._loop.call_at(expires, self._expire)
                return
            del self._running[key]
            task.cancel()
