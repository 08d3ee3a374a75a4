from collections import Counter

import pytest

import spiderkit
from spiderkit._subresponses import with_subresponses
from spiderkit.browser import BrowserFetcher
from spiderkit.testing import Reply
from tests.browser.sites import crawl, redirect, script

pytestmark = pytest.mark.anyio

SHELL = '<a href="/b">b</a><script type=module src="/app.js"></script>'
APP = 'document.body.append(await (await fetch("/old", {headers: {"X-Key": "k"}})).text())'


def serve_app(site):
    site["/"] = site["/b"] = SHELL
    site["/app.js"] = script(APP)
    site["/old"] = redirect("/data.txt")
    site["/data.txt"] = Reply("Open today", content_type="text/plain")


async def test_what_pages_load_is_stored_and_exported_once(chromium, site, tmp_path):
    serve_app(site)
    live = await crawl(site, BrowserFetcher(capture=True), state=tmp_path / "state")
    for page in live.values():
        app, old, data = page.response.subresponses
        assert (app.body, old.location, data.body) == (APP.encode(), "/data.txt", b"Open today")
        assert "x-key" not in old.request.headers
    with spiderkit.open(tmp_path / "state") as collection:
        stored = list(collection)
    bodies = [each.body for page in stored for each in page.response.subresponses]
    assert bodies.count(APP.encode()) == 1
    for pages in (live.values(), stored):
        skipped = Counter()
        urls = sorted(page.url for page in with_subresponses(pages, skipped))
        assert urls == [site.url(path) for path in ("/", "/app.js", "/b", "/data.txt", "/old")]
        assert not skipped
