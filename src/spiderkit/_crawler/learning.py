"""Shows each page to the parts that learn from it, and queues what it leads to."""

import asyncio
from collections.abc import Callable, Mapping
from contextlib import suppress

from attrs import evolve

from spiderkit._crawler.admission import Admission, checked_score
from spiderkit._crawler.ledger import Ledger
from spiderkit._crawler.parts import Parts
from spiderkit._dedupe import DuplicateIndex
from spiderkit._records import Entry, Page

_Observe = Callable[[Page], Mapping[str, float] | None]


class Learning:
    def __init__(self, parts: Parts, admission: Admission, ledger: Ledger) -> None:
        self._parts = parts
        self._admission = admission
        self._ledger = ledger
        self._rescore: _Observe | None = getattr(parts.prioritizer, "observe", None)
        self._observers: list[_Observe] = [
            observe
            for part in (parts.parser, parts.revisit)
            if (observe := getattr(part, "observe", None))
        ]
        near = parts.duplicates == "near"
        self._duplicates = DuplicateIndex(near=near) if parts.duplicates else None

    @property
    def needs_stored_pages(self) -> bool:
        return bool(self._rescore or self._observers) or self._duplicates is not None

    async def from_new(self, page: Page, entry: Entry) -> Page | None:
        """Returns the page to hand on: None if it only redirects to itself."""
        if page.redirect_to is not None:
            hop = page.links[0]
            # The observers see a redirect before its target is scored, like any other link.
            if self._parts.url_key(hop.url) != page.key:
                self._observe(page)
            # As in a browser, a fault in a redirect's body does not matter.
            if page.document.error is None and self._admission.add_redirect(entry, hop):
                return None
            return page
        if self._duplicates is not None and (original := self._original_of(page)):
            page = evolve(page, duplicate_of=original)
        self._observe(page)
        await self._follow(page)
        return page

    async def from_stored(self, page: Page) -> None:
        """Catch up with a page of an earlier run or another worker."""
        self._original_of(page)
        self._observe(page)
        # The frontier has its links already, except those that the policy held back.
        if self._admission.policy_admits:
            await self._follow(page)

    def _observe(self, page: Page) -> None:
        if self._rescore and (scores := self._rescore(page)):
            for target, score in scores.items():
                url, space, request = target.partition(" ")  # as `Links.targets` names a POST
                with suppress(ValueError):  # not a URL, so not one that the frontier knows
                    url = self._parts.url_key(url)
                self._ledger.scores[url + space + request] = checked_score(score, target)
        for observe in self._observers:
            observe(page)

    async def _follow(self, page: Page) -> None:
        # An error page's links are the site's navigation at best, and a trap at worst.
        if not page.external and (page.status or 0) < 400:
            for _ in self._admission.add_links_of(page):
                await asyncio.sleep(0)

    def _original_of(self, page: Page) -> str | None:
        if self._duplicates is None or not page.ok or page.external or page.response.declined:
            return None
        text = page.text if self._parts.duplicates == "near" else ""
        return self._duplicates.original_of(page.url, text, page.body)
