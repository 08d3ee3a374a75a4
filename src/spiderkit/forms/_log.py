"""What was asked of one form and what came back. Noting a page twice changes nothing."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import TypeAlias

from spiderkit.forms._results import Listing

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
    first: Listing | None = None
    gained: int = 0


class Log:
    def __init__(self) -> None:
        self.submissions: dict[frozenset[tuple[str, str]], Submission] = {}
        self.unanswered: set[Submission] = set()
        self.paginating: set[Submission] = set()
        self.losses = 0  # submissions that ended without a page to carry links
        self.pages_turn = False  # a page after a first has come
        self.seen: set[Result] = set()
        self._surroundings: set[Result] = set()
        self._page_lines: frozenset[int] = frozenset()
        self._nothing_found: Listing | None = None
        self._on_every_page: frozenset[str] | None = None
        self._distinct_pages: set[int] = set()
        self._has_links = False

    def get(self, values: Values) -> Submission | None:
        return self.submissions.get(frozenset(values.items()))

    def add(self, values: Values) -> Submission:
        if (submission := self.get(values)) is None:
            submission = self.submissions[frozenset(values.items())] = Submission(values)
            self.unanswered.add(submission)
        return submission

    def note_form_page(self, listing: Listing) -> None:
        self._surroundings |= listing.links
        self._page_lines = listing.lines

    def note_page(self, submission: Submission, page: str, listing: Listing) -> None:
        if page == FIRST_PAGE and not listing.more:
            submission.first = listing
            if NONSENSE in submission.values.values():
                self._nothing_found = listing
                self._surroundings |= listing.links
        if page == FIRST_PAGE:
            self._note_common(listing.links)
        found = set[Result](listing.links) - self._surroundings - self._common()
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
        submission.familiar |= listing.links & self._surroundings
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
        if page == FIRST_PAGE:
            self.unanswered.discard(submission)
        else:
            self.pages_turn = True
        if submission.awaited - {FIRST_PAGE}:
            self.paginating.add(submission)
        else:
            self.paginating.discard(submission)

    def stop_waiting(self, submissions: Iterable[Submission] = ()) -> None:
        """Give up on these, or on all. A page that comes after all is still noted."""
        for submission in submissions or self.unanswered | self.paginating:
            submission.awaited.clear()
            self.unanswered.discard(submission)
            self.paginating.discard(submission)

    def results(self, submission: Submission) -> set[Result]:
        """What a submission found, judged by all that is known by now."""
        if self._looks_empty(submission):
            return set()
        return self._without_surroundings(submission.found)

    def size(self, submission: Submission) -> int:
        return len(self.results(submission))

    def length(self, submission: Submission) -> int:
        """How long its list is, with the records that are not counted as results."""
        size = self.size(submission)
        return size and size + len(submission.familiar - (self._on_every_page or frozenset()))

    def counts(self, submissions: Iterable[Submission] | None = None) -> Counter[Result]:
        """How many submissions found each result."""
        counts: Counter[Result] = Counter()
        for submission in self.submissions.values() if submissions is None else submissions:
            counts.update(self.results(submission))
        return counts

    def _without_surroundings(self, found: set[Result]) -> set[Result]:
        kept = found - self._surroundings - self._common()
        return {each for each in kept if isinstance(each, str)} if self._has_links else kept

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

    def _note_common(self, links: frozenset[str]) -> None:
        self._distinct_pages.add(hash(links))
        before = self._on_every_page
        self._on_every_page = links if before is None else before & links

    def _common(self) -> frozenset[str]:
        """Links that three different pages all have are not results."""
        known = self._on_every_page if len(self._distinct_pages) >= 3 else None
        return known or frozenset()
