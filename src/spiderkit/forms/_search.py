"""The work on one form: which submissions go out next, and what its pages have shown.

Links leave only on a page that is being parsed, and one may never come back: the crawler refuses
or has already seen it, or it ends in an error. So several are kept under way, more as some get
lost, every answer releases at least one, and any page of the site can carry the next ones.
"""

import inspect
from collections.abc import Iterator
from hashlib import blake2b

from attrs import evolve, frozen

from spiderkit import InvalidURL, Link, Page
from spiderkit.forms._inputs import Input, inputs_of, keyword_box
from spiderkit.forms._keywords import Vocabulary, keywords
from spiderkit.forms._log import FIRST_PAGE, NONSENSE, Log, Submission, Values
from spiderkit.forms._model import Form
from spiderkit.forms._results import next_button, read_listing, resolved
from spiderkit.forms._safety import is_keyword_box, search_button
from spiderkit.forms._table import Ranking, ValueTable
from spiderkit.forms._templates import Plan, Templates, ask

HINT = "form"
_UNDER_WAY = 16
_PATIENCE = 10  # deeper pages that may pass while nothing comes from the form


@frozen(kw_only=True)
class FormStats:
    """How the work on one form has gone, over this run and those that it resumes.

    Attributes:
        form: The form.
        submissions: How many submissions were queued. Further pages of a list do not count.
        successful: How many of them found something.
        results: How many different results they found.
        capped: `max_submissions` ended the work, so there may be more to find.
    """

    form: Form
    submissions: int
    successful: int
    results: int
    capped: bool

    @property
    def efficiency(self) -> float:
        """The share of submissions that found something."""
        return self.successful / self.submissions if self.submissions else 0.0


