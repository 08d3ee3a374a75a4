"""An errand is a request for robots.txt that the crawler sends on behalf of politeness.

What an errand finds starts to age only when it is first used. Otherwise, on a host with a long
delay, it could be stale by the next check, and the host would run errands for ever.
"""

from typing import NamedTuple

from spiderkit._records import Failure

_TRIES = 3
_CANNOT_HEAL = frozenset({"private_address", "tls", "too_large", "decoding"})


class Errand(NamedTuple):
    """The `data` of a request that politeness asked for."""

    origin: str
    is_probe: bool = False
    hops: int = 0


class Lifetime:
    """A span of time that starts when it is first looked at."""

    __slots__ = ("_ends", "_seconds")

    def __init__(self, seconds: float = 0.0) -> None:
        self._seconds = seconds
        self._ends: float | None = None

    @property
    def has_started(self) -> bool:
        return self._ends is not None

    def is_over(self, now: float) -> bool:
        if self._ends is None:
            self._ends = now + self._seconds
        return now >= self._ends or not self._seconds


class Backoff:
    """A few quick tries, then one after a minute, two minutes and so on up to an hour."""

    __slots__ = ("_rest", "_tries")

    def __init__(self) -> None:
        self._tries = 0
        self._rest = 0.0

    def retry_in(self, failure: Failure) -> float | None:
        """Count a failure. Return the seconds until the next quick try, if there is to be one."""
        self._tries += 2 if failure.kind == "timeout" else 1  # It has been waited for already.
        if self._rest or self._tries >= _TRIES or failure.kind in _CANNOT_HEAL:
            return None
        return 0.5 * self._tries

    def rest(self) -> Lifetime:
        """For how long to give up."""
        self._rest = min(2 * self._rest or 60.0, 3600.0)
        return Lifetime(self._rest)
