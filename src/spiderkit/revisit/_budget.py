"""The scheduler behind every policy that has a budget.

- A page is due one interval after its last visit, and the intervals together spend the budget.
  No visits are counted: due times follow from the pages alone, so a restarted crawl carries on and
  workers that see the same pages share one budget.
- Intervals are worked out for each kind of page, not each page. That is done again, a slice at a
  time, whenever a quarter of the pages have been observed, or spending has drifted from the plan.
"""

import math
import zlib
from abc import abstractmethod
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from attrs import Factory, define

from spiderkit._errors import UsageError
from spiderkit._options import check_seconds
from spiderkit._protocols import RevisitPolicy
from spiderkit._records import Page, Plan, Visit
from spiderkit._urls import host_of
from spiderkit.revisit._pages import is_dead, is_refused, visit_of
from spiderkit.revisit._rates import DAY, Population, estimate, likelihood, vague_prior
from spiderkit.revisit._sharing import Frequencies, Kind, spending
from spiderkit.revisit._timetable import SLICE, Timetable, advance

LONGEST_INTERVAL = 8  # the default `max_interval`, in mean intervals
_REPLAN_AFTER = 0.25  # of the pages
_DRIFT = 0.03  # of the budget
FIRST_RETRY = 600.0  # seconds, doubled at each further failure of a page that was never seen
_HORIZON = 0.5  # mean intervals: how far ahead a page's estimated rate must be right
_DORMANT = Kind(1.0, 0.0)


@define(eq=False)
class _Host:
    rates: Population = Factory(Population)
    pages: int = 0
    spending: float = 0.0  # visits a day
    capacity: float = math.inf
    frequencies: Frequencies | None = None  # its own, if its capacity holds it back


@define(eq=False)
class Row:
    """All that is kept of a page."""

    key: str
    url: str
    host: _Host
    visited_at: float
    first_seen_at: float
    chances: Sequence[float] | None
    last_interval: float  # in days
    weight: float
    dormant: bool
    since: float  # the last visit, or when the page was last named
    phase: float  # the part of an interval to wait from then
    retry: float  # the most seconds to wait
    kind: Kind = _DORMANT
    frequency: float = 0.0


def check_positive(name: str, value: object) -> None:
    if isinstance(value, bool) or not isinstance(value, int | float) or not 1e-9 < value < 1e18:
        raise UsageError(f"{name} must be a number above zero, not {value!r}")


def _rounded(value: float, steps: int) -> float:
    """The nearest of `steps` values in each factor of two."""
    return 2.0 ** (round(math.log2(value) * steps) / steps) if value > 0 else 0.0


def _phase(key: str, visit: Visit) -> float:
    """Pages found together would all fall due together, so first revisits are spread out."""
    if visit.revisits or visit.at != visit.seen_at or visit.first_seen_at not in (None, visit.at):
        return 1.0
    # The odd multiplier scatters the checksums of similar keys.
    return (zlib.crc32(key.encode("utf-8", "replace")) * 2654435761 % 2**32 + 1) / 2**32


def _retry(visit: Visit, known: Row | None) -> float:
    """A page that has only failed so far has no copy at all, so it is tried again soon."""
    if visit.seen_at is not None:
        return math.inf
    if known is None:
        return FIRST_RETRY
    return known.retry if known.visited_at == visit.at else 2 * known.retry


