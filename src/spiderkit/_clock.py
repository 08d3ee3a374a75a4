"""The crawl's only source of time, so that tests can replace it."""

import time
from abc import abstractmethod
from typing import Protocol, runtime_checkable


@runtime_checkable
class Clock(Protocol):
    """Tells the time. `spiderkit.testing.VirtualClock` is one that skips the waiting."""

    @abstractmethod
    def now(self) -> float:
        """The time in Unix seconds."""

    @abstractmethod
    def idle_until(self, moment: float, /) -> float:
        """Hear that nothing is to be done before `moment`. Return the real seconds to wait."""


class SystemClock:
    def now(self) -> float:
        return time.time()

    def idle_until(self, moment: float, /) -> float:
        return moment - time.time()
