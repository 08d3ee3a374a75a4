"""How fast a collection changes, and how fresh it is likely to be."""

import math
import time
from collections import defaultdict
from collections.abc import Iterable, Mapping

from attrs import define, field, frozen

from spiderkit._options import check_seconds
from spiderkit._records import Page
from spiderkit._records.page import GONE_STATUSES
from spiderkit._urls import host_of
from spiderkit.revisit._pages import visit_of
from spiderkit.revisit._rates import DAY, change_rate


@frozen(kw_only=True)
class Statistics:
    """Figures for some pages. The means are over those that were revisited, and None if none was.

    Attributes:
        pages: How many pages are there: their last answer was 2xx.
        revisited: How many of them have been seen more than once.
        changed: How many of them have been seen to change.
        appeared: How many of them are new.
        vanished: How many other pages were there once, and now give 404 or 410.
        change_rate: The mean changes a day.
        freshness: The expected share of the stored copies that are up to date.
        age: The expected seconds for which a copy has been out of date, a fresh one counting 0.
        hosts: The same figures for each host.
    """

    pages: int = 0
    revisited: int = 0
    changed: int = 0
    appeared: int = 0
    vanished: int = 0
    change_rate: float | None = None
    freshness: float | None = None
    age: float | None = None
    hosts: Mapping[str, "Statistics"] = field(factory=dict, repr=False, hash=False)


@define
class _Tally:
    pages: int = 0
    revisited: int = 0
    changed: int = 0
    appeared: int = 0
    vanished: int = 0
    rates: float = 0.0
    freshness: float = 0.0
    ages: float = 0.0

    def add(self, page: Page, rate: float | None, now: float, since: float | None) -> None:
        visit = visit_of(page)
        changed = visit.changed_at is not None and visit.changed_at >= (since or 0)
        if visit.status in GONE_STATUSES:
            self.vanished += changed
        if not 200 <= (visit.status or 0) < 300:
            return
        self.pages += 1
        self.changed += changed
        if since is None:
            self.appeared += page.change == "new" and visit.seen_at == visit.at
        else:
            self.appeared += (visit.first_seen_at or 0) >= since
        if rate is not None:
            unseen = max(0.0, now - (visit.seen_at or visit.at))
            changes = rate * unseen / DAY
            self.revisited += 1
            self.rates += rate
            self.freshness += math.exp(-changes)
            self.ages += unseen * (1 + math.expm1(-changes) / changes) if changes else 0.0

    def result(self, hosts: Mapping[str, Statistics]) -> Statistics:
        count = self.revisited
        return Statistics(
            pages=self.pages,
            revisited=count,
            changed=self.changed,
            appeared=self.appeared,
            vanished=self.vanished,
            change_rate=self.rates / count if count else None,
            freshness=self.freshness / count if count else None,
            age=self.ages / count if count else None,
            hosts=hosts,
        )


def statistics(
    pages: Iterable[Page], *, now: float | None = None, since: float | None = None
) -> Statistics:
    """Sum up pages in one pass, keeping none of them. External pages are left out.

    Args:
        pages: Each page once, such as `collection.pages()`, or `[page]`.
        now: The Unix time for which freshness and age are wanted. By default the present.
        since: Count only the pages that changed, appeared or vanished from this Unix time on.
            Without it, a page has appeared if its last visit found it new.
    """
    check_seconds("now", now, optional=True)
    check_seconds("since", since, optional=True)
    now = time.time() if now is None else now
    total = _Tally()
    hosts: defaultdict[str, _Tally] = defaultdict(_Tally)
    for page in pages:
        if not page.external:
            rate = change_rate(page)
            total.add(page, rate, now, since)
            hosts[host_of(page.url)].add(page, rate, now, since)
    return total.result({host: hosts[host].result({}) for host in sorted(hosts)})
