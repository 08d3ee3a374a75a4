"""Tells an origin that is down from one that has a few bad URLs."""

from spiderkit._politeness.errands import Backoff, Errand, Lifetime
from spiderkit._politeness.pacing import NO_ANSWER
from spiderkit._records import Failure, Request, Response

_SILENCES_BEFORE_PROBE = 5
_OVERLOADED = frozenset({429, 502, 503, 504})
# A front end can serve robots.txt while every page behind it fails.
_HOPELESS_URLS = 20
_HOPELESS_SECONDS = 120.0


def has_failed(response: Response) -> bool:
    """Whether a response is what a dead or overloaded server gives."""
    if response.status is None:
        return response.error is not None and response.error.kind in NO_ANSWER
    return response.status in _OVERLOADED


class Outage:
    """An unbroken run of failures at one origin. Any good response ends it.

    The fault may lie with those URLs alone, so a probe decides whether the origin is down.
    """

    __slots__ = ("_backoff", "_down", "_origin", "_rest", "_silences", "_since", "_urls")

    def __init__(self, origin: str, now: float) -> None:
        self._origin = origin
        self._since = now
        self._urls: set[int] = set()
        self._silences = 0
        self._backoff = Backoff()
        self._down: Failure | None = None
        self._rest = Lifetime()

    def refusal(self, now: float) -> Failure | None:
        """Why the origin is not to be asked now, if it is down."""
        if self._rest.is_over(now):
            self._down = None
        return self._down

    def probe(self) -> Request | None:
        """The errand to run before another URL is risked, if one is due."""
        if self._silences < _SILENCES_BEFORE_PROBE:
            return None
        return Request(f"{self._origin}/robots.txt", data=Errand(self._origin, is_probe=True))

    def add(self, response: Response, now: float) -> None:
        """Count a page that failed."""
        self._silences += response.status is None
        if len(self._urls) < _HOPELESS_URLS:
            self._urls.add(hash(response.url))
        elif now - self._since >= _HOPELESS_SECONDS and self._down is None:
            self._give_up(response)

    def learn(self, response: Response) -> float | None:
        """Take in a probe's response. Return the seconds until another, if one is needed."""
        if response.status is not None or response.error is None:
            self._silences = 0
        elif (wait := self._backoff.retry_in(response.error)) is not None:
            return wait
        else:
            self._give_up(response)
        return None

    def _give_up(self, response: Response) -> None:
        cause = response.error or f"status {response.status}"
        self._down = Failure(kind="host_down", message=f"{self._origin} keeps failing ({cause})")
        self._rest = self._backoff.rest()
