"""A page's time limit, which stands still while only politeness holds the page up."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager

_STRETCH = 10  # with all its pauses, a page gets this many times its limit


class Deadline:
    """Moves `timeout`, which must be entered before any request is counted."""

    def __init__(self, seconds: float) -> None:
        self._now = asyncio.get_running_loop().time
        self._due = self._now() + seconds
        self._latest = self._now() + seconds * _STRETCH
        self._paused_at: float | None = None
        self._asked = 0
        self._sent = 0
        self._over = False
        self.timeout = asyncio.timeout_at(self._due)

    @contextmanager
    def asking(self) -> Iterator[None]:
        """A request is with the crawl, which sends it when its host is ready."""
        self._count(asked=1)
        try:
            yield
        finally:
            self._count(asked=-1)

    @contextmanager
    def sending(self) -> Iterator[None]:
        """A request is on the network, so the time is the site's."""
        self._count(sent=1)
        try:
            yield
        finally:
            self._count(sent=-1)

    def expire(self) -> None:
        self._latest = self._now()
        self._count()

    def end(self) -> None:
        """`timeout` has been left."""
        self._over = True

    def _count(self, asked: int = 0, sent: int = 0) -> None:
        if self._over or self.timeout.expired():
            return
        now = self._now()
        if self._paused_at is not None:
            self._due += now - self._paused_at
        self._asked += asked
        self._sent += sent
        paused = self._asked and not self._sent
        self._paused_at = now if paused else None
        self.timeout.reschedule(self._latest if paused else min(self._due, self._latest))
