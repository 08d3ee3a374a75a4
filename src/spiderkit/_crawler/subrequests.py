"""Scope, robots.txt and pacing for what a page loads while a browser renders it.

The page's visit holds a slot of its host, so its subrequests cannot wait in the frontier for
another. They queue here instead, one at a time for each host.
"""

import asyncio

from attrs import define, evolve, field

from spiderkit._crawler.bounds import Bounds
from spiderkit._crawler.parts import Parts
from spiderkit._crawler.sending import Sender
from spiderkit._errors import InvalidURL
from spiderkit._protocols import Fetcher
from spiderkit._records import Failure, Pace, Request, Response
from spiderkit._urls import host_of, normalize_url, split_userinfo

_REMEMBERED_HOSTS = 10_000


@define
class _Queue:
    turn: asyncio.Lock = field(factory=asyncio.Lock)
    ready_at: float = 0.0


class Subrequests:
    def __init__(self, parts: Parts, bounds: Bounds, sender: Sender) -> None:
        self._parts = parts
        self._bounds = bounds
        self._sender = sender
        self._queues: dict[str, _Queue] = {}

    def pause(self, host: str) -> None:
        """Count the page's own request against its host's pace."""
        if pace := self._sender.paces.get(host):
            queue = self._queue(host)
            queue.ready_at = max(queue.ready_at, self._parts.clock.now() + pace.interval)

    def wait_for(self, host: str) -> float:
        return self._queue(host).ready_at - self._parts.clock.now()

    async def fetch(self, request: Request, fetcher: Fetcher, any_host: bool) -> Response:
        try:
            url = split_userinfo(normalize_url(request.url))[0]
        except InvalidURL as error:
            return Response(request=request, error=Failure(kind="invalid_url", message=str(error)))
        request = self._sender.named(evolve(request, url=url))
        if self._bounds.excludes(url) or not (any_host or self._bounds.has_host(url)):
            failure = Failure(kind="scope", message="it is outside the crawl's scope")
            return Response(request=request, error=failure)
        queue = self._queue(host_of(url))
        async with queue.turn:
            return await self._fetch_politely(request, fetcher, queue)

    async def _fetch_politely(self, request: Request, fetcher: Fetcher, queue: _Queue) -> Response:
        clock = self._parts.clock
        while True:
            verdict = await self._parts.politeness.check(request, clock.now())
            if verdict.refuse:
                return Response(request=request, error=verdict.refuse)
            if verdict.first:
                await self._run_errand(verdict.first, host_of(request.url), fetcher, queue)
            elif verdict.wait:
                await self._sleep_until(max(queue.ready_at, clock.now() + verdict.wait))
            else:
                return await self._send(request, host_of(request.url), fetcher, queue)

    async def _run_errand(
        self, errand: Request, host: str, fetcher: Fetcher, queue: _Queue
    ) -> None:
        errand = self._sender.named(errand)
        try:
            await self._send(errand, host, fetcher, queue)
        except asyncio.CancelledError:
            # The crawl goes on, and politeness holds the whole host until it hears of its errand.
            failure = Failure(kind="timeout", message="the page that needed it ran out of time")
            lost = Response(request=errand, error=failure)
            await self._parts.politeness.record(lost, self._parts.clock.now())
            raise

    async def _send(self, request: Request, host: str, fetcher: Fetcher, queue: _Queue) -> Response:
        await self._sleep_until(queue.ready_at)
        try:
            response, pace = await self._sender.send(request, host, fetcher)
        except asyncio.CancelledError:
            self.pause(host)
            raise
        queue.ready_at = self._parts.clock.now() + max(pace.wait, pace.interval)
        return response

    async def _sleep_until(self, when: float) -> None:
        await asyncio.sleep(max(0.0, self._parts.clock.idle_until(when)))

    def _queue(self, host: str) -> _Queue:
        if len(self._queues) >= _REMEMBERED_HOSTS:
            self._queues = {name: q for name, q in self._queues.items() if q.turn.locked()}
        return self._queues.setdefault(host, _Queue())


class PageSubrequests:
    """The `Subfetch` of one page."""

    __slots__ = ("_host", "_subrequests", "_used")

    def __init__(self, subrequests: Subrequests, host: str) -> None:
        self._subrequests = subrequests
        self._host = host
        self._used = False

    async def __call__(
        self, request: Request, fetcher: Fetcher, /, *, any_host: bool = False
    ) -> Response:
        if not self._used:
            self._subrequests.pause(self._host)
            self._used = True
        return await self._subrequests.fetch(request, fetcher, any_host)

    def pace_after(self, pace: Pace) -> Pace:
        """The host's next page also keeps its distance from this page's last subrequest."""
        if not self._used:
            return pace
        return evolve(pace, wait=max(pace.wait, self._subrequests.wait_for(self._host)))
