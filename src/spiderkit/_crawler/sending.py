"""Sends a request with the crawl's name and the trust that its URL has earned."""

from collections.abc import Callable

from attrs import evolve

from spiderkit._crawler.bounds import Bounds
from spiderkit._crawler.parts import Parts
from spiderkit._crawler.secrets import Secrets
from spiderkit._crawler.stats import Tally
from spiderkit._protocols import FetchContext, Fetcher, Subfetch
from spiderkit._records import Entry, Headers, Pace, Request, Response

_REMEMBERED_PACES = 10_000


class Sender:
    def __init__(self, parts: Parts, bounds: Bounds, secrets: Secrets, tally: Tally) -> None:
        self._parts = parts
        self._bounds = bounds
        self._secrets = secrets
        self._tally = tally
        self._tell_policy = getattr(parts.revisit, "paced", None)
        self.headers = Headers({"User-Agent": parts.user_agent})
        self.paces: dict[str, Pace] = {}

    def named(self, request: Request) -> Request:
        return evolve(request, headers=self.headers.updated(request.headers))

    async def send(
        self,
        request: Request,
        host: str,
        fetcher: Fetcher,
        entry: Entry | None = None,
        wants_body: Callable[[Response], bool] | None = None,
        subfetch: Subfetch | None = None,
    ) -> tuple[Response, Pace]:
        """Fetch, and let politeness set the new pace of `host`."""
        context = FetchContext(
            allow_private=self._bounds.allows_private(request.url),
            send_credentials=self._bounds.trusts(request.url),
            wants_body=wants_body,
            subfetch=subfetch,
        )
        self._tally.requests += 1
        sent = self._secrets.restore(request, entry)
        response = await fetcher.fetch(sent, context)
        if sent is not request:
            response = evolve(response, request=request)
        pace = await self._parts.politeness.record(response, self._parts.clock.now())
        if len(self.paces) >= _REMEMBERED_PACES:
            self.paces.clear()
        self.paces[host] = pace
        if self._tell_policy:
            self._tell_policy(host, pace.interval)
        return response, pace