class Search:
    """A resumed crawl may show result pages before the form's own, so `form` can come late."""

    def __init__(self, name: str, table: ValueTable, rank: Ranking, most: int) -> None:
        self.name = name
        self.form: Form | None = None
        self.log = Log()
        self.depth = 1
        self.suspended = False
        self._table = table
        self._rank = rank
        self._most = most
        self._vocabulary: Vocabulary | None = Vocabulary()
        self._inputs: list[Input] = []
        self._table_version = -1
        self._plan: Plan[None] | None = None
        self._capped = False
        self._idle = 0
        # By the page that holds its link; None if that page's links may not be followed.
        self._carriers: dict[Submission, str | None] = {}
        self._destinations: set[str] = set()

    def begin(self, form: Form, page: Page) -> None:
        self.form, self.depth, self.suspended = form, page.depth + 1, False
        self._table_version = -1
        self._destinations.add(form.source)
        self.log.note_form_page(read_listing(page.document, form.source, {}))
        if keyword_box(form) is None:
            self._vocabulary = None
        self._read_words(page)

    def _read_words(self, page: Page) -> None:
        if self._vocabulary is not None and not self._capped:
            self._vocabulary.read(page.text)

    def read_results(self, page: Page) -> list[Link] | None:
        """Note a result page. If its list goes on, returns its links with the way there marked."""
        values, which = _asked(page.link)
        listing = read_listing(page.document, page.url, values)
        button = None if listing.more or not self.form else next_button(page, self.form)
        if button:
            listing = evolve(listing, more=frozenset({_name(button)}))
        submission = self.log.add(values)
        is_news = which not in submission.arrived
        self._idle, self.suspended = 0, False
        self.log.note_page(submission, which, listing)
        self._read_words(page)
        if is_news and self._plan and inspect.getgeneratorstate(self._plan) == inspect.GEN_CLOSED:
            self._plan = None  # it ended without waiting for this page
        if is_news and which == FIRST_PAGE:
            self._feed_back(submission)
        if not listing.more or which not in submission.fruitful:
            return None

        def marked(link: Link, name: str) -> Link:
            # The pages of one list are equally deep, however many there are.
            return evolve(link, depth=page.depth, source=page.url, hints=self._hints(values, name))

        if button:
            return [*page.links, marked(button, _name(button))]
        links = resolved(page.links, page.url)
        return [marked(each, each.url) if each.url in listing.more else each for each in links]

    def observe_answer(self, page: Page) -> None:
        values, which = _asked(page.link)
        submission = self.log.add(values)
        if page.nofollow:
            self.log.stop_waiting([submission])
        if which in submission.arrived:
            return
        target = page.redirect_to
        if page.ok and (page.body or page.text):
            self.read_results(page)
        elif target is not None and target not in self._destinations:
            # One that was reached before, such as /no-results, will not be fetched again.
            self._destinations.add(target)
        else:
            self.log.close(submission, which)
            if which == FIRST_PAGE:
                self.log.losses += 1
                self._feed_back(submission)

    def observe_other(self, page: Page) -> None:
        """A record's own page has more words than its line in a list."""
        if self._vocabulary is not None and page.ok and page.key in self.log.seen:
            self._read_words(page)

    def note_carried(self, link: Link, page: Page) -> None:
        """Count a submission that a page holds as made, and remember it until it is answered."""
        values, which = _asked(link)
        if which == FIRST_PAGE and FIRST_PAGE not in (submission := self.log.add(values)).arrived:
            self._carriers[submission] = None if page.nofollow else _name(page.link)

    def links_for(self, carrier: Link, *, is_answer: bool) -> list[Link]:
        """The submissions to add to the page that `carrier` led to."""
        if self.form is None or self.suspended:
            return []
        # A page that comes again may have met a crash before its links were queued.
        names = (None, _name(carrier))
        self._carriers = {s: by for s, by in self._carriers.items() if FIRST_PAGE not in s.arrived}
        due = [each.values for each, by in self._carriers.items() if by in names]
        if not is_answer and carrier.depth > self.depth:
            self._idle += 1
            if self._idle % _PATIENCE == 0:
                self.log.stop_waiting()
        if is_answer or not due:
            due += self._next(self.form, is_answer and _asked(carrier)[1] == FIRST_PAGE)
        return [self._link(self.form, values) for values in due]

    def _feed_back(self, submission: Submission) -> None:
        found = self.log.size(submission) > 0
        for field in self.form.fields if self.form else ():
            if field.name in submission.values:
                self._table.note(field, submission.values[field.name], found=found)

    def _next(self, form: Form, at_least_one: bool) -> Iterator[Values]:
        if self._capped:
            return
        plan, log = self._current_plan(form), self.log
        while at_least_one or len(log.unanswered) < _UNDER_WAY + 4 * log.losses:
            if (values := next(plan, None)) is None:
                return
            if len(log.submissions) >= self._most:
                self._capped = True
                return
            at_least_one = False
            log.add(values)
            yield values

    def _link(self, form: Form, values: Values) -> Link:
        request = form.request(values, button=search_button(form))
        return Link(
            url=request.url,
            kind="form",
            text=" ".join(values.values()),
            source=form.source,
            depth=self.depth,
            request=None if request.method == "GET" else request,
            hints=self._hints(values, FIRST_PAGE),
        )

    def _hints(self, values: Values, page: str) -> dict[str, object]:
        return {HINT: {"id": self.name, "values": dict(values), "page": page}}

    def _current_plan(self, form: Form) -> Plan[None]:
        """The plan starts again when a select met since has given a field more values."""
        if self._table_version != self._table.version:
            self._table_version = self._table.version
            inputs = inputs_of(form, self._table)
            if [each.values for each in inputs] != [each.values for each in self._inputs]:
                self._inputs, self._plan = inputs, None
        if self._plan is None:
            self._plan = self._make_plan(form)
        return self._plan

    def _make_plan(self, form: Form) -> Plan[None]:
        inputs, box = self._inputs, keyword_box(form)
        if box and any(each.name == box.name and each.given for each in inputs):
            box = None
        needed = {each.name: each.values[0] for each in inputs if each.required}
        typed = [each.field for each in inputs if each.typed] + [box] * (box is not None)
        if text_box := next((each for each in typed if each and each.type != "number"), None):
            yield from ask(self.log, {**needed, text_box.name: NONSENSE})
        if inputs and not (box and "required" in box.attributes and box.name not in needed):
            complete = yield from Templates(inputs, self.log, self._table, self._rank).plan()
            filled = box and any(each.name == box.name for each in inputs)
            if complete or (filled and box and not is_keyword_box(box) and self.log.seen):
                return
        if box and self._vocabulary is not None:
            yield from keywords(box.name, needed, self._vocabulary, self.log)

    def stats(self, form: Form) -> FormStats:
        log = self.log
        return FormStats(
            form=form,
            submissions=len(log.submissions),
            successful=sum(log.size(each) > 0 for each in log.submissions.values()),
            results=len(log.counts()),
            capped=self._capped,
        )


def method_of(form: Form) -> str | None:
    """How the form would really be sent, which its button can change. None if it cannot be."""
    try:
        return form.request(button=search_button(form)).method
    except InvalidURL:
        return None


def _asked(link: Link) -> tuple[Values, str]:
    """The values that a link submits, and which page of their list it leads to."""
    return link.hints[HINT]["values"], link.hints[HINT]["page"]


def _name(link: Link) -> str:
    body = link.request.body if link.request else b""
    return f"{link.url} {blake2b(body, digest_size=8).hexdigest()}"
