import pytest

import spiderkit
from spiderkit import Request

pytestmark = pytest.mark.anyio


async def test_a_page_cannot_make_a_logged_in_browser_act(browser, site):
    site["/"] = """<script src="/logout"></script><script src="/app.js?_wpnonce=ab12"></script>
        <iframe src="/posts/7/delete"></iframe><script>location = "/sign-out"</script>"""
    seed = Request(site.url(), headers={"Cookie": "session=1"})
    run = spiderkit.crawl(seed, fetcher=browser, delay=0)
    async for _ in run:
        pass
    assert set(site.paths) == {"/robots.txt", "/", "/app.js?_wpnonce=ab12"}
    assert run.stats.skipped["action"] >= 2
