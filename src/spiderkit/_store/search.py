"""What both databases share for search: fields, queries, blending, snippets."""

import math
import re
import zlib
from collections.abc import Mapping, Sequence
from statistics import median
from typing import NamedTuple, TypeAlias

from attrs import frozen

from spiderkit._errors import UsageError
from spiderkit._records import Page
from spiderkit._words import fold, words

Phrase: TypeAlias = tuple[str, ...]

MAX_TEXT = 1_000_000
MAX_QUERY = 1_000
_SNIPPET = 200
_CHUNK = 2_000  # folding shifts positions a little, so a match is placed within its chunk
_TERM = re.compile('["“”„«»「」]([^"“”„«»「」]*)["“”„«»「」]|(\\S+)')


@frozen(kw_only=True)
class SearchHit:
    """A page that matches a query.

    Attributes:
        url: The page's URL.
        title: Its title, if it has one.
        snippet: Plain text from around the match. Escape it before putting it in HTML.
        score: Higher is better. Scores compare only within one search.
    """

    url: str
    title: str | None
    snippet: str
    score: float


class Fields(NamedTuple):
    """What is indexed of a page, as words with single spaces, highest weight first."""

    title: str
    headings: str
    summary: str  # meta keywords and description
    body: str
    shown: bytes  # the title and text as written, for the hit


class Match(NamedTuple):
    """A page that the index found, with its `Fields.shown`."""

    url: str
    score: float  # above zero
    shown: bytes


def is_searchable(page: Page) -> bool:
    return page.ok and not (page.noindex or page.external or page.change == "gone")


def content_mark(page: Page) -> str | None:
    """Equal for two visits that would be indexed alike. None if that is not known."""
    checksum = page.visit and page.visit.checksum
    return f"{checksum} {page.url}" if checksum else None


def fields_of(page: Page) -> Fields:
    title, text = page.title or "", " ".join(page.text[:MAX_TEXT].split())
    headings = " ".join(heading.text for heading in page.headings)
    summary = f"{page.meta.get('keywords', '')} {page.meta.get('description', '')}"
    shown = f"{title}\0{text or page.meta.get('description', '')}".encode(errors="replace")
    title, headings, summary, body = (
        " ".join(words(field[:MAX_TEXT])) for field in (title, headings, summary, text)
    )
    return Fields(title, headings, summary, body, zlib.compress(shown, 1))


def parse_query(query: str) -> list[Phrase]:
    """What a page must hold: each quoted passage, and each other run without a space."""
    if not isinstance(query, str):
        raise UsageError(f"query must be text, not {type(query).__name__}")
    terms = _TERM.findall(query[:MAX_QUERY])
    phrases = (tuple(words(quoted or bare)) for quoted, bare in terms)
    return [phrase for phrase in dict.fromkeys(phrases) if phrase]


def blend(matches: Sequence[Match], importance: Mapping[str, float]) -> list[Match]:
    """Scale each score by the log of the page's importance, relative to the usual one."""
    known = [value for match in matches if (value := importance.get(match.url, 0)) > 0]
    usual = median(known) if known else 1.0

    def blended(match: Match) -> Match:
        relative = max(importance.get(match.url, 0), 0) / usual
        return match._replace(score=match.score * (1 + math.log1p(relative)))

    return sorted(map(blended, matches), key=lambda match: -match.score)


def hit_for(match: Match, phrases: Sequence[Phrase]) -> SearchHit:
    title, _, text = zlib.decompress(match.shown).decode().rpartition("\0")
    snippet = _around(text, _locate(text, phrases))
    return SearchHit(url=match.url, title=title or None, snippet=snippet, score=match.score)


def _locate(text: str, phrases: Sequence[Phrase]) -> int:
    """Roughly where the longest phrase that the text holds first stands."""
    for phrase in sorted(phrases, key=lambda phrase: -sum(map(len, phrase))):
        for start in range(0, len(text), _CHUNK):
            begin = _word_start(text, start)
            chunk = text[begin : _word_start(text, start + _CHUNK + _SNIPPET)]
            folded = fold(chunk)
            if (at := _find(folded, phrase)) >= 0:
                return begin + at * len(chunk) // len(folded)
    return 0


def _word_start(text: str, at: int) -> int:
    """Just after a space, if one is near; otherwise `at` itself."""
    return at if at >= len(text) else text.rfind(" ", max(at - 30, 0), at) + 1 or at


def _find(folded: str, phrase: Phrase) -> int:
    first = phrase[0]
    at = folded.find(first)
    while at >= 0:
        near = words(folded[at : at + 3 * sum(map(len, phrase)) + 2])
        inside = at and folded[at - 1].isalnum() and len(words(folded[at - 1] + first)) == 1
        if not inside and tuple(near[: len(phrase)]) == phrase:
            return at
        at = folded.find(first, at + 1)
    return -1


def _around(text: str, at: int) -> str:
    start = _word_start(text, max(0, min(at - _SNIPPET // 4, len(text) - _SNIPPET)))
    end = _word_start(text, start + _SNIPPET)
    return "…" * (start > 0) + text[start:end].rstrip() + "…" * (end < len(text))
