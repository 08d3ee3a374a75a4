"""Headers and the places that hold URLs, as Chromium reads them."""

from urllib.parse import urlsplit

import pytest
from playwright.sync_api import sync_playwright

import spiderkit
from spiderkit import export
from spiderkit.fetchers import Files
from spiderkit.testing import Reply, Site
from tests.export.pages import png

CONTENT_TYPES = [
    "text/html charset=utf-8",
    "html",
    "charset=utf-8",
    "text/plain, TEXT/HTML",
    "application/octet-stream, text/html",
    "text/html, text/plain",
    "text/html, */*",
    "text/html, junk,",
    "text/html(comment)",
    "text/html;charset=koi8-r, text/html",
    "text/html;charset=koi8-r, text/html;charset=gbk",
    "text/plain;charset=koi8-r, text/html",
    'text/html;a=", text/plain;charset=gbk";charset="koi\\8-r"',
    "text/html;xcharset=gbk;charset=koi8-r;charset=gbk",
]
REFRESHES = [
    "0; url=/to?a",
    "0;URL = '/to?b'x",
    '0.1,url="/to?c',
    "0 /to?d,e",
    ".0;../to?f#g",
    "0; url=/to?caf\xc3\xa9",
]
DISPOSITIONS = [
    "attachment; filename=two words.zip",
    'ATTACHMENT;FileName = "a;\\b.zip"; filename=second.zip',
    "attachment; filename*=UTF-8''th%C3%A9.zip; filename=the.zip",
    "attachment; filename*=iso-8859-1'fr'%E9t%E9.zip",
    "attachment; filename*=UTF-8''%FF.zip; filename=fallback.zip",
    'attachment; filename="=?UTF-8?B?w6dhLnppcA==?="',
    'attachment; filename="caf%C3%A9%201.zip"',
    'attachment; filename="na\xc3\xafve.zip"',
    "filename=untyped.zip",
    "inline; filename=inline.zip",
]
PLACES = """<!doctype html><body background=body.png>
<table background=table.png><thead background=thead.png><tr background=tr.png>
<th background=th.png>a<tbody background=tbody.png><tr><td background=td.png>a</table>
<picture><source srcset=source.png><img></picture><image src=image.png>
<input type=image src=input.png><video poster=poster.png></video>
<svg><filter id=f><feImage href="filter.png"/></filter>
<image href="svg.png" filter="url(#f)"/></svg>
<iframe srcdoc="<img src=a.png><body style='background:url(b.png)'>
<iframe srcdoc='<img src=&quot;c.png?a&amp;amp;amp;b&quot;>'></iframe>"></iframe>
<img data-src=lazy.png><img data-srcset="set.png 1x">
<script>for (const image of document.images) Object.assign(image, image.dataset)</script>"""


@pytest.fixture(scope="module")
def tab(chromium_program):
    with sync_playwright() as playwright:
        rules = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        browser = playwright.chromium.launch(executable_path=chromium_program, args=[rules])
        page = browser.new_page()
        page.set_default_timeout(90_000)
        yield page
        browser.close()


def numbered(replies):
    """A site with the replies at /0, /1 and so on, and a page that has a frame for each."""
    routes = {f"/{number}": reply for number, reply in enumerate(replies)}
    frames = "".join(f"<iframe src={path}></iframe>" for path in routes)
    return Site({**routes, "/": frames, "/to": "<p>Arrived"})


def pages_of(site, count, **options):
    urls = [site.url(f"/{number}") for number in range(count)]
    pages = {page.url: page for page in spiderkit.crawl(urls, delay=0, max_depth=0, **options)}
    return [pages[url] for url in urls]


def test_content_type(tab):
    body = "<!doctype html><meta charset=utf-8>"
    with numbered(Reply(body, content_type=each) for each in CONTENT_TYPES).serve() as site:
        tab.goto(site.url("/"))
        seen = tab.evaluate(
            """Array.from(frames, ({document}) =>
                document.contentType == "text/html" ? document.characterSet.toLowerCase() : null)"""
        )
        read = [page.html and page.document.encoding for page in pages_of(site, len(seen))]
    assert dict(zip(CONTENT_TYPES, read, strict=True)) == dict(
        zip(CONTENT_TYPES, seen, strict=True)
    )


def test_refresh(tab):
    replies = (Reply("<base href=/b/>", headers={"Refresh": each}) for each in REFRESHES)
    with numbered(replies).serve() as site:
        tab.goto(site.url("/"))
        tab.wait_for_function("Array.from(frames).every(each => each.location.pathname == '/to')")
        seen = tab.evaluate("Array.from(frames, each => each.location.href.split('#')[0])")
        assert [page.links[0].url for page in pages_of(site, len(seen))] == seen


def test_content_disposition(tab, tmp_path):
    replies = [
        Reply("PK", content_type="application/zip", headers={"Content-Disposition": each})
        for each in DISPOSITIONS
    ]
    unknown_type = {"Content-Disposition": "download; filename=page.html"}
    replies.append(Reply("<p>", headers=unknown_type))
    with numbered(replies).serve() as site:
        tab.goto(site.url("/to"))
        seen = []
        for number in range(len(replies)):
            with tab.expect_download() as download:
                tab.evaluate(f"location = '/{number}'")
            seen.append(download.value.suggested_filename)
        pages = pages_of(site, len(seen), fetcher=Files(tmp_path))
    assert [page.file.path.name for page in pages] == seen


def test_what_chromium_loads_is_crawled_and_loads_from_a_mirror(tab, tmp_path):
    def load(url):
        with tab.context.browser.new_page() as fresh:
            loaded = set()
            fresh.on("requestfinished", lambda request: loaded.add(request.url))
            fresh.goto(url, wait_until="networkidle", timeout=90_000)
            return {each for each in loaded if ".png" in each}

    with Site({"/": PLACES, "/robots.txt": ""}, default=png()).serve() as site:
        live = load(site.url("/"))
        pages = list(spiderkit.crawl(site.url("/"), delay=0, scope=spiderkit.Scope(assets=True)))
    assert {page.url for page in pages[1:]} == live
    copied = load(export.mirror(pages, tmp_path).path.as_uri())
    assert [urlsplit(url).scheme for url in copied] == ["file"] * len(live)
