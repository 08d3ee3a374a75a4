"""The deadlines of all of a fetcher's requests, on one timer.

They are equally long, so they expire in the order in which they began. `asyncio.timeout` would set
and cancel a timer for each, which costs a tenth of a request.
"""

import asyncio
from types import TracebackType
from typing import Any, cast


class Expired(Exception):
    """Raised by `with deadlines.start()`. Unlike `TimeoutError`, it cannot be someone else's."""


class Deadlines:
    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self.loop = asyncio.get_running_loop()
        self.running: dict[Deadline, float] = {}  # the time at which each expires, soonest first
        self._timer: asyncio.TimerHandle | None = None

    def start(self) -> "Deadline":
        deadline = Deadline(self)
        self.running[deadline] = expires = self.loop.time() + self.seconds
        if self._timer is None:
            self._timer = self.loop.call_at(expires, self._ring)
        return deadline

    def close(self) -> None:
        if self._timer is not None and not self.running:
            self._timer.cancel()

    def _ring(self) -> None:
        self._timer = None
        now = self.loop.time()
        for deadline, expires in list(self.running.items()):
            if expires > now:
                self._timer = self.loop.call_at(expires, self._ring)
                return
            del self.running[deadline]
            deadline.task.cancel()


class Deadline:
    """Turns its own cancellation of the task into `Expired`, and lets any other through."""

    __slots__ = ("_cancellations", "_running", "task")

    def __init__(self, deadlines: Deadlines) -> None:
        self.task = cast("asyncio.Task[Any]", asyncio.current_task(deadlines.loop))
        self._cancellations = self.task.cancelling()
        self._running = deadlines.running

    def __enter__(self) -> None:
        pass

    def __exit__(
        self, kind: type[BaseException] | None, error: object, traceback: TracebackType | None
    ) -> None:
        if self._running.pop(self, None) is not None:
            return
        if self.task.uncancel() <= self._cancellations and kind is asyncio.CancelledError:
            raise Expired
