import base64
import json
from datetime import UTC, datetime

import pytest

from spiderkit import Heading, UsageError, parse

URL = "http://example.test/d/page.html"


@pytest.mark.parametrize(
    ("markup", "title"),
    [
        ("<TITLE>\n A &amp;\r\n <b>B </Title ><title>second</title>", "A & <b>B"),
        ("<svg><title>icon</title><svg></svg><title/><style/></svg><title>page</title>", "page"),
        ("<svg/><title>page</title>", "page"),
        ("<title></title>", ""),
        ("<!-- <title>no</title> -->", None),
    ],
)
def test_title(markup, title):
    assert parse(markup, url=URL).title == title


def test_meta_and_canonical():
    document = parse(
        """<noscript><img src=x></noscript><meta NAME=Robots content="noindex">
        <meta name=robots content=nofollow><meta property="og:title" content="A &amp; B">
        <meta http-equiv=Content-Language content=fi><meta name=empty>
        <link rel=Canonical href="../c#x"><link rel=canonical href=/second>""",
        url=URL,
    )
    expected = {"robots": "noindex, nofollow", "og:title": "A & B", "content-language": "fi"}
    assert document.meta == expected
    assert document.canonical == "http://example.test/c"


@pytest.mark.parametrize(
    "tags",
    [
        '<meta name="date-revision-yyyymmdd" content="20240305">',
        '<meta property="article:modified_time" content="2024-03-05T02:00:00+02:00">',
        '<meta name="DCTERMS.modified" content="2024-03-05">',
        '<meta itemprop="dateModified" content="2024-03-05">',
        '<meta name=og:updated_time content=soon><meta name=last-modified content="5 March 2024">',
    ],
)
def test_modified(tags):
    assert parse(tags, url=URL).modified == datetime(2024, 3, 5, tzinfo=UTC).timestamp()


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("<title>t</title><h1>One</h1><p>t<b>w</b>o\r\n  three<BR>four", "One\ntwo three\nfour"),
        ("<table><tr><td>a<td>b<tr><td>c", "a b\nc"),
        ('a<IMG title=">" alt="&lt;b&gt; &amp;lt;"><img/alt=c><img>d', "a <b> &lt; c d"),
        ("a<script>'<p>x'</script><style>p{}</style><!-- x -->b", "ab"),
        ("<template>x<template>y</template>z</template>shown<template>never", "shown"),
        ("<noscript>a</noscript> <iframe>x</iframe>b", "a b"),
        ("<textarea><b>a</b></textarea>", "<b>a</b>"),
        ("1 < 2 &amp;lt; &copy &notit; &#x80;\0&nbsp;x", "1 < 2 &lt; © ¬it; € x"),
        ("shown<p title='unclosed>hidden", "shown"),
    ],
)
def test_text(markup, text):
    assert parse(markup, url=URL).text == text


def test_headings_and_anchors():
    document = parse(
        """<H1 ID=top>A <i>b</i></H1><h2><img alt=c src=x><h3 id="d&amp;e">d</h3>e<hr>
        <a name='f' id=g></a><input name=no><p title="id=no" id=""><!-- <h4 id=no> -->
        <script>"<h5 id=no>"</script>""",
        url=URL,
    )
    levels = [(1, "A b"), (2, "c"), (3, "d")]
    assert list(document.headings) == [Heading(level=level, text=text) for level, text in levels]
    assert document.anchors == {"top", "d&e", "f", "g"}


def test_a_byte_order_mark_beats_the_header():
    body = b"\xef\xbb\xbf<p>na\xc3\xafve"
    document = parse(body, url=URL, content_type="text/html; charset=windows-1252")
    assert (document.text, document.html, document.encoding) == ("naïve", "<p>naïve", "utf-8")


@pytest.mark.parametrize(
    "declaration",
    [
        "<META CHARSET=KOI8-R>",
        "<meta charset=none><meta content='text/html;charset = koi8-r' http-equiv=content-type>",
        "<script>'<meta charset=big5>'</script>" + "<p>" * 9000 + "<meta charset=koi8-r>",
        '<?xml version="1.0" encoding="koi8-r"?>',
    ],
    ids=["meta", "pragma", "late", "xml"],
)
def test_a_page_declares_its_encoding(declaration):
    document = parse(f"{declaration}чай".encode("koi8-r"), url=URL, default_encoding=pytest.fail)
    assert (document.text, document.encoding, document.warnings) == ("чай", "koi8-r", ())


def test_text_that_is_already_decoded_stays_as_it_is():
    markup = "<meta charset=koi8-r>thé \ufffd"
    document = parse(markup, url=URL, content_type="text/html; charset=big5")
    assert (document.html, document.warnings) == (markup, ())


@pytest.mark.parametrize("content_type", ["text/html", "text/plain"])
@pytest.mark.parametrize("default", ["windows-1252", "latin-1", lambda body: "latin_1"])
def test_default_encoding(content_type, default):
    document = parse(b"th\xe9", url=URL, content_type=content_type, default_encoding=default)
    assert (document.text, document.warnings) == ("thé", ())


@pytest.mark.parametrize("default", ["utf-8", lambda body: None, lambda body: "cp037"])
def test_bytes_that_do_not_decode_give_a_warning(default):
    document = parse(b"th\xe9", url=URL, default_encoding=default)
    assert document.text == "th\ufffd"
    assert "not valid utf-8" in document.warnings[0]


@pytest.mark.parametrize("default", ["klingon", None, ""])
def test_an_unknown_default_encoding_is_refused(default):
    with pytest.raises(UsageError, match="default_encoding"):
        parse(b"", url=URL, default_encoding=default)


def test_a_style_sheet_declares_its_encoding():
    document = parse(b'@charset "latin1";a{b:url(/\xe9)}', url=URL, content_type="text/css")
    assert document.links[0].url == "http://example.test/%C3%A9"


def test_public_encoding_cases(public_data):
    lines = (public_data / "encoding/extra.jsonl").read_text("utf-8").splitlines()
    warned = []
    for case in map(json.loads, lines):
        body = base64.b64decode(case["body_b64"])
        document = parse(body, url=URL, content_type=case["content_type"])
        if document.warnings:
            warned.append(case["id"])
        else:
            assert document.text == case["text"], case["id"]
    assert warned == ["undeclared-1252", "undeclared-1251"]