class BudgetPolicy(RevisitPolicy):
    """A subclass says how a budget is shared among kinds of pages."""

    _rate_steps = 4  # kinds for each doubling of the change rate; 0 if rates do not matter

    def __init__(self, fetches_per_day: float, *, max_interval: float | None = None) -> None:
        check_positive("fetches_per_day", fetches_per_day)
        check_seconds("max_interval", max_interval, optional=True)
        if max_interval is not None:
            check_positive("max_interval", max_interval)
        self._fetches_per_day = fetches_per_day
        self._max_interval = max_interval
        self._rows: dict[str, Row] = {}
        self._hosts: dict[str, _Host] = {}
        self._rates = Population()
        self._timetable = Timetable()
        self._unplanned: dict[str, Row] = {}
        self._horizon = math.inf
        self._prior = vague_prior(fetches_per_day)
        self._frequencies: Frequencies | None = None
        self._replanning: Iterator[None] | None = None
        self._replanned_at = -math.inf
        self._news = 0  # pages observed or forgotten since then
        self._planned = self._spending = 0.0  # visits a day, then and now

    @abstractmethod
    def _share(self, pages: Mapping[Kind, int], budget: float, floor: float) -> Frequencies:
        """Divide `budget` visits a day among pages, giving each at least `floor`."""

    def _budget(self, rows: Sequence[Row], now: float) -> float:
        return self._fetches_per_day

    def _weigh(self, page: Page) -> float:
        return 1.0

    def _current_weight(self, row: Row) -> float:
        return row.weight

    def observe(self, page: Page, /) -> None:
        """Learn from a page's history."""
        visit = visit_of(page)
        known = self._rows.get(page.key)
        if known is not None and known.visited_at > visit.at:
            return
        dormant = page.external or is_dead(visit) or is_refused(page)
        row = Row(
            key=page.key,
            url=page.url,
            host=self._host(host_of(page.url)),
            visited_at=visit.at,
            first_seen_at=visit.first_seen_at or 0.0,
            chances=likelihood(page) if self._rate_steps and not dormant else None,
            last_interval=visit.observations[-1].interval / DAY if visit.observations else math.inf,
            # What failed or vanished has no content to weigh.
            weight=known.weight if known is not None and not page.ok else self._weigh(page),
            dormant=dormant,
            since=visit.at,
            phase=_phase(page.key, visit),
            retry=math.inf if dormant else _retry(visit, known),
        )
        if known is not None:
            self._count(known, -1)
        self._count(row, +1)
        self._rows[page.key] = self._unplanned[page.key] = row
        self._timetable.remove(page.key)
        self._news += 1

    def forget(self, key: str, /) -> None:
        """Stop revisiting a page."""
        row = self._rows.pop(key, None)
        if row is not None:
            self._count(row, -1)
            self._unplanned.pop(key, None)
            self._timetable.remove(key)
            self._news += 1

    def paced(self, host: str, seconds: float, /) -> None:
        """Hear the least time between requests to a host, so as to plan no more than it allows."""
        record = self._host(host)
        capacity = _rounded(DAY / seconds, 16) if seconds > 0 else math.inf
        if capacity != record.capacity and (record.frequencies or record.spending > capacity):
            self._news += record.pages
        record.capacity = capacity

    def plan(self, now: float, /) -> Plan:
        """Name the pages that are due."""
        for _ in range(min(len(self._unplanned), SLICE) if self._frequencies else 0):
            _, row = self._unplanned.popitem()
            self._classify(row, row.host.rates.prior(self._prior))
            self._schedule(row)
        if self._replanning is None and self._is_outdated(now):
            self._replanning = self._replan(now)
        self._replanning = advance(self._replanning)

        revisit = {}
        for key in self._timetable.take(now):
            row = self._rows[key]
            revisit[key] = row.visited_at
            # It is named again later if the visit is never seen.
            row.since, row.phase = now, 1.0
            self._schedule(row)
        unfinished = self._replanning or self._unplanned
        return Plan(revisit=revisit, next_at=now if unfinished else self._timetable.next_at())

    def _host(self, name: str) -> _Host:
        return self._hosts.get(name) or self._hosts.setdefault(name, _Host())

    def _count(self, row: Row, sign: int) -> None:
        self._spending += sign * row.frequency
        row.host.spending += sign * row.frequency
        row.host.pages += sign
        row.host.rates.count(row.chances, sign)
        self._rates.count(row.chances, sign)

    def _is_outdated(self, now: float) -> bool:
        if not self._rows or not self._news:
            return False
        if abs(self._spending - self._planned) > _DRIFT * self._planned:
            return True
        return self._news >= _REPLAN_AFTER * len(self._rows) or now > self._replanned_at + 7 * DAY

    def _classify(self, row: Row, prior: Sequence[float]) -> None:
        if not row.dormant:
            steps = self._rate_steps
            days = min(self._horizon, row.last_interval)
            rate = _rounded(estimate(row.chances, prior, days), steps) if steps else 1.0
            row.kind = Kind(rate, _rounded(self._current_weight(row), 2))

    def _schedule(self, row: Row) -> None:
        frequencies = row.host.frequencies or self._frequencies
        assert frequencies is not None
        frequency = frequencies(row.kind)
        self._spending += frequency - row.frequency
        row.host.spending += frequency - row.frequency
        row.frequency = frequency
        wait = min(row.phase * DAY / frequency, row.retry)
        self._timetable.set(row.key, row.since + max(wait, 0.001))

    def _replan(self, now: float) -> Iterator[None]:
        self._news, self._replanned_at = 0, now
        rows = list(self._rows.values())
        budget = self._budget(rows, now)
        mean = budget / len(rows)
        self._horizon = _HORIZON / mean
        self._prior = self._rates.prior(vague_prior(mean))

        priors: dict[_Host, Sequence[float]] = {}
        kinds: dict[_Host, Counter[Kind]] = {}
        total: Counter[Kind] = Counter()
        for row in rows:
            if row.host not in priors:
                priors[row.host], kinds[row.host] = row.host.rates.prior(self._prior), Counter()
            self._classify(row, priors[row.host])
            kinds[row.host][row.kind] += 1
            total[row.kind] += 1
            yield

        floor = DAY / self._max_interval if self._max_interval else mean / LONGEST_INTERVAL
        yield from self._share_within_capacity(kinds, total, budget, floor)
        for row in rows:
            if self._rows.get(row.key) is row:
                self._unplanned.pop(row.key, None)
                self._schedule(row)
            yield
        self._planned = self._spending

    def _share_within_capacity(
        self, kinds: Mapping[_Host, Counter[Kind]], free: Counter[Kind], budget: float, floor: float
    ) -> Iterator[None]:
        """A host that cannot take its share gets what it can take, and the others get the rest."""
        held_back: dict[_Host, Frequencies] = {}
        while True:
            frequencies = self._share(free, budget, floor)
            settled = len(held_back)
            for host, pages in kinds.items():
                if host not in held_back and spending(frequencies, pages) > host.capacity * 1.001:
                    held_back[host] = self._share(pages, host.capacity, floor)
                    free -= pages
                    budget -= host.capacity
                    yield from [None] * (20 * len(pages))  # as many steps as that cost
                yield
            if len(held_back) == settled:
                break
        self._frequencies = frequencies
        for host in kinds:
            host.frequencies = held_back.get(host)
