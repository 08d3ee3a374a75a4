"""Tells an origin that is down from one that has a few bad URLs."""

from attrs import Factory, define

from spiderkit._politeness.pacing import NO_ANSWER
from spiderkit._politeness.robots_request import Backoff, Lifetime, RobotsRequest
from spiderkit._records import Failure, Request, Response

_UNANSWERED_BEFORE_PROBE = 5
_OVERLOADED = frozenset({429, 502, 503, 504})
# A front end can serve robots.txt while every page behind it fails.
_MAX_FAILED_URLS = 20
_MAX_FAILING_SECONDS = 120.0


def has_failed(response: Response) -> bool:
    """Whether a response is what a dead or overloaded server gives."""
    if response.status is None:
        return response.error is not None and response.error.kind in NO_ANSWER
    return response.status in _OVERLOADED


@define
class Outage:
    """Counts consecutive failures at one origin. Any good response ends the outage.

    The fault may lie with those URLs alone, so a probe decides whether the origin is down.
    """

    _origin: str
    _since: float
    _urls: set[int] = Factory(set)
    _unanswered: int = 0
    _backoff: Backoff = Factory(Backoff)
    _down: Failure | None = None
    _pause: Lifetime = Factory(Lifetime)

    def refusal(self, now: float) -> Failure | None:
        """Why the origin is not to be asked now, if it is down."""
        if self._pause.is_over(now):
            self._down = None
        return self._down

    def probe(self) -> Request | None:
        """The request that tests the origin before another URL is tried, if one is due."""
        if self._unanswered < _UNANSWERED_BEFORE_PROBE:
            return None
        return Request(
            f"{self._origin}/robots.txt", data=RobotsRequest(self._origin, is_probe=True)
        )

    def record_failure(self, response: Response, now: float) -> None:
        """Count a page that failed."""
        self._unanswered += response.status is None
        if len(self._urls) < _MAX_FAILED_URLS:
            self._urls.add(hash(response.url))
        elif now - self._since >= _MAX_FAILING_SECONDS and self._down is None:
            self._give_up(response)

    def record_probe(self, response: Response) -> float | None:
        """Record a probe's response. Return the seconds until another, if one is needed."""
        if response.status is not None or response.error is None:
            self._unanswered = 0
        elif (wait := self._backoff.retry_in(response.error)) is not None:
            return wait
        else:
            self._give_up(response)
        return None

    def _give_up(self, response: Response) -> None:
        cause = response.error or f"status {response.status}"
        self._down = Failure(kind="host_down", message=f"{self._origin} keeps failing ({cause})")
        self._pause = self._backoff.next_pause()
