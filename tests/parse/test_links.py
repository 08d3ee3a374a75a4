import copy
import pickle

import pytest
from attrs import evolve

from spiderkit import Link, Links, parse

URL = "http://example.test/d/page.html"
SITE = "http://example.test"


def links_of(body, **options):
    return parse(body, url=URL, **options).links


def paths(body, **options):
    return [link.url.removeprefix(SITE) for link in links_of(body, **options)]


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_link_knows_its_text_place_and_source(line_end):
    lines = ["<p>", '<a href="a#top">One <b>t</b>wo', "</a>", "<A REL='NoFollow,me' HREF=/b>B</A>"]
    links = links_of(line_end.join(lines))
    first = Link(url=f"{SITE}/d/a", fragment="top", text="One two", source=URL, depth=1, line=2)
    assert links[1] == Link(
        url=f"{SITE}/b",
        text="B",
        rel=("nofollow", "me"),
        nofollow=True,
        source=URL,
        depth=1,
        line=4,
    )
    assert links[0] == links[-2] == first


@pytest.mark.parametrize(
    ("markup", "kind", "asset"),
    [
        ('<area href="/x">', "area", False),
        ('<iframe src="/x"></iframe>', "iframe", False),
        ('<frameset><frame src="/x">', "frame", False),
        ('<link rel="next" href="/x">', "link", False),
        ('<link rel="alternate" href="/x">', "link", False),
        ('<link rel="canonical" href="/x">', "link", False),
        ('<noscript><a href="/x">x</a></noscript>', "a", False),
        ('<svg><a xlink:href="/x">', "a", False),
        ('<meta http-equiv="Refresh" content="5;/x">', "meta", False),
        ('<link rel="alternate stylesheet" href="/x">', "link", True),
        ('<link rel="shortcut icon" href="/x">', "link", True),
        ('<link rel="preload" imagesrcset="/x 2x">', "link", True),
        ('<img src="/x">', "img", True),
        ('<script src="/x"></script>', "script", True),
        ('<video poster="/x">', "video", True),
        ('<audio src="/x">', "audio", True),
        ('<source srcset="/x">', "source", True),
        ('<track src="/x">', "track", True),
        ('<embed src="/x">', "embed", True),
        ('<object data="/x">', "object", True),
        ('<input type=IMAGE src="/x">', "input", True),
        ('<body background="/x">', "body", True),
        ('<svg><use href="/x#icon"/>', "use", True),
        ("<style>@import '/x';</style>", "css", True),
        ('<td STYLE = "background: URL(&quot;/x&quot;)">', "css", True),
    ],
)
def test_kinds(markup, kind, asset):
    assert [(each.url, each.kind, each.asset) for each in links_of(markup)] == [
        (f"{SITE}/x", kind, asset)
    ]


@pytest.mark.parametrize(
    "markup",
    [
        '<link rel="dns-prefetch" href="//cdn.example.test">',
        '<link rel="preconnect dns-prefetch" href="//cdn.example.test">',
        '<link rel="pingback" href="/xmlrpc.php">',
        '<a href="mailto:a@example.test"><a href="javascript:go()"><img src="data:,x">',
        '<img src=""><iframe src=" "></iframe><svg><use href="#icon"/></svg><a name="x">',
        '<input src="/x">',
        '<meta http-equiv="refresh" content="30"><meta name="refresh" content="0;/x">',
        '<!-- <a href="/x"> -->',
        """<div title='<a href="/x">' data-x="> <a href=/x>">""",
        """<script>"<a href='/x'>"; '<p style="a:url(/x)">'</script>""",
        '<script><!-- <script></script><a href="/x"> --></script>',
        '<textarea><a href="/x"></textarea><plaintext></plaintext><a href="/x">',
        '<p>style="a:url(/x)"</p>',
        '<a href="/x"',
    ],
)
def test_what_is_no_link(markup):
    document = parse(markup, url=URL)
    assert (list(document.links), document.links.invalid, document.warnings) == ([], (), ())


def test_a_bad_link_costs_no_other():
    hrefs = ["/one", "http://[your-host]/#x", "http://", "/two"]
    document = parse("".join(f'<a href="{href}">x</a>' for href in hrefs), url=URL)
    assert list(document.links.targets()) == [f"{SITE}/one", f"{SITE}/two"]
    assert document.links.invalid == ("http://[your-host]/#x", "http://")
    assert document.warnings == ("invalid link: 'http://[your-host]/#x'", "invalid link: 'http://'")


@pytest.mark.parametrize(
    ("href", "path", "fragment"),
    [
        ("\n  /ne\nxt\t ", "/next", ""),
        ("/a #b\nc ", "/a%20", "bc"),
        ("/?a=1&amp;b=2&#38;c&copy=3&notit;", "/?a=1&b=2&c&copy=3&notit;", ""),
        ("/?a&amp;amp;b", "/?a&amp;b", ""),
        ("/a&num;b&amp;c", "/a", "b&c"),
        ("/a&#" + "0" * 5000 + "98;", "/ab", ""),
        ("/a&#" + "9" * 5000 + ";\0", "/a%EF%BF%BD%EF%BF%BD", ""),
        ("", "/d/page.html", ""),
    ],
    ids=lambda value: value[:20],
)
@pytest.mark.parametrize("tag", ['<a href="{}">', "<A HREF = '{}' href=/other>"])
def test_an_href_is_read_as_a_browser_does(tag, href, path, fragment):
    (link,) = links_of(tag.format(href))
    assert (link.url, link.fragment) == (SITE + path, fragment)


