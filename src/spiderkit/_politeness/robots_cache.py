"""Obtains and keeps the robots.txt of one origin (RFC 9309 2.3, 2.4)."""

from contextlib import suppress

from spiderkit._errors import InvalidURL
from spiderkit._politeness.agents import agent_name
from spiderkit._politeness.errands import Backoff, Errand, Lifetime
from spiderkit._politeness.robots import RobotsFile, read
from spiderkit._politeness.rules import Rules
from spiderkit._records import Failure, Request, Response, Verdict
from spiderkit._urls import normalize_url

GO = Verdict()

_LIFETIME = 24 * 3600.0
_MAX_HOPS = 5
_NO_FILE = RobotsFile()
_DISALLOWED = Failure(kind="robots", message="robots.txt disallows this URL")


class RobotsCache:
    """The robots.txt of one origin, as it applies to the user agent that last asked."""

    __slots__ = (
        "_agent",
        "_backoff",
        "_disallowed",
        "_file",
        "_go",
        "_lifetime",
        "_next",
        "_origin",
        "_rules",
        "_unreachable",
        "delay",
    )

    def __init__(self, origin: str) -> None:
        self._origin = origin
        self._agent = ""
        self._file: RobotsFile | None = None
        self._rules: Rules | None = None
        self._go = self._disallowed = GO
        self._unreachable: Verdict | None = None
        self._lifetime = Lifetime()
        self._next: Request | None = None  # The next hop of a redirect.
        self._backoff: Backoff | None = None
        self.delay = 0.0

    @property
    def size(self) -> int:
        """Roughly the bytes of memory taken by what the site has sent."""
        size = sum(part.size for part in (self._file, self._rules) if part)
        # A redirect can make a URL as long as a header.
        size += len(self._next.url) if self._next else 0
        return size + (len(str(self._unreachable.refuse)) if self._unreachable else 0)

    def ready_for(self, agent: str, now: float) -> bool:
        """Whether `judge` can be called without more ado."""
        return self._rules is not None and agent == self._agent and not self._lifetime.is_over(now)

    def prepare(self, agent: str, now: float) -> Request | None:
        """Get ready to judge for this agent, or return the errand that has to be run first."""
        if agent != self._agent:
            self._agent, self._rules = agent, None
            self._read_delay()
        if self._lifetime.is_over(now):
            return self._next or Request(f"{self._origin}/robots.txt", data=Errand(self._origin))
        if self._file is not None and self._rules is None:
            # Not done on arrival, as the file is the smaller thing to keep while the host waits.
            self._rules = self._file.rules_for(agent_name(agent))
        return None

    def judge(self, target: str) -> Verdict:
        if self._rules is None:
            assert self._unreachable is not None
            return self._unreachable
        return self._go if self._rules.allow(target) else self._disallowed

    def restart(self) -> None:
        """A new run fetches again what the last one gave up on, or left at an unknown age."""
        self._next = self._backoff = None
        if self._file is None or not self._lifetime.has_started:
            self._lifetime = Lifetime()

    def learn(self, response: Response, errand: Errand) -> float | None:
        """Take in an errand's response. Return the seconds until another, if one is needed."""
        self._next = None
        if response.location is not None and errand.hops < _MAX_HOPS:
            with suppress(InvalidURL):
                target = normalize_url(response.location, response.url)
                self._next = Request(target, data=errand._replace(hops=errand.hops + 1))
                return 0.0
        failure = _robots_failure(response)
        if failure is None:
            # A 4xx, and a redirect that leads nowhere, mean that there is no file.
            has_file = 200 <= (response.status or 0) < 300
            cut = response.error is not None
            self._keep(read(response.body, cut=cut) if has_file else _NO_FILE)
            self._lifetime, self._backoff = Lifetime(_LIFETIME), None
        else:
            self._backoff = self._backoff or Backoff()
            if self._file is None and (wait := self._backoff.retry_in(failure)) is not None:
                return wait
            self._unreachable = Verdict(refuse=failure, temporary=True)
            self._lifetime = self._backoff.rest()
        return None

    def _keep(self, file: RobotsFile) -> None:
        sitemaps = {}
        for written in file.sitemaps:
            with suppress(InvalidURL):
                sitemaps[normalize_url(written, self._origin)] = True
        self._file, self._rules, self._unreachable = file, None, None
        self._go = Verdict(sitemaps=tuple(sitemaps)) if sitemaps else GO
        self._disallowed = Verdict(refuse=_DISALLOWED, sitemaps=self._go.sitemaps)
        self._read_delay()

    def _read_delay(self) -> None:
        self.delay = (self._file or _NO_FILE).delay_for(agent_name(self._agent)) or 0.0


def _robots_failure(response: Response) -> Failure | None:
    """Why this response says nothing about what may be crawled."""
    status, error = response.status or 0, response.error
    if status == 429 or status >= 500:
        return Failure(kind="robots_unreachable", message=f"{response.url} gave status {status}")
    if status >= 300:
        return None
    if error is not None:
        if error.kind == "too_large" and status >= 200 and response.body:
            return None
        return Failure(kind=error.kind, message=f"could not fetch {response.url}: {error.message}")
    if status < 200 or response.declined:
        return Failure(kind="robots_unreachable", message=f"{response.url} was not downloaded")
    return None
