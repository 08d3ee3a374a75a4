"""Inputs on which a careless pattern takes quadratic time, which the tests' timeout would catch."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spiderkit import Link, Page, Request, Response, parse, rewrite_links
from tests.parse.test_against_html5lib import PIECES

URL = "http://example.test/d/page.html"
MORE_PIECES = [
    *[
        "<style>",
        "url(",
        ")",
        "\\",
        "@import",
        "image-set(",
        "/*",
        "*/",
        " style=",
        " srcset=",
        ",",
    ],
    *["<svg>", "</svg>", "/>", "<template>", "</template>", "<h1>", " id=", " alt=", "<base href="],
    *["<meta http-equiv=refresh content=", "0;", "<meta charset=", "utf-16", "gbk", "iso-2022-kr"],
]


def read_everything(body, content_type="text/html"):
    document = parse(body, url=URL, content_type=content_type)
    return document, (list(document.links), document.text, document.headings, document.anchors)


@pytest.mark.parametrize("unit", ['<a href="', "<!--", "<a "])
def test_something_unclosed_a_million_times(unit):
    document = parse('<title>t</title><a href="/first">x</a>' + unit * 1_000_000, url=URL)
    assert (document.title, document.links[0].url) == ("t", "http://example.test/first")


@pytest.mark.parametrize(
    ("start", "unit"),
    [
        *(("", unit) for unit in ('<a href="', "<a href='x' ", "<!--", "<!", "<", "<div>", "&#")),
        ("<script>", "<!--<script>"),
        ("", "<script><!--</script>"),
        ("", "<svg><title/>"),
        ("", "<template>"),
        ("", "<h1><b>"),
        ("<a", ' x="y"'),
        ("<p style=url(x)", " style"),
        ("<img srcset='", "a (b"),
        ("<meta http-equiv=refresh content='0", " \t"),
        ("<meta http-equiv=content-type content='", "charset  "),
        *(("<style>", unit) for unit in ("url(", "url('", "/* ", '"\\', "image-set(", "type(")),
    ],
)
def test_long_runs(start, unit):
    document, _ = read_everything("<title>t</title>" + start + unit * 40_000 + "'>")
    assert document.title == "t"


def test_links_past_the_limit_are_left_out_and_the_rest_is_read():
    document = parse('<a href="/a">' * 100_001 + "<script>x</script><title>t</title>end", url=URL)
    assert (len(document.links), document.title, document.text) == (100_000, "t", "end")
    assert document.warnings == ("only the first 100,000 links were read",)


def test_a_huge_base_is_ignored():
    document = parse(f'<base href="/{"b" * 3000}/"><a href="x">', url=URL)
    assert document.links[0].url == "http://example.test/d/x"
    assert "<base href> is longer" in document.warnings[0]


def test_many_invalid_links_give_few_warnings():
    document = parse("".join(f'<a href="http://[{n}">' for n in range(50)), url=URL)
    assert (len(document.links.invalid), len(document.warnings)) == (50, 11)


@pytest.mark.parametrize("content_type", ["text/html", "text/css"])
@given(
    st.lists(
        st.sampled_from(PIECES + MORE_PIECES * 3).map(str.encode) | st.binary(max_size=2),
        max_size=40,
    ).map(b"".join)
)
def test_any_bytes_can_be_read_and_rewritten(content_type, body):
    document, (links, *_) = read_everything(body, content_type)
    response = Response(request=Request(URL), headers={"Content-Type": content_type}, body=body)
    page = Page(key=URL, link=Link(url=URL), response=response, document=document)
    rewritten = parse(rewrite_links(page, lambda link: "/new"), url=URL, content_type=content_type)
    assert [link.url for link in rewritten.links] == ["http://example.test/new"] * len(links)
