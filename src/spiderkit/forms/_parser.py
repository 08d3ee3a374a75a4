"""`FormParser`: finds search forms, and routes each page to the work on its form."""

import asyncio
import json
import logging
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from hashlib import blake2b
from typing import Any, Self
from weakref import WeakSet

from attrs import evolve

from spiderkit import (
    Document,
    InvalidURL,
    Link,
    Links,
    MimeParser,
    Page,
    Parser,
    Response,
    UsageError,
    normalize_url,
    url_key,
)
from spiderkit.forms._encoding import origin_of
from spiderkit.forms._fields import BUTTON_TYPES
from spiderkit.forms._inputs import choices_of, means_any
from spiderkit.forms._markup import Sketch, sketches
from spiderkit.forms._model import Form, texts
from spiderkit.forms._reading import find_forms
from spiderkit.forms._search import HINT, FormStats, Search, method_of
from spiderkit.forms._table import RANKINGS, Rank, ValueTable

MAX_FORMS = 50
_THREAD_FROM_SIZE = 100_000  # characters, whose tree would hold up other hosts' responses
_REMEMBERED_SKETCHES = 100_000
_NO_BODIES = (
    "FormParser cannot read a form from pages stored with bodies=False, so it makes no further "
    "submissions until a page with the form is downloaded again"
)


