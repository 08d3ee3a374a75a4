"""The fields that a table can have."""

from collections.abc import Callable, Iterable, Mapping
from typing import TypeAlias

from spiderkit import Page, UsageError
from spiderkit.export._files import iso_time
from spiderkit.export._pages import why_no_body

Getter: TypeAlias = Callable[[Page], object]
Fields: TypeAlias = Iterable[str] | Mapping[str, Getter]


def _size(page: Page) -> int | None:
    if page.status is None or why_no_body(page):
        return page.response.content_length
    return len(page.body)


COLUMNS: Mapping[str, Getter] = {
    "url": lambda page: page.url,
    "status": lambda page: page.status,
    "error": lambda page: None if page.error is None else str(page.error),
    "mime": lambda page: page.mime or None,
    "size": _size,
    "title": lambda page: page.title,
    "description": lambda page: page.meta.get("description"),
    "canonical": lambda page: page.canonical,
    "noindex": lambda page: page.noindex,
    "redirect_to": lambda page: page.redirect_to,
    "depth": lambda page: page.depth,
    "referrer": lambda page: page.referrer,
    "external": lambda page: page.external,
    "change": lambda page: page.change,
    "modified": lambda page: None if page.modified is None else iso_time(page.modified),
    "fetched_at": lambda page: iso_time(page.fetched_at),
    "elapsed": lambda page: round(page.elapsed, 4),
}
_ALL: Mapping[str, Getter] = {
    **COLUMNS,
    "text": lambda page: page.text,
    "main_text": lambda page: page.main_text,
    "markdown": lambda page: page.markdown,
    "language": lambda page: page.language,
    "json_ld": lambda page: page.json_ld,
    "meta": lambda page: page.meta,
    "data": lambda page: page.data,
    "html": lambda page: page.html,
    "headers": lambda page: {k: v for k, v in page.headers.items() if "cookie" not in k},
    "headings": lambda page: [heading.text for heading in page.headings],
    "links": lambda page: list(dict.fromkeys(link.url for link in page.links)),
    "duplicate_of": lambda page: page.duplicate_of,
    "warnings": lambda page: page.warnings,
}


def getters(fields: Fields) -> Mapping[str, Getter]:
    """The function for each of the caller's fields."""
    if isinstance(fields, str) or not isinstance(fields, Iterable):
        raise UsageError(f'fields must be a list of names, like ["url", "title"], not {fields!r}')
    chosen = dict(fields) if isinstance(fields, Mapping) else {n: _named(n) for n in fields}
    if not chosen:
        raise UsageError("fields must not be empty")
    for name, get in chosen.items():
        if not isinstance(name, str) or not callable(get):
            raise UsageError(f"fields must map names to functions, not {name!r} to {get!r}")
    return chosen


def _named(name: object) -> Getter:
    if not isinstance(name, str) or name not in _ALL:
        raise UsageError(f"fields: {name!r} is not one of {', '.join(_ALL)}")
    return _ALL[name]
