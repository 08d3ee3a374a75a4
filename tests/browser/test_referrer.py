import pytest

from spiderkit import HttpxFetcher, Scope
from spiderkit.testing import Reply
from tests.browser.sites import crawl, redirect

pytestmark = pytest.mark.anyio


@pytest.mark.parametrize(
    ("header", "meta"), [("origin, unsafe-url, x", "x"), ("unsafe-url", "NEVER")]
)
async def test_a_plain_crawl_sends_the_referrers_that_chromium_does(
    browser, site, other, header, meta
):
    html = f"""<meta name=referrer content="{meta}"><link rel=stylesheet href=/sheet>
        <script src=/same></script><script src={other.url("/other")}></script>
        <script src=/moved></script><script src=/own referrerPolicy=origin></script>
        <script src=/bad referrerpolicy=never></script>"""
    site["/page"] = Reply(html, headers={"Referrer-Policy": header})
    site["/sheet"] = Reply("@import '/imported';", content_type="text/css")
    site["/moved"] = redirect("/here")
    results = []
    for fetcher, assets in ((HttpxFetcher(), True), (browser, False)):
        scope = Scope(hosts=["127.0.0.1"], assets=assets)
        await crawl(site, fetcher, ["/page?q=1"], scope=scope)
        results.append({hit.path: hit.headers.get("referer") for hit in site.hits + other.hits})
        site.hits.clear()
        other.hits.clear()
    assert results[0] == results[1]
    assert results[0]["/own"] == site.url("/")