class FormParser:
    """A parser that also submits the search forms that it meets, and follows their results.

    Submissions are links of the kind `"form"`, so scope, robots.txt and pacing apply to them. On a
    result page, `page.link.hints["form"]["values"]` holds what was filled in. Give one crawl at a
    time this parser itself, not one that wraps it, so that it is shown failures and stored pages.

    Args:
        values: What to type or choose, by label or field name: `{"city": ["Lyon", "Nantes"]}`.
            Labels match whatever their case, accents and word order.
        parser: The parser to wrap; by default a `MimeParser`.
        post: Also submit search forms that use POST.
        max_submissions: The most submissions of one form, over all the runs of a crawl.
        rank: How the weights of several values make the rank of a submission: their minimum
            (`"fuzzy"`), their mean (`"average"`) or the chance that any is good
            (`"probabilistic"`).
    """

    def __init__(
        self,
        values: Mapping[str, str | int | Sequence[str | int]] | None = None,
        *,
        parser: Parser | None = None,
        post: bool = False,
        max_submissions: int = 1000,
        rank: Rank = "fuzzy",
    ) -> None:
        values = {} if values is None else values
        if not isinstance(values, Mapping) or not all(isinstance(key, str) for key in values):
            raise UsageError('values must map labels to values, as in {"city": ["Lyon", "Nantes"]}')
        if parser is not None and (isinstance(parser, type) or not isinstance(parser, Parser)):
            raise UsageError("parser must be an object with a parse method")
        if not isinstance(post, bool):
            raise UsageError(f"post must be True or False, not {post!r}")
        if type(max_submissions) is not int or max_submissions < 1:
            raise UsageError(
                f"max_submissions must be a whole number of at least 1, not {max_submissions!r}"
            )
        if not isinstance(rank, str) or rank not in RANKINGS:
            raise UsageError(f"rank must be one of {', '.join(map(repr, RANKINGS))}, not {rank!r}")
        self._given = {key: texts(value, f"values[{key!r}]") for key, value in values.items()}
        self._parser = MimeParser() if parser is None else parser
        self._methods = ("GET", "POST") if post else ("GET",)
        self._max_submissions = max_submissions
        self._rank = RANKINGS[rank]
        self._in_use = False
        self._reset()

    def _reset(self) -> None:
        self._table = ValueTable(self._given)
        self._searches: dict[str, Search] = {}
        self._by_origin: dict[str, list[Search]] = {}
        self._met: set[int] = set()
        self._shapes: Counter[int] = Counter()
        self._taken: dict[str, Search] = {}
        self._warned = False
        self._unchanged: WeakSet[Document] = WeakSet()  # parsed here, with nothing to add

    async def __aenter__(self) -> Self:
        if self._in_use:
            raise UsageError("this FormParser is in use: give each running crawl its own")
        if isinstance(self._parser, AbstractAsyncContextManager):
            await self._parser.__aenter__()
        self._in_use = True
        self._reset()  # a crawl that resumes shows its stored pages
        return self

    async def __aexit__(self, *exc_info: Any) -> None:
        self._in_use = False
        if isinstance(self._parser, AbstractAsyncContextManager):
            await self._parser.__aexit__(*exc_info)

    @property
    def stats(self) -> list[FormStats]:
        """A record for each form that the latest crawl submitted. Read it once the crawl ends."""
        searches = list(self._searches.values())
        return [each.stats(each.form) for each in searches if each.form and each.log.submissions]

    async def parse(self, response: Response, link: Link, /) -> Document:
        """Parse with the wrapped parser, and add the submissions that are due."""
        document = await self._parser.parse(response, link)
        page = Page(key=link.url, link=link, response=response, document=document)
        if not page.ok:
            return document
        if self._has_new_form(page) or self._is_source(page):
            large = len(page.html or "") >= _THREAD_FROM_SIZE
            self._meet(
                await asyncio.to_thread(find_forms, page) if large else find_forms(page), page
            )
        answered = self._search_of(link)
        marked = answered.read_results(page) if answered else None
        added = []
        for search in self._by_origin.get(origin_of(link.url), ()):
            added += search.links_for(link, is_answer=search is answered)
        if not added and marked is None:
            self._unchanged.add(document)
            return document
        links = [*(document.links if marked is None else marked), *added]
        return evolve(document, links=Links(links, invalid=document.links.invalid))

    def observe(self, page: Page, /) -> None:
        """Learn from failures, from the pages that results lead to, and from stored pages."""
        if observe := getattr(self._parser, "observe", None):
            observe(page)
        if page.ok and not page.external and page.document not in self._unchanged:
            if self._has_new_form(page):
                self._meet(find_forms(page), page)
            self._note_carried(page)
        if search := self._search_of(page.link):
            if search.form is None and page.html is None and page.text and not self._warned:
                self._warned = True
                logging.getLogger("spiderkit.forms").warning(_NO_BODIES)
            search.observe_answer(page)
            return
        for search in self._by_origin.get(origin_of(page.url), ()):
            search.observe_other(page)
            if page.nofollow and search.form and search.form.source == page.url:
                # The page forbids following its form. Another page that has it may not.
                search.suspended = True
                self._met.clear()

    def _search_of(self, link: Link) -> Search | None:
        hint = link.hints.get(HINT)
        return self._search(hint["id"]) if isinstance(hint, Mapping) and "id" in hint else None

    def _search(self, name: str) -> Search:
        if name not in self._searches:
            self._searches[name] = Search(name, self._table, self._rank, self._max_submissions)
        return self._searches[name]

    def _note_carried(self, page: Page) -> None:
        for link in page.links if self._searches else ():
            if link.kind == "form" and (search := self._search_of(link)):
                search.note_carried(link, page)

    def _has_new_form(self, page: Page) -> bool:
        # A result page repeats its form, filled in and with the choices narrowed.
        html = None if HINT in page.link.hints else page.html
        return sum(self._is_news(each, page.url) for each in sketches(html or "")) > 0

    def _is_source(self, page: Page) -> bool:
        """A form was taken from this page, and on a revisit it may offer other choices."""
        searches = self._by_origin.get(origin_of(page.url), ())
        sources = (each.form.source for each in searches if each.form)
        return HINT not in page.link.hints and page.url in sources

    def _meet(self, forms: list[Form], page: Page) -> None:
        for form in forms:
            for field, options in choices_of(form):
                self._table.learn(field.label, [o.label for o in options if not means_any(o)])
            if form.is_search and method_of(form) in self._methods:
                self._take(form, page, forms)

    def _is_news(self, sketch: Sketch, url: str) -> bool:
        """Whether a form is worth a tree, which costs many times what the rest of parsing does."""
        shape = hash((origin_of(url), sketch.method, sketch.names))
        if sketch.method == "post" and "POST" not in self._methods:
            digest = shape if sketch.has_select else None  # it can only teach values
        else:
            digest = _digest(sketch, url)
        if digest is None or digest in self._met or self._shapes[shape] >= MAX_FORMS:
            return False
        if len(self._met) >= _REMEMBERED_SKETCHES:
            self._met.clear()
            self._shapes.clear()
        self._met.add(digest)
        self._shapes[shape] += 1
        return True

    def _take(self, form: Form, page: Page, on_page: list[Form]) -> None:
        identities = list(_identities(form))
        known = next((self._taken[each] for each in identities if each in self._taken), None)
        if known is not None:
            changed = known.form and known.form.source == form.source and known.form not in on_page
            if known.suspended or changed:
                known.begin(form, page)
        elif len(self._by_origin.get(origin_of(form.source), ())) < MAX_FORMS:
            search = self._search(identities[0])
            search.begin(form, page)
            self._taken.update(dict.fromkeys(identities, search))
            for origin in {origin_of(form.source), origin_of(form.action)}:
                self._by_origin.setdefault(origin, []).append(search)


def _digest(sketch: Sketch, url: str) -> int:
    try:
        target = normalize_url(sketch.action, url).partition("?")[0]
    except InvalidURL:
        target = ""
    if target == url.partition("?")[0]:
        return hash((origin_of(url), sketch.method, sketch.names, sketch.text))
    return hash((target, sketch.method, sketch.names))


def _identities(form: Form) -> Iterator[str]:
    """Names for a form that hold on every page and in every run, whatever its hidden values."""
    shown = [each for each in form.fields if each.type not in {"hidden", *BUTTON_TYPES}]
    names = sorted({each.name for each in shown})
    target = url_key(form.action).partition("?")[0]
    places = [target]
    if target == url_key(form.source).partition("?")[0]:
        # Every page may have a copy that is sent to that page. Then only its looks identify it.
        labels = [each.label for each in shown] + [o.label for f in shown for o in f.options]
        places.append(" ".join([origin_of(target), form.text, *labels]))
    for place in places:
        yield blake2b(json.dumps([form.method, place, names]).encode(), digest_size=8).hexdigest()
