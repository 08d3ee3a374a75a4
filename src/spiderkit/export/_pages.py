"""Checks on the pages that an export is given."""

import logging
from collections.abc import Generator, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, islice

from spiderkit import Crawl, Page, UsageError

GONE_STATUSES = (404, 410)
NOT_STORED = "body_not_stored"
NO_BODIES = (
    "these pages were stored with bodies=False, so there is nothing to export: "
    "export from a live crawl, or crawl again into a new state that keeps bodies"
)
_NOT_PAGES = "pages must be an iterable of pages, such as crawl(url) or open(state); found "


@contextmanager
def reading(pages: Iterable[Page]) -> Iterator[Iterator[Page]]:
    """Wait for the first page, so that a crawl that cannot start does not replace an old export.

    Leaving the block stops a crawl that was started here.
    """
    if isinstance(pages, str | bytes) or not isinstance(pages, Iterable):
        raise UsageError(_NOT_PAGES + type(pages).__name__)
    source = iter(pages)
    try:
        checked = map(_checked, source)
        first = list(islice(checked, 1))
        warn_if_finished_earlier(pages)
        yield chain(first, checked)
    finally:
        if source is not pages and isinstance(source, Generator):
            source.close()


def warn_if_finished_earlier(pages: Iterable[Page]) -> None:
    """A script that is run again with its state would otherwise get an empty result in silence."""
    if isinstance(pages, Crawl):
        stats = pages.stats
        if stats.complete and not stats.pages and stats.skipped["seen"]:
            logging.getLogger("spiderkit").warning(
                "the crawl gave no pages, because an earlier run had finished it: "
                "use spiderkit.open(state) for the stored pages, or refresh=True for new ones"
            )


def why_no_content(page: Page) -> str | None:
    """Why the page is not a successful GET of the crawled site, or None if it is one."""
    if page.external:
        return "external"
    if page.response.error is not None:
        return "error"
    if page.change == "gone":
        return "gone"
    if page.redirect_to is not None:
        return "redirect"
    if page.status not in (200, 203, 304):
        return "status"
    return None if page.response.request.method == "GET" else "method"


def why_no_body(page: Page) -> str | None:
    """Why the page's body is missing, or None if it is there or really is empty."""
    response = page.response
    if response.declined:
        return "declined"
    if response.raw or response.rendered or response.error or response.request.method == "HEAD":
        return None
    if response.file is not None:
        return "saved_as_file"
    if response.status == 304 or page.text:
        return NOT_STORED
    if response.content_length and "content-encoding" not in response.headers:
        return NOT_STORED
    # A chunked image leaves no other trace than its checksum, which is all zeros for no bytes.
    had_bytes = page.ok and page.visit is not None and page.visit.checksum.strip("0")
    return NOT_STORED if had_bytes else None


def check_flag(name: str, value: object) -> None:
    if not isinstance(value, bool):
        raise UsageError(f"{name} must be True or False, not {value!r}")


def _checked(page: object) -> Page:
    if not isinstance(page, Page):
        raise UsageError(_NOT_PAGES + type(page).__name__)
    return page
