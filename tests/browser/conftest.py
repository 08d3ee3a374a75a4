import asyncio

import pytest

import spiderkit
from spiderkit.browser import BrowserFetcher
from spiderkit.testing import Site
from tests.browser.sites import crawl


@pytest.fixture(scope="session")
def chromium(unavailable):
    """Skips the test unless there is a browser to run."""
    pytest.importorskip("playwright")
    site = Site({"/": "<p>text"})
    try:
        spiderkit.crawl(site.url(), fetcher=BrowserFetcher(site), delay=0).run()
    except spiderkit.UsageError as error:
        unavailable(str(error))


@pytest.fixture(scope="module")
def hooks():
    """Functions for the shared browser's `interact`, by URL."""
    return {}


@pytest.fixture(scope="module")
async def browser(chromium, hooks):
    """One Chromium for a whole file."""

    async def interact(tab):
        await hooks.get(tab.url, lambda tab: asyncio.sleep(0))(tab)

    async with BrowserFetcher(interact=interact, timeout=90) as fetcher:
        yield fetcher


@pytest.fixture
def site():
    with Site().serve() as served:
        yield served


@pytest.fixture
def other():
    with Site().serve() as served:
        yield served


@pytest.fixture
def render(browser, site):
    """Serves some HTML at / and gives its page."""

    async def first_page(html, **options):
        site["/"] = html
        return (await crawl(site, browser, max_pages=1, max_depth=0, **options))["/"]

    return first_page
