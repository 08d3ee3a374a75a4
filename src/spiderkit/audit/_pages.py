"""Checks on the pages that an audit is given."""

from collections.abc import Iterable, Iterator

from spiderkit import Link, Page, UsageError
from spiderkit.export._pages import warn_if_finished_earlier

HTML_TYPES = frozenset({"text/html", "application/xhtml+xml"})


def each_page(pages: Iterable[Page]) -> Iterator[Page]:
    """The pages, with a clear refusal of the likely mistakes: a URL, a path or a single page."""
    hint = "pages must be an iterable of pages, such as crawl(url) or open(state)"
    if isinstance(pages, str | bytes) or not isinstance(pages, Iterable):
        raise UsageError(f"{hint}, not {pages!r}")
    for page in pages:
        if not isinstance(page, Page):
            raise UsageError(f"{hint}, but one is {page!r}")
        yield page
    warn_if_finished_earlier(pages)


def exists(page: Page) -> bool:
    """The server has the page, whether or not its body could be read."""
    return page.status is not None and (200 <= page.status < 300 or page.status == 304)


def is_own_html(page: Page) -> bool:
    """It is a whole HTML page of the audited site. Error pages and gone pages are not."""
    return page.ok and not page.external and (page.html is not None or lacks_markup(page))


def lacks_markup(page: Page) -> bool:
    """It was read as HTML and stored with `bodies=False`, which keeps all but the markup."""
    return page.html is None and page.mime in HTML_TYPES and page.document.encoding is not None


def host_of(url: str) -> str:
    """The host and port of a normalized URL."""
    return url.partition("://")[2].partition("/")[0].rpartition("@")[2]


def is_home(url: str) -> bool:
    return url.endswith(f"//{host_of(url)}/")


def is_refresh(link: Link) -> bool:
    """It is the target of a refresh, in a meta tag or a header."""
    return (link.kind == "meta" and not link.asset) or link.rel == ("refresh",)


def lists_pages(page: Page) -> bool:
    """It is a sitemap or a feed, with entries."""
    return bool(page.links) and page.links[0].kind == "sitemap"


def is_sitemap(page: Page) -> bool:
    """Only a feed has a title."""
    return page.title is None and lists_pages(page)
