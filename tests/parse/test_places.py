"""Every place of a page or feed that holds a URL is found, and can be rewritten."""

from html import escape

import pytest

import spiderkit
from spiderkit import Link, Page, Request, Response

URL = "http://a.test/d/page"
# Each has the paths of its links, with a "+" before those of assets.
PLACES = {
    "<table background=t.gif><TR BACKGROUND='r.gif'><td class=a background=\"d.gif\">": (
        "+d/t.gif +d/r.gif +d/d.gif"
    ),
    "<blockquote cite=/s></blockquote><q cite='Ann Lee'></q><del cite=why.html>": "s d/why.html",
    "<img lowsrc=l dynsrc=v longdesc=about.html><img longdesc='A barn'>": "+d/l +d/v d/about.html",
    "<html manifest=m><bgsound src=s><layer src=l><menuitem icon=i.png>": "+d/m +d/s d/l +d/i.png",
    "<object data=o archive='a b' codebase=../c classid=clsid:1>": "+d/o +c/a +c/b",
    "<param name=Movie value=m.swf><param name=loop value=a.b><param name=src value=1>": "+d/m.swf",
    "<applet code=x.Clock codebase=/j></applet><applet code=A archive='a,b'>": (
        "+j/x/Clock.class +d/a +d/b"
    ),
    "<svg><feImage href=f /><script xlink:href=s /><pattern href=#p /><mpath href='m#a'/>": (
        "+d/f +d/s +d/m"
    ),
    '<svg><cursor id="a" href="c"/></svg><td lazy-bg="l.png"><div id="b" nitro-bg="n.png">': (
        "+d/c +d/l.png +d/n.png"
    ),
    "<svg><path fill='url(#a)' mask='url(m#a)' style='fill:url(f#a)'/></svg>": "+d/f +d/m",
    "<noscript><img src=n></noscript><template><amp-img src=a></template>": "+d/n +d/a",
    "<img data-src=/a data-lazy-srcset='b.png 1x, c.png 2x' data-original='my d.png'>": (
        "+a +d/b.png +d/c.png +d/my%20d.png"
    ),
    "<img data-cfsrc=a.png><video data-poster=p.jpg></video><iframe data-src=/f>": (
        "+d/a.png +d/p.jpg f"
    ),
    "<h1 data-bg=\"url('/a')\"><x-y data-background-image=/b><a href=/c data-src=c.jpg>": (
        "+a +b c +d/c.jpg"
    ),
    "<img data-src='{{ a.png }}' data-lazy=true><p data-bg=#fff data-src=/api>": "",
    "<meta property=og:image content=/o><meta property=og:image:alt content=a/b>": "+o",
    "<iframe srcdoc='<a href=\"a?b&amp;amp;c\">x</a><p style=background:url(s)>'>": "d/a?b&c +d/s",
    "<iframe srcdoc=\"<base href=../b/><iframe srcdoc='<img srcset=i>'>\">": "+b/i",
    "<a href=/cdn-cgi/l/email-protection#1a2b></a><img src=/cdn-cgi/image/a>": "+cdn-cgi/image/a",
    "<a ping=/p itemtype=/t><head profile=/h><div src=/s href=/h><input src=/i>": "",
}


def page_of(html, **headers):
    response = Response(
        request=Request(URL),
        status=200,
        headers={"Content-Type": "text/html", **headers},
        body=html.encode(),
    )
    document = spiderkit.parse(html, url=URL)
    return Page(key=URL, link=Link(url=URL), response=response, document=document)


def paths(links):
    return ["+" * link.asset + link.url.removeprefix("http://a.test/") for link in links]


@pytest.mark.parametrize(("html", "expected"), PLACES.items())
def test_found_and_rewritten(html, expected):
    page = page_of(html)
    assert paths(page.links) == expected.split()
    assert page.warnings == ()
    body = spiderkit.rewrite_links(page, lambda link: link.url.replace(".test/", ".test/new/"))
    moved = [
        each.replace("+", "+new/") if "+" in each else "new/" + each for each in expected.split()
    ]
    if "applet" not in html:  # whose `code` is the name of a class
        assert paths(spiderkit.parse(body, url=URL).links) == moved


def test_a_link_in_a_srcdoc_has_its_text_and_the_line_of_the_frame():
    [link] = page_of("\n<iframe srcdoc='<a href=a hreflang=fr>Th&amp;eacute;</a>'>").links
    assert (link.text, link.line, link.hints) == ("Thé", 2, {"hreflang": "fr"})


@pytest.mark.parametrize("inner", ["<script>'</a>'</script>", "<style><!--</style>", "<b></b>"])
def test_raw_text_in_a_link_is_not_its_text(inner):
    page = page_of(f"""<a href="it's#a'b">Green {inner}tea</a><a href='"x"'>y</a><style>z""")
    found = [(link.url.rpartition("/")[2], link.fragment, link.text) for link in page.links]
    assert found == [("it's", "a'b", "Green tea"), ("%22x%22", "", "y")]


def test_documents_nested_too_deep_are_warned_of():
    html = ""
    for _ in range(10):
        html = f'<img src=i><iframe srcdoc="{escape(html)}"></iframe>'
    page = page_of(html)
    assert (len(page.links), page.warnings) == (9, ("a srcdoc nested over 8 deep was not read",))


def test_forms_are_not_links_but_a_copy_still_reaches_their_targets():
    page = page_of("<base href=/b/><form action=s><button formaction='t'></form><form action=''>")
    assert not page.links
    assert spiderkit.rewrite_links(page, lambda link: None) == (
        b'<base ><form action="http://a.test/b/s">'
        b"<button formaction='http://a.test/b/t'></form><form action=''>"
    )


def test_a_copy_declares_the_refresh_of_its_header():
    page = page_of("<head><title>Moved</title>", Refresh="3;URL='/new'")
    body = spiderkit.rewrite_links(page, lambda link: "new.html")
    assert body.startswith(b'<head><meta http-equiv="refresh" content="3; url=new.html"/><title>')


def test_link_headers_give_the_canonical_url_and_translations():
    header = '<fr>; rel=alternate; hreflang=fr, </x>; rel=canonical; anchor=other, </c>; rel=Canonical; anchor="page"'  # noqa: E501
    page = page_of("", Link=header)
    assert (page.canonical, page.links[0].hints) == ("http://a.test/c", {"hreflang": "fr"})
    assert page_of("<link rel=canonical href=/t>", Link=header).canonical == "http://a.test/t"


def test_xml_base_nests_and_ends_with_its_element():
    feed = """<feed xml:base="/notes/"><entry xml:base="2024/"><link href="a"/></entry>
        <entry><link xml:base="http://a.test/x/" href="b"/></entry>
        <entry><content xml:base="/no/"/><link href="c"/></entry>
        <entry xml:base="http://["><link>d</link></entry></feed>"""
    links = spiderkit.parse(feed, url=URL, content_type="application/atom+xml").links
    assert paths(links) == ["notes/2024/a", "x/b", "notes/c", "notes/d"]
