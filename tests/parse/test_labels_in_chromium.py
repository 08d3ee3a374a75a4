"""Codings, XHTML and legacy encodings, read here and by Chromium."""

import gzip
import zlib

import brotli
import pytest
from playwright.sync_api import sync_playwright

import spiderkit
from spiderkit.testing import Reply, Site

HTML = b"<title>Tea</title><p>Green <a href='/next'>tea</a>"
GZIP = gzip.compress(HTML)
EVERY_FIELD = GZIP[:3] + b"\x1e" + GZIP[4:10] + b"\2\0xx" + b"name\0comment\0" + b"??" + GZIP[10:]
CODED = [
    ("gzip", GZIP[:-8]),
    ("gzip", GZIP[:-3]),
    ("gzip", GZIP[:-8] + bytes(8)),
    ("gzip", GZIP + b"<!-- cached -->"),
    ("gzip", EVERY_FIELD),
    ("deflate", zlib.compress(HTML)[:-4]),
    ("deflate", GZIP[10:-8]),
    ("br", brotli.compress(HTML)),
]
ELEMENTS = "title script style textarea iframe noscript noframes noembed xmp template select a h1"
XHTML = """<?xml version="1.0"?><html xmlns="http://www.w3.org/1999/xhtml"><head><title>Tea</title>
    <script>//<![CDATA[\nlet a = "<b/>"//]]></script></head>
    <body>{}<p>Green <a href="/next">tea</a> <![CDATA[<b> &amp; cake]]></p></body></html>"""
SEEN = """[document.title, document.body.innerText.trim(),
           [...document.links].map(link => link.href)]"""


@pytest.fixture(scope="module")
def tab(chromium_program):
    with sync_playwright() as playwright:
        offline = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        browser = playwright.chromium.launch(executable_path=chromium_program, args=offline)
        yield browser.new_page()
        browser.close()


def test_pages_read_as_in_chromium(tab):
    replies = [Reply(body, headers={"Content-Encoding": coding}) for coding, body in CODED]
    closed = "".join(f"<{name}/><{name} class='a' />" for name in ELEMENTS.split())
    for mime in "application/xhtml+xml", "application/xml":
        replies.append(Reply(XHTML.format(closed), content_type=mime))
    with Site({f"/{n}": reply for n, reply in enumerate(replies)}).serve() as site:
        urls = [site.url(f"/{n}") for n in range(len(replies))]
        pages = list(spiderkit.crawl(urls, delay=0, max_depth=0))
        assert len(pages) == len(replies)
        for page in pages:
            tab.goto(page.url)
            assert page.error is None, page.url
            assert [page.title, page.text, list(page.links.targets())] == tab.evaluate(SEEN)


@pytest.mark.parametrize(
    ("encoding", "body"),
    [
        ("euc-jp", b"".join(bytes([0xAD, cell]) for cell in range(0xA1, 0xBF)) + b"\xad\xea"),
        ("euc-jp", "東京本店 ｶﾀｶﾅ é丂 \\~".encode("euc_jp")),
        ("iso-2022-jp", b"\x1b(I6@6E\x1b$BEl5~\x1b(B"),
        ("shift_jis", "①髙﨑㈱".encode("cp932")),
        ("big5", "價格表 嘅啲碁".encode("big5hkscs")),
        ("big5", b"\xa3\xe1\xa3\xc0 5"),
        ("euc-jp", b"\xfc\xe2\xf9\xf5"),
        ("gbk", b"\x80 5"),
        ("iso-2022-jp", b"\x1b$B-!\x1b(B"),
        ("euc-kr", "똠방각하".encode("cp949")),
        ("gb2312", "镕€𠀀".encode("gb18030")),
    ],
)
def test_legacy_encodings_read_as_in_chromium(tab, encoding, body):
    decode = "([label, bytes]) => new TextDecoder(label).decode(new Uint8Array(bytes))"
    content_type = f"text/plain; charset={encoding}"
    document = spiderkit.parse(body, url="http://example.test/", content_type=content_type)
    assert (document.text, document.warnings) == (tab.evaluate(decode, [encoding, [*body]]), ())
