import asyncio
import json

import pytest

import spiderkit
from spiderkit.testing import Reply
from tests.browser.sites import crawl, redirect, script, showing

pytestmark = pytest.mark.anyio

APP = """
const view = async () => {
    const page = await (await fetch("/api" + location.pathname)).json();
    document.title = page.title;
    document.body.innerHTML = page.title + page.links.map(to => `<a href="${to}">.</a>`).join("");
};
addEventListener("click", event => {
    event.preventDefault();
    history.pushState(null, "", event.target.href);
    view();
});
view().then(() => {
    fetch("/private/fetch").catch(() => {});
    fetch("/hop").catch(() => {});
    const request = new XMLHttpRequest();
    request.open("GET", "/private/xhr");
    request.send();
    document.head.append(Object.assign(document.createElement("script"), {src: "/private/js"}));
    for (const src of ["/private/frame", "/hop"])
        document.body.append(Object.assign(document.createElement("iframe"), {src}));
});
"""


async def test_a_site_made_by_script_is_crawled_whole_and_within_robots_txt(browser, site):
    routes = {
        "/": ["/shop", "/about", "/private/page"],
        "/about": ["/"],
        "/shop": ["/shop/1", "/shop/2"],
        "/shop/1": ["/shop/1/reviews"],
        "/shop/2": [],
        "/shop/1/reviews": ["/shop"],
    }
    for path, links in routes.items():
        site[path] = '<!doctype html><body><script src="/app.js"></script>'
        site["/api" + path] = json.dumps({"title": f"At {path}", "links": links})
    site["/app.js"] = script(APP)
    site["/hop"] = redirect("/private/hop")
    site["/robots.txt"] = "User-agent: *\nDisallow: /private"
    scope = spiderkit.Scope(include=[r"/(shop|about|private/page|$)"])

    pages = await crawl(site, browser, per_host=4, scope=scope)

    assert {path: page.title for path, page in pages.items() if page.ok} == {
        path: f"At {path}" for path in routes
    }
    assert pages["/private/page"].error.kind == "robots"
    assert [path for path in site.paths if path.startswith("/private")] == []
    refused = " ".join(pages["/"].warnings)
    for path in ("/private/fetch", "/private/xhr", "/private/js", "/private/frame", "/hop"):
        assert f"{site.url(path)} was not loaded: robots" in refused
    assert site.paths.count("/app.js") == 1
    assert site.paths.count("/shop") == 1
    assert len({hit.headers["user-agent"] for hit in site.hits}) == 1


async def test_the_markup_is_what_a_reader_sees(render, site):
    page = await render("""<!doctype html><noscript>Turn scripts on</noscript><p>Café</p>
        <div id=host></div><img src=/a.png><script>
        host.attachShadow({mode: "open"}).innerHTML = "<p><a href=/deep>Shadow</a></p>";
        document.body.append("\\ud800");
        alert("Dialogs hold nothing up");
        </script>""")
    assert page.text.split()[:2] == ["Café", "Shadow"]
    assert site.url("/deep") in [link.url for link in page.links]
    assert page.html.encode().startswith(b"<!DOCTYPE html>")
    assert b"Turn scripts on" in page.body
    assert site.paths == ["/robots.txt", "/"]


async def test_a_declared_encoding_holds(render):
    page = await render(Reply("<meta charset=shift_jis><p>日本語".encode("shift_jis")))
    assert page.text == "日本語"


async def test_requests_keep_their_method_and_body_through_redirects(render, site):
    site["/kept"], site["/dropped"] = redirect("/echo", 307), redirect("/echo", 303)
    site["/loop"] = redirect("/loop")
    site["/echo"] = lambda hit: f"{hit.method}:{hit.body.decode()}:{hit.headers['x-app']}"
    page = await render(
        showing("""{
            const post = {method: "POST", body: "query", headers: {"X-App": "1"}};
            const tries = [get("/kept", post), get("/dropped", post), get("/loop"),
                           get("/echo", {method: "DELETE"})];
            return (await Promise.all(tries.map(each => each.catch(() => "no")))).join(" ");
        }""")
    )
    assert page.text == "POST:query:1 GET::1 no no"
    assert "DELETE" not in [hit.method for hit in site.hits]


