"""A clock under which years of crawling take seconds."""


class VirtualClock:
    """Stands still while the crawl works, and jumps ahead whenever it would have to wait.

    Args:
        start: The first reading, in Unix seconds. The default is the start of 2026.
    """

    def __init__(self, start: float = 1_767_225_600.0) -> None:
        self._now = float(start)

    def now(self) -> float:
        """The time in Unix seconds."""
        return self._now

    def advance(self, seconds: float) -> None:
        """Let time pass, as between two nightly runs."""
        self._now += seconds

    def idle_until(self, moment: float, /) -> float:
        """Jump to `moment`, leaving no real time to wait."""
        self._now = max(self._now, moment)
        return 0.0
