"""What was asked of one form and what came back. Noting a page twice changes nothing."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from spiderkit.forms._matching import checksum
from spiderkit.forms._results import ResultPage

Values: TypeAlias = Mapping[str, str]
Result: TypeAlias = str | int  # a link, or a line of text where a list has no links

NONSENSE = "zqxjkvwpf"
FIRST_PAGE = ""
MAX_PAGES = 1000
_LINES_OF_A_NOTICE = 3


@dataclass(eq=False)
class Submission:
    """One filling-in of the form.

    Attributes:
        awaited: The pages of its list that were asked for and have not come, by URL.
        arrived: Those that came, or failed.
        fruitful: Those that added to the list, and so may lead on.
        found: What its pages hold, with whatever the site shows around every list.
        familiar: Their links that are also on the form's page, which may feature some records.
        first: Its first page, kept while that may be a "no results" page.
        gained: How many of its results no earlier submission had.
    """

    values: Values
    awaited: set[str] = field(default_factory=lambda: {FIRST_PAGE})
    arrived: set[str] = field(default_factory=set)
    fruitful: set[str] = field(default_factory=set)
    found: set[Result] = field(default_factory=set)
    familiar: set[str] = field(default_factory=set)
    first: ResultPage | None = None
    gained: int = 0


class SubmissionLog:
    """One form's submissions, and what tells their results from the rest of a page."""

    def __init__(self) -> None:
        self.submissions: dict[frozenset[tuple[str, str]], Submission] = {}
        self.waiting: set[Submission] = set()  # for any page of their lists
        self.losses = 0  # submissions that ended without a page to carry links
        self.pages_turn = False  # a page after a first has come
        self.seen: set[Result] = set()
        self._boilerplate: set[Result] = set()
        self._page_lines: frozenset[int] = frozenset()
        self._nothing_found: ResultPage | None = None
        self._on_every_page: frozenset[str] | None = None
        self._distinct_pages: set[int] = set()
        self._has_links = False

    @property
    def unanswered(self) -> int:
        return sum(FIRST_PAGE in each.awaited for each in self.waiting)

    def get(self, values: Values) -> Submission | None:
        return self.submissions.get(frozenset(values.items()))

    def add(self, values: Values) -> Submission:
        if (submission := self.get(values)) is None:
            submission = self.submissions[frozenset(values.items())] = Submission(values)
            self.waiting.add(submission)
        return submission

    def note_form_page(self, listing: ResultPage) -> None:
        self._boilerplate |= listing.links
        self._page_lines = listing.lines

    def note_page(self, submission: Submission, page: str, listing: ResultPage) -> None:
        if page == FIRST_PAGE and not listing.more:
            submission.first = listing
            if NONSENSE in submission.values.values():
                self._nothing_found = listing
                self._boilerplate |= listing.links
        if page == FIRST_PAGE:
            self._distinct_pages.add(checksum(" ".join(sorted(listing.links))))
            before = self._on_every_page
            self._on_every_page = listing.links if before is None else before & listing.links
        found = set[Result](listing.links) - self._boilerplate - self._common()
        self._has_links |= len(found) > _LINES_OF_A_NOTICE
        if not found and not self._has_links:
            lines = listing.lines - self._page_lines
            if self._nothing_found:
                lines -= self._nothing_found.lines
            found = set(lines) if len(lines) > _LINES_OF_A_NOTICE else set()
        is_new = page == FIRST_PAGE or not found <= submission.found
        if is_new and len(submission.fruitful) < MAX_PAGES:
            submission.fruitful.add(page)
        submission.found |= found
        submission.familiar |= listing.links & self._boilerplate
        if not self._looks_empty(submission):
            submission.gained += len(found - self.seen)
            self.seen |= found
        if page in submission.fruitful:
            submission.awaited |= listing.more - submission.arrived
        self.close(submission, page)

    def close(self, submission: Submission, page: str) -> None:
        """Stop waiting for a page."""
        submission.arrived.add(page)
        submission.awaited.discard(page)
        self.pages_turn |= page != FIRST_PAGE
        if submission.awaited:
            self.waiting.add(submission)
        else:
            self.waiting.discard(submission)

    def stop_waiting(self, *submissions: Submission) -> None:
        """Give up on these. A page that comes after all is still noted."""
        for submission in submissions:
            submission.awaited.clear()
            self.waiting.discard(submission)

    def results(self, submission: Submission) -> set[Result]:
        """What a submission found, judged by all that is known by now."""
        if self._looks_empty(submission):
            return set()
        kept = submission.found - self._boilerplate - self._common()
        return {each for each in kept if isinstance(each, str)} if self._has_links else kept

    def size(self, submission: Submission) -> int:
        return len(self.results(submission))

    def length(self, submission: Submission) -> int:
        """How long its list is, with the records that are not counted as results."""
        size = self.size(submission)
        return size and size + len(submission.familiar - (self._on_every_page or frozenset()))

    def found_by(self, submissions: Iterable[Submission]) -> set[Result]:
        return {result for each in submissions for result in self.results(each)}

    def _looks_empty(self, submission: Submission) -> bool:
        page, model = submission.first, self._nothing_found
        if page is None:
            return False
        if model is None or not (notice := model.lines - self._page_lines):
            # A few suggestions may come with the words. A list that only has them in it is long.
            return page.says_empty and len(submission.found) <= 5
        return page.says_empty == model.says_empty and (
            len(page.links) <= len(model.links)
            and (model.says_empty or (notice <= page.lines and len(page.lines) <= len(model.lines)))
        )

    def _common(self) -> frozenset[str]:
        """Links that three different pages all have are not results."""
        known = self._on_every_page if len(self._distinct_pages) >= 3 else None
        return known or frozenset()

    def save(self) -> dict[str, Any]:
        return {
            "submissions": [_save_submission(each) for each in self.submissions.values()],
            "losses": self.losses,
            "pages_turn": self.pages_turn,
            "seen": self.seen,
            "boilerplate": self._boilerplate,
            "page_lines": self._page_lines,
            "nothing_found": _save_page(self._nothing_found),
            "on_every_page": self._on_every_page,
            "distinct_pages": self._distinct_pages,
            "has_links": self._has_links,
        }

    def restore(self, saved: dict[str, Any]) -> None:
        for each in map(_restore_submission, saved["submissions"]):
            self.submissions[frozenset(each.values.items())] = each
        self.waiting = {each for each in self.submissions.values() if each.awaited}
        self.losses = saved["losses"]
        self.pages_turn = saved["pages_turn"]
        self.seen = set(saved["seen"])
        self._boilerplate = set(saved["boilerplate"])
        self._page_lines = frozenset(saved["page_lines"])
        self._nothing_found = _restore_page(saved["nothing_found"])
        if saved["on_every_page"] is not None:
            self._on_every_page = frozenset(saved["on_every_page"])
        self._distinct_pages = set(saved["distinct_pages"])
        self._has_links = saved["has_links"]


_SETS_OF_A_SUBMISSION = ("awaited", "arrived", "fruitful", "found", "familiar")


def _save_submission(each: Submission) -> dict[str, Any]:
    sets = {name: getattr(each, name) for name in _SETS_OF_A_SUBMISSION}
    return {"values": each.values, "first": _save_page(each.first), "gained": each.gained, **sets}


def _restore_submission(saved: dict[str, Any]) -> Submission:
    sets = {name: set(saved[name]) for name in _SETS_OF_A_SUBMISSION}
    first = _restore_page(saved["first"])
    return Submission(saved["values"], first=first, gained=saved["gained"], **sets)


def _save_page(page: ResultPage | None) -> list[Any] | None:
    return None if page is None else [page.links, page.lines, page.more, page.says_empty]


def _restore_page(saved: list[Any] | None) -> ResultPage | None:
    if saved is None:
        return None
    links, lines, more = map(frozenset, saved[:3])
    return ResultPage(links=links, lines=lines, more=more, says_empty=saved[3])
