"""Reads a result page: which links are results, which lead to more of them, and what it says."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from urllib.parse import parse_qsl, urlsplit

from attrs import evolve, frozen

from spiderkit import Document, InvalidURL, Link, Page, normalize_url, url_key
from spiderkit.forms._fields import SUBMIT_TYPES
from spiderkit.forms._matching import any_of, checksum, plain
from spiderkit.forms._model import Form
from spiderkit.forms._reading import find_forms
from spiderkit.forms._safety import only_turns_pages, search_button

_NEXT = any_of("""
    ^(?:next|more|older|load_more|show_more|weiter|nächste|suivante?|siguiente|próxim[ao])>
    ^(?:page_suivante|successiv[ao]|volgende|następna|далее|следующая|下一页|次へ|다음)
""")
_OTHER_PAGE = any_of(r"""
    ^(?:page_)?\d{1,4}$ ^\d+\s\d+$ ^(?:prev|previous|first|last|newer)(?:_page)?$
""")
_ARROWS = re.compile(r"[<>«»‹›←→.… ]+")
_SAYS_NOTHING_FOUND = any_of("""
    <(?:no|0|zero)_(?:\\w+\\s)?(?:results?|match\\w*|records?|hits|items?)>
    nothing_(?:was_)?(?:found|match) <(?:no|0)\\s\\w+_(?:were_)?found (?:not|n_t)_(?:match|find)_any
    keine_(?:\\w+\\s)?(?:treffer|ergebnisse) aucun_résultat sin_resultados no_se_(?:han_)?encontr
    nenhum_resultado nessun_risultato geen_resultaten brak_wyników ничего_не_найдено 没有找到
""")
_PAGE_IN_PATH = re.compile(r"(?:/page/\d+/?|\.\w+|/)$")
_CAPTION = re.compile(
    r"""<button\b[^<>]*+>([^<]*+)|\svalue=(?:["']([^"'<>]*+)|([^\s<>]*+))""", re.IGNORECASE
)
_LONGEST_NOTICE = 200
_LONGEST_LINE = 100_000  # Its start tells a line from others, and folding it holds up all threads.


@frozen(kw_only=True)
class ResultPage:
    """One result page.

    Attributes:
        links: The keys of the pages that it links to, less other views of the same search.
        lines: Checksums of its lines of text, less the words that were searched for.
        more: The URLs of the other pages of its list.
        says_empty: It has a line such as "No results".
    """

    links: frozenset[str]
    lines: frozenset[int]
    more: frozenset[str]
    says_empty: bool


def read_result_page(document: Document, url: str, values: Mapping[str, str]) -> ResultPage:
    parts = urlsplit(url)
    stem = f"{parts.scheme}://{parts.netloc}{_PAGE_IN_PATH.sub('', parts.path)}"
    asked = {pair for pair in parse_qsl(parts.query) if pair[0] in values}
    links, more = set(), set()
    for link in resolved(document.links, url):
        if link.asset or link.kind == "form" or link.url == url:
            continue
        echoes = bool(asked) and asked <= set(parse_qsl(link.url.partition("?")[2]))
        if _turns_page(link, stem, keeps_search=echoes or not asked):
            more.add(link.url)
        elif not _is_another_view(link.url, url, values):
            links.add(_without(link.url, values))
    echoed = {word for value in values.values() for word in plain(value).split()}
    lines = [plain(line[:_LONGEST_LINE]) for line in document.text.splitlines()]
    return ResultPage(
        links=frozenset(links),
        lines=frozenset(
            checksum(" ".join(word for word in line.split() if word not in echoed))
            for line in lines
            if line
        ),
        more=frozenset(more),
        says_empty=any(
            _SAYS_NOTHING_FOUND.search(line) for line in lines if len(line) < _LONGEST_NOTICE
        ),
    )


def resolved(links: Iterable[Link], url: str) -> Iterator[Link]:
    """The wrapped parser may have left its links relative."""
    for link in links:
        with suppress(InvalidURL):
            target = normalize_url(link.url, url)
            yield link if target == link.url else evolve(link, url=target)


def next_button(page: Page, search: Form) -> Link | None:
    """Where a Next button leads, if it only sends the search again."""
    if not any(_is_next("".join(each)) for each in _CAPTION.findall(page.html or "")):
        return None
    first = search.request(button=search_button(search))
    for form in find_forms(page):
        for each in form.fields:
            if each.type in SUBMIT_TYPES and not each.disabled and _is_next(each.label):
                try:
                    request = form.request(button=each)
                except InvalidURL:
                    continue
                same_place = request.url.partition("?")[0] == first.url.partition("?")[0]
                allowed = request.method in ("GET", first.method)
                if same_place and allowed and only_turns_pages(form, search):
                    post = request if request.method == "POST" else None
                    return Link(url=request.url, kind="form", text=each.label, request=post)
    return None


def _is_next(caption: str) -> bool:
    words = plain(caption[:100])
    return len(words.split()) <= 3 and bool(_NEXT.search(words))


def _turns_page(link: Link, stem: str, *, keeps_search: bool) -> bool:
    if "next" in link.rel:
        return True
    if not link.url.startswith(stem) or not (keeps_search or "?" not in link.url):
        return False
    text = link.text
    return _is_next(text) or bool(_OTHER_PAGE.search(plain(text)) or _ARROWS.fullmatch(text))


def _is_another_view(target: str, url: str, values: Mapping[str, str]) -> bool:
    """The same list sorted or narrowed, as against a record that the same script shows."""
    path, _, query = target.partition("?")
    own_path, _, own_query = url.partition("?")
    if path != own_path:
        return False
    names = {name for name, _ in parse_qsl(query, keep_blank_values=True)}
    own = {name for name, _ in parse_qsl(own_query)}
    return not query or bool(names & values.keys()) or (bool(own) and own <= names and not values)


def _without(url: str, values: Mapping[str, str]) -> str:
    """A link's key without echoes of the search, such as `?highlight=word`."""
    path, _, query = url_key(url).partition("?")
    echoes = set(values.values())
    pairs = parse_qsl(query, keep_blank_values=True)
    kept = [f"{name}={value}" for name, value in pairs if value not in echoes or value.isdigit()]
    return f"{path}?{'&'.join(kept)}" if kept else path
