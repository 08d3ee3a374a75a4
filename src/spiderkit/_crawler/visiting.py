"""One lease: ask politeness, fetch, and end in a page or put the entry back for later."""

import math
from collections.abc import Callable
from typing import NamedTuple

from attrs import evolve

from spiderkit._crawler.admission import Admission
from spiderkit._crawler.bounds import Bounds
from spiderkit._crawler.history import validators
from spiderkit._crawler.ledger import Ledger
from spiderkit._crawler.parts import Parts
from spiderkit._crawler.reading import read_page
from spiderkit._crawler.sending import Sender
from spiderkit._crawler.stats import Tally
from spiderkit._crawler.subrequests import PageSubrequests, Subrequests
from spiderkit._records import Done, Entry, Failure, Pace, Page, Request, Response, Verdict

_NOT_GIVEN_AGAIN = "the seed's {} are never stored, and this run was not given the seed again"
_NO_CREDENTIALS = Verdict(
    refuse=Failure(kind="credentials", message=_NOT_GIVEN_AGAIN.format("credentials")),
    temporary=True,
)


class Result(NamedTuple):
    page: Page
    done: Done  # committed once the caller has finished with the page


def _no_body(head: Response) -> bool:
    return False


class Visitor:
    def __init__(
        self,
        parts: Parts,
        bounds: Bounds,
        admission: Admission,
        ledger: Ledger,
        tally: Tally,
        wake: Callable[[], None],
    ) -> None:
        self._parts = parts
        self._bounds = bounds
        self._admission = admission
        self._ledger = ledger
        self._tally = tally
        self._wake = wake
        self._sender = Sender(parts, bounds, admission.secrets, tally)
        self._subrequests = Subrequests(parts, bounds, self._sender)

    async def visit(self, entry: Entry) -> Result | None:
        """None means that the lease has ended without a page."""
        parts, link = self._parts, entry.link
        # An earlier run may have queued this under a wider scope. A later one may want it again.
        reason = self._bounds.refusal(link)
        if reason or not self._bounds.begin_visit(entry):
            self._tally.skipped[reason or "max_pages_per_host"] += 1
            self._ledger.put_back(entry, math.inf)
            return None

        external = self._bounds.scope.external == "check" and bool(self._bounds.outside(link))
        request = self._request(entry)
        if self._admission.secrets.missing(entry) == "body":
            verdict = _NO_CREDENTIALS
        else:
            verdict = await parts.politeness.check(request, parts.clock.now())
        if verdict.sitemaps and not external:
            self._admission.add_sitemaps(verdict.sitemaps, link.url)
        if verdict.refuse:
            return await self._refuse(entry, request, verdict, external)
        if verdict.first or verdict.wait:
            await self._postpone(entry, verdict)
            return None

        stored = (
            await parts.store.get(entry.key) if parts.store is not None and entry.last else None
        )
        response = await self._fetch(entry, request, stored, external)
        delay = parts.retry.delay(response, entry.attempts + 1)
        if delay is not None:
            self._tally.retries += 1
            due = parts.clock.now() + delay
            self._ledger.put_back(evolve(entry, attempts=entry.attempts + 1), due)
            return None
        page = await read_page(parts, entry, response, stored, external=external)
        return Result(page, Done(entry=entry, last=page.visit))

    def _wants_body(self, head: Response) -> bool:
        # A redirect or 304 has no body worth the name, so the caller is not asked about it.
        wants_body = self._parts.wants_body
        return 300 <= (head.status or 0) < 400 or wants_body is None or wants_body(head)

    def _request(self, entry: Entry) -> Request:
        """The request as it may be shown and stored."""
        link = entry.link
        if link.request is None:
            return Request(link.url, headers=self._sender.headers)
        return self._sender.named(evolve(link.request, url=link.url))

    async def _refuse(
        self, entry: Entry, request: Request, verdict: Verdict, external: bool
    ) -> Result:
        self._ledger.release(entry)
        response = Response(request=request, error=verdict.refuse)
        page = await read_page(self._parts, entry, response, None, external=external)
        # With a revisit policy there may be no next run, so when to try again is its decision.
        if verdict.temporary and self._parts.revisit is None:
            return Result(page, Done(entry=entry, due=math.inf, chain=entry.chain))
        return Result(page, Done(entry=entry, last=page.visit))

    async def _postpone(self, entry: Entry, verdict: Verdict) -> None:
        if verdict.first:
            first = self._sender.named(verdict.first)
            _, pace = await self._sender.send(first, entry.host, self._parts.fetcher)
        else:
            pace = Pace(wait=verdict.wait)
        self._ledger.release(entry, pace)
        self._ledger.put_back(entry)

    async def _fetch(
        self, entry: Entry, request: Request, stored: Page | None, external: bool
    ) -> Response:
        if stored is not None and request.method == "GET":
            request = evolve(request, headers=request.headers.updated(validators(stored)))
        subfetch = PageSubrequests(self._subrequests, entry.host)
        response, pace = await self._sender.send(
            request,
            entry.host,
            self._parts.fetcher,
            entry,
            _no_body if external else self._parts.wants_body and self._wants_body,
            subfetch,
        )
        self._ledger.release(entry, subfetch.pace_after(pace))
        self._wake()  # the host is free now, however long parsing takes
        if self._admission.secrets.missing(entry):
            return evolve(
                response, warnings=(*response.warnings, _NOT_GIVEN_AGAIN.format("headers"))
            )
        return response
