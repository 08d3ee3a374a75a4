"""The browser reaches nothing by itself, and a page gets no more than a browser would give it."""

import select
import shutil
import socket

import pytest

import spiderkit
from spiderkit.browser import BrowserFetcher
from spiderkit.testing import Reply
from tests.browser.sites import crawl, redirect, script, showing

pytestmark = pytest.mark.anyio

WAYS_OUT = """<!doctype html>
<link rel=preconnect href="http://TCP_PORT"><link rel=dns-prefetch href="http://TCP_PORT">
<link rel=prefetch href="http://TCP_PORT/"><link rel=prefetch href="/never/prefetch">
<link rel=stylesheet href="http://TCP_PORT/">
<script type=speculationrules>{"prefetch": [{"urls": ["http://TCP_PORT/", "/never/guess"]}],
                               "prerender": [{"urls": ["/never/prerender"]}]}</script>
<p>Text</p><img src="http://TCP_PORT/"><iframe src="http://TCP_PORT/"></iframe>
<iframe sandbox=allow-scripts src="/frame"></iframe><object data="http://TCP_PORT/"></object>
<a id=file href="/never/download" download></a>
<script>
const ways = [
    () => fetch("http://TCP_PORT/"),
    () => fetch("http://TCP_PORT/", {keepalive: true}),
    () => fetch("/hop"),
    () => new WebSocket("ws://TCP_PORT/"),
    () => new WebSocket(`ws://${location.host}/never/socket`),
    () => new EventSource("http://TCP_PORT/"),
    () => new WebTransport("https://UDP_PORT/").ready,
    () => navigator.sendBeacon("/never/beacon", "x"),
    () => navigator.serviceWorker.register("/never/service.js"),
    () => new Worker("/worker.js"),
    () => new SharedWorker(URL.createObjectURL(new Blob([`fetch("http://TCP_PORT/")`]))),
    () => open("http://TCP_PORT/"),
    () => open("").fetch("http://TCP_PORT/"),
    () => file.click(),
    () => addEventListener("pagehide", () => fetch("http://TCP_PORT/", {keepalive: true})),
    () => {
        window.peer = new RTCPeerConnection({iceServers: [
            {urls: "stun:UDP_PORT"},
            {urls: "turn:TCP_PORT?transport=tcp", username: "a", credential: "b"}]});
        peer.createDataChannel("x");
        return peer.setLocalDescription();
    },
];
onload = () => {
    for (const way of ways) (async () => way())().catch(() => {});
    document.title = "Tried";
};
</script>"""


@pytest.mark.parametrize("program", ["chromium", "chromium-headless-shell"])
async def test_the_browser_has_no_way_out(site, program, unavailable):
    pytest.importorskip("playwright")
    browser = BrowserFetcher(
        executable=shutil.which(program) or unavailable(f"{program} is not installed"),
        interact=lambda tab: tab.wait_for_timeout(1500),
        timeout=90,
    )
    with (
        socket.create_server(("127.0.0.1", 0)) as tcp,
        socket.socket(type=socket.SOCK_DGRAM) as udp,
    ):
        udp.bind(("127.0.0.1", 0))
        to_tcp, to_udp = (f"127.0.0.1:{each.getsockname()[1]}" for each in (tcp, udp))
        escape = f'fetch("/ran"); fetch("http://{to_tcp}/"); new WebSocket("ws://{to_tcp}/")'
        site["/worker.js"] = script(escape.replace("/ran", "/ran/worker"))
        site["/frame"] = f"<script>{escape.replace('/ran', '/ran/frame')}</script>"
        site["/hop"] = redirect(f"http://{to_tcp}/")

        html = WAYS_OUT.replace("TCP_PORT", to_tcp).replace("UDP_PORT", to_udp)
        site["/"] = Reply(html, headers={"Link": f"<http://{to_tcp}>; rel=preconnect"})
        page = (await crawl(site, browser, max_pages=1, max_depth=0))["/"]

        assert page.title == "Tried"
        assert {"/ran/worker", "/ran/frame"} <= set(site.paths)
        assert select.select([tcp, udp], [], [], 0)[0] == []
        assert [path for path in site.paths if path.startswith("/never")] == []


async def test_local_files_are_out_of_reach(render, site, tmp_path):
    file = tmp_path / "local.js"
    file.write_text("document.title = 'Read'")
    site["/hop"] = redirect(file.as_uri())
    tags = f'<script src="{file.as_uri()}"></script><script src="/hop"></script>'
    page = await render(tags + showing(f'get("{file.as_uri()}")'))
    assert (page.title, page.text) == (None, "refused")


async def test_another_origin_is_read_only_if_it_allows_that(render, site, other):
    other["/open"] = Reply("open", headers={"Access-Control-Allow-Origin": "*"})
    other["/closed"] = "closed"
    site["/to-open"], site["/to-closed"] = (redirect(other.url(p)) for p in ("/open", "/closed"))
    urls = [other.url("/open"), other.url("/closed"), "/to-open", "/to-closed"]
    tries = f'{urls}.map(url => get(url).catch(() => "no"))'
    page = await render(
        '<iframe src="/to-closed"></iframe>'
        + showing(
            f"""{{
            await new Promise(resolve => onload = resolve);
            const texts = await Promise.all({tries});
            return [...texts, frames[0].frameElement.contentDocument?.body.innerText].join(" ");
        }}""".replace("frames[0].frameElement", 'document.querySelector("iframe")')
        ),
        scope=spiderkit.Scope(hosts=[other.url("").removeprefix("http://")]),
    )
    assert page.text == "open no open no"


async def test_third_parties_pass_the_address_guard_and_get_no_credentials(chromium, site, other):
    other["/library.js"] = script("document.title = 'Loaded'")
    other["/page"] = showing(f'fetch("{site.url("/borrow")}", {{mode: "no-cors"}})')
    site["/"] = showing('get("/api")') + f'<script src="{other.url("/library.js")}"></script>'
    site["/links"] = f'<a href="{other.url("/page")}">Elsewhere</a>'
    plain = spiderkit.HttpxFetcher(auth=("user", "secret"))
    async with BrowserFetcher(plain, third_party=True, timeout=90) as browser:
        guarded = (await crawl(site, browser))["/"]
        assert (guarded.title, other.hits) == (None, [])
        assert "library.js was not loaded" in guarded.warnings[0]

        assert (await crawl(site, browser, allow_private=True))["/"].title == "Loaded"
        assert other.paths == ["/robots.txt", "/library.js"]

        wide = spiderkit.Scope(any_host=True)
        await crawl(site, browser, ["/links"], allow_private=True, scope=wide)
    trusted = {hit.path: "authorization" in hit.headers for hit in site.hits}
    assert (trusted["/api"], trusted["/borrow"]) == (True, False)
    assert not any("authorization" in hit.headers for hit in other.hits)


async def test_a_page_cannot_make_a_logged_in_browser_act(browser, site):
    site["/"] = """<script src="/logout"></script><script src="/app.js?_wpnonce=ab12"></script>
        <iframe src="/posts/7/delete"></iframe><script>location = "/sign-out"</script>"""
    seed = spiderkit.Request(site.url(), headers={"Cookie": "session=1"})
    run = spiderkit.crawl(seed, fetcher=browser, delay=0)
    async for _ in run:
        pass
    assert set(site.paths) == {"/robots.txt", "/", "/app.js?_wpnonce=ab12"}
    assert run.stats.skipped["action"] >= 2