async def test_cookies(browser, site):
    cookies = [("Set-Cookie", "seen=1"), ("Set-Cookie", "hidden=2; HttpOnly")]
    body = showing('(document.cookie = "own=3", document.cookie + " | " + await get("/echo"))')
    site["/"] = Reply(body, headers=cookies)
    site["/echo"] = lambda hit: " ".join(sorted(hit.headers["cookie"].split("; ")))
    site["/later"] = showing('document.cookie + " | " + await get("/echo")')
    pages = await crawl(site, browser, ["/", "/later"])
    assert pages["/"].text == "seen=1; own=3 | hidden=2 own=3 seen=1"
    assert pages["/later"].text == "| hidden=2 seen=1"


async def test_a_scripts_navigation_is_a_link_and_brings_no_content(browser, site):
    site["/late"] = "<p>Mine<script>onload = () => location = '/1'</script>"
    site["/early"] = "<script>location.replace('/2')</script><p>Mine"
    site["/popup"] = "<p>Mine<script>open('/3')</script>"
    site["/router"] = """<p>Mine<script>
        history.replaceState(null, "", "/4"); document.body.textContent = "Theirs"</script>"""
    site["/blank"] = "<p>Mine<script>onload = () => location = 'about:blank'</script>"
    paths = ["/late", "/early", "/popup", "/router", "/blank"]
    pages = await crawl(site, browser, paths, max_depth=0, per_host=4)
    assert [pages[path].text for path in paths] == ["Mine"] * 5
    assert [[link.url for link in pages[path].links] for path in paths] == [
        *([site.url(f"/{number}")] for number in (1, 2, 3, 4)),
        [],
    ]
    assert sorted(site.paths) == sorted(["/robots.txt", *paths])


async def test_a_new_query_is_the_same_page(render):
    page = await render(showing('(history.replaceState(null, "", "?sort=new"), "Sorted")'))
    assert page.text == "Sorted"


async def test_a_page_that_polls_and_ticks_still_ends(render, site):
    site["/poll"] = "news"
    page = await render("""<p id=clock>0</p><script>
        setInterval(() => { clock.textContent++; fetch("/poll"); }, 200)</script>""")
    assert int(page.text) > 0
    assert page.warnings == ()


async def test_the_hook_clicks_and_what_follows_is_waited_for(render, site, hooks):
    site["/more"] = "More"
    hooks[site.url()] = lambda tab: tab.click("button")
    page = await render("""<button onclick="fetch('/more').then(r => r.text())
        .then(text => document.body.textContent = text)">Load</button>""")
    assert page.text == "More"


async def test_the_hooks_exception_reaches_the_caller(render, site, hooks):
    async def fail(tab):
        raise TimeoutError("mine")

    hooks[site.url()] = fail
    with pytest.raises(TimeoutError, match="mine"):
        await render("<p>text")


async def test_a_parts_exception_in_a_subrequest_reaches_the_caller(browser, site):
    class Broken(spiderkit.Polite):
        async def check(self, request, now):
            if request.url.endswith("/api"):
                raise KeyError("mine")
            return await super().check(request, now)

    site["/"] = showing('get("/api")')
    with pytest.raises(KeyError, match="mine"):
        await spiderkit.crawl(site.url(), fetcher=browser, politeness=Broken(0)).arun()


async def test_markup_past_the_limit_is_a_failure(render):
    page = await render("<p>Plain<script>document.body.dataset.x = 'x'.repeat(2 ** 24)</script>")
    assert (page.error.kind, page.text) == ("too_large", "Plain")


async def test_no_more_pages_are_open_than_there_are_tabs(browser, site, hooks):
    counts, full = [], asyncio.Event()

    async def count(tab):
        counts.append(len(tab.context.browser.contexts))
        if len(counts) == 4:
            full.set()
        await full.wait()

    paths = [f"/{number}" for number in range(6)]
    for path in paths:
        site[path], hooks[site.url(path)] = "<p>text", count
    await crawl(site, browser, paths, per_host=6)
    assert (len(counts), max(counts)) == (6, 4)


async def test_a_large_deferred_script_is_waited_for(render, site):
    site["/large.js"] = script(f"document.body.textContent = [{'0,' * 3_000_000}].length")
    page = await render("<script defer src=/large.js></script><p>Searching")
    assert (page.text, page.warnings) == ("3000000", ())
