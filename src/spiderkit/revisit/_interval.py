"""The easy way to write a revisit policy."""

from abc import abstractmethod
from functools import cached_property

from spiderkit._options import check_seconds
from spiderkit._protocols import RevisitPolicy
from spiderkit._records import Page, Plan
from spiderkit.revisit._timetable import Timetable

_REMINDER = 1.0  # the least wait before naming a page again whose visit has not been seen


class IntervalPolicy(RevisitPolicy):
    """A base for policies that only say how long to leave each page. Override `interval`.

    ```python
    class FrontPageHourly(IntervalPolicy):
        def interval(self, page):
            return 3600 if page.depth == 0 else 7 * 86400
    ```
    """

    @abstractmethod
    def interval(self, page: Page, /) -> float | None:
        """The seconds from this visit to the next, or None for no further visit.

        It is also asked about failures and redirects, and about stored pages when a crawl starts.
        """

    def observe(self, page: Page, /) -> None:
        """Schedule the page's next visit."""
        seconds = self.interval(page)
        check_seconds(f"the interval of {page.url}", seconds, optional=True)
        if seconds is None:
            self.forget(page.key)
        else:
            visited_at = page.visit.at if page.visit else page.fetched_at
            self._visits[page.key] = visited_at, seconds
            self._timetable.set(page.key, visited_at + seconds)

    def plan(self, now: float, /) -> Plan:
        """Name the pages that are due."""
        revisit = {}
        for key in self._timetable.take(now):
            revisit[key], seconds = self._visits[key]
            self._timetable.set(key, now + max(seconds, _REMINDER))
        return Plan(revisit=revisit, next_at=self._timetable.next_at())

    def forget(self, key: str, /) -> None:
        """Stop revisiting a page."""
        self._visits.pop(key, None)
        self._timetable.remove(key)

    # Made on first use, so that a subclass's __init__ need not call this class's.
    @cached_property
    def _timetable(self) -> Timetable:
        return Timetable()

    @cached_property
    def _visits(self) -> dict[str, tuple[float, float]]:
        return {}