def test_the_first_real_base_counts_wherever_it_stands():
    markup = '<!-- <base href="http://old.example.test/"> --><a href="faq">'
    assert paths(markup) == ["/d/faq"]
    late = markup + "<!-- x -->" * 1000 + '<base target=x><base href="/v2/"><base href="/v3/">'
    assert paths(late) == ["/v2/faq"]
    assert paths('<base href="http://[">' + markup) == ["/d/faq"]


@pytest.mark.parametrize(
    "content", ["0; url=start", "0,URL = 'start' junk", "1.5 start", " 0;url=&quot;start"]
)
def test_meta_refresh_honours_base(content):
    markup = f'<base href="/v2/"><meta content="{content}" http-equiv="refresh">'
    assert paths(markup) == ["/v2/start"]


def test_srcset_keeps_commas_inside_urls():
    markup = '<img srcset="/i/w_200,h_100/p.jpg 1x, /i/w_400,h_200/p.jpg 2x">'
    assert paths(markup) == ["/i/w_200,h_100/p.jpg", "/i/w_400,h_200/p.jpg"]
    assert paths('<img srcset=",/a, /b (1,2) 2x,/c">') == ["/a", "/b", "/c"]


def test_a_query_is_in_the_encoding_of_the_page():
    body = b'<a href="/top&#9733;?q=\xe9&#9733;">'
    found = paths(body, content_type="text/html; charset=windows-1252")
    assert found == ["/top%E2%98%85?q=%E9%26%239733%3B"]


@pytest.mark.parametrize(
    ("content", "text"),
    [
        ('<img src="data:," alt="R&amp;D"> lab</a> after', "R&D lab"),
        ("<div>a</div><div>b</div><!-- </a> --><script>'</a>'</script>c</A>", "a b c"),
        ("never closed <a name=next>other", "never closed"),
        ("x" * 2000, "x" * 1000),
    ],
    ids=["alt", "markup", "unclosed", "long"],
)
def test_anchor_text(content, text):
    assert links_of('<a href="/x">' + content)[0].text == text
    assert links_of("<a href=/x>" + content)[0].text == text


@pytest.mark.parametrize("assets", [False, True])
@pytest.mark.parametrize("nofollow", [False, True])
def test_targets_are_those_of_a_plain_list_of_the_links(assets, nofollow):
    markup = """<p style="a:url(/s)"><img src=/a><a rel=nofollow href=/a><a href="mailto:x">
        <a href="/b#1"><a href="/a"><a href="/a"><a href="/b#2"><a rel=nofollow href=/c>"""
    expected = Links(links_of(markup)).targets(assets=assets, nofollow=nofollow)
    found = links_of(markup).targets(assets=assets, nofollow=nofollow)
    assert list(found.items()) == list(expected.items())


def test_references_in_styles_come_last_and_count_from_the_start():
    markup = '<style>\na{b:url(/s)}</style>\n<a href="/a">'
    assert [(link.url, link.line) for link in links_of(markup)] == [
        (f"{SITE}/a", 3),
        (f"{SITE}/s", 2),
    ]
    assert links_of(markup)[1].kind == links_of(markup)[-1].kind == "css"
    assert links_of('<p style="a:url(/s)">')
    assert not links_of("<p>")


def test_links_are_whole_frozen_records_however_they_are_reached():
    links = links_of('<a href="a#b">a</a>\n<img src=i alt=x>\n<p style="background:url(c)">')
    assert list(links) == [links[at] for at in (2, 1, 0)][::-1] == [evolve(each) for each in links]
    assert [each.line for each in links] == [1, 2, 3]
    with pytest.raises(AttributeError):
        links[0].url = URL


def test_a_document_can_be_pickled_and_copied():
    document = parse('<a href="/a">a</a><a href="http://">', url=URL)
    for twin in (pickle.loads(pickle.dumps(document)), copy.deepcopy(document)):
        assert (twin.links, twin.links.invalid, twin.text) == (document.links, ("http://",), "a")


@pytest.mark.parametrize(
    ("css", "found"),
    [
        ("@import \"a\"; @IMPORT url( b ) print; @import'c';", ["a", "b", "c"]),
        ("p{a:url('a b');b:URL(\n\"c\" )}", ["a%20b", "c"]),
        (r"p{a:url(a\)b);b:url('\61 \'')}", ["a)b", "a'"]),
        ('p{a:image-set("a" 1x, url(b) 2x, "c" type("image/png")); content:"d"}', ["a", "b", "c"]),
        ('/* url(a) */ p{content:"url(b)"; a:blurl(c); b:url(#d); c:url(); d:url(data:,e)}', []),
        ("@namespace url(http://www.w3.org/1999/xhtml);", []),
        ('p{content:"unclosed\n; a:url(a)}', ["a"]),
    ],
)
def test_style_sheets(css, found):
    assert paths(css, content_type="text/css") == [f"/d/{name}" for name in found]
