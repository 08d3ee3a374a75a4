import gzip
import random

import pytest

import spiderkit
from spiderkit import Link, Page, Request, Response, Scope, audit
from spiderkit.testing import Reply
from tests.audit.sites import anchors, crawl, paths, redirect, sitemap

NOINDEX = "<meta name=robots content=noindex>"
CONTEXT = '"@context": "https://schema.org"'


def page(head="", body="<h1>Heading</h1>", title=None):
    return lambda path: f"<title>{title or path}</title>{head}{body}"


def canonical(url):
    return f"<link rel=canonical href='{url}'>"


def hreflang(*pairs):
    links = (pair.split("=") for pair in pairs)
    return "".join(f"<link rel=alternate hreflang={code} href={url}>" for code, url in links)


def json_ld(text):
    return page(f"<script type=application/ld+json>{text}</script>")


def prose(seed, length=400):
    return " ".join(f"w{each}" for each in random.Random(seed).choices(range(5000), k=length))


def article(text):
    return page(body=f"<h1>Heading</h1><p>{text}")


def site(routes):
    routes = {path: each(path) if callable(each) else each for path, each in routes.items()}
    return {
        "/": "<h1>Home</h1>" + anchors(*(path for path in routes if "sitemap" not in path)),
        "/robots.txt": "User-agent: *\nDisallow: /private",
        "/sitemap.xml": sitemap("/"),
        **routes,
    }


def indexing(routes, scope=None):
    return audit.indexing(crawl(site(routes), sitemaps=True, scope=scope or Scope(assets=True)))


def codes(findings):
    return {f"{paths([each.url])[0]} {each.code}" for each in findings}


def test_a_sound_site_has_no_findings():
    languages = hreflang("en-gb=/en", "zh-Hant-TW=/zh", "x-default=/en")
    result = indexing(
        {
            "/en": page(languages + canonical("/en"), f"<h1>A</h1><p>{prose(1)}"),
            "/zh": page(languages, f"<h1>A</h1><p>{prose(1)}"),
            "/print": page(canonical("/en"), f"<p>{prose(1)}"),
            "/half": article(prose(1, 300) + prose(2, 100)),
            "/data": json_ld(f'[{{{CONTEXT}, "@type": "Book"}}]'),
            "/social": page("<meta property=og:image content=/a.png>"),
            "/tile": page("<meta name=msapplication-TileImage content=/none.png>"),
            "/a.png": Reply(b"png", content_type="image/png"),
            "/reloads": page("<meta http-equiv=refresh content=30>"),
            "/help": page(title="How to mend a page not found error"),
            "/status": page(body=f"<h1>404 Not Found</h1><p>{prose(3)}"),
            "/rooms/404": page(body="<h1>404</h1>"),
            "/index": redirect("/"),
            "/sitemap.xml": sitemap("/", "/en", "/zh"),
        }
    )
    assert (result, result.unchecked) == ([], [])


@pytest.mark.parametrize(
    ("target", "in_sitemap", "as_canonical"),
    [
        (None, "broken", "broken"),
        (page(title="Page not found"), "broken", "broken"),
        (redirect("/"), "redirect", "redirect"),
        (page("<meta http-equiv=refresh content='0;url=/'>"), "redirect", "redirect"),
        (page(NOINDEX), "noindex", "noindex"),
        (Reply("text", headers={"X-Robots-Tag": "none"}), "noindex", "noindex"),
        (page(canonical("/")), "non_canonical", "chain"),
        (page(canonical("/a")), "non_canonical", "chain"),
        (Reply("<p>a", headers={"Link": "</>; rel=canonical"}), "non_canonical", "chain"),
        ("private", "blocked", "blocked"),
    ],
)
def test_a_target_that_cannot_be_indexed(target, in_sitemap, as_canonical):
    path = "/private" if target == "private" else "/target"
    routes = {"/a": page(canonical(path)), "/b": page(hreflang("en=/b", f"de={path}"))}
    found = codes(indexing({**routes, path: target, "/sitemap.xml": sitemap(path)}))
    assert {f"{path} sitemap_{in_sitemap}", f"/a canonical_{as_canonical}"} <= found
    assert "/b hreflang_bad_target" in found


@pytest.mark.parametrize(
    ("route", "code"),
    [
        (page(NOINDEX, body="Text"), "noindex"),
        (page(canonical("/a") + canonical("/")), "canonical_conflict"),
        (page(canonical("file:///a.html")), "canonical_invalid"),
        *((page(hreflang(f"{it}=/a")), "hreflang_invalid") for it in ("en-UK", "en_US", "jp")),
        (page(body="<h2>Small</h2>"), "missing_h1"),
        (page(title="long " * 15), "long_title"),
        (page(title="長" * 36), "long_title"),
        (page(title="Seite nicht gefunden | Laden"), "soft_404"),
        (page(body="<h1>Oops! That page can’t be found.</h1>"), "soft_404"),
        (page(body="<h1>Shop</h1><p>Sorry, the page you asked for does not exist."), "soft_404"),
        (page(body="<h1>404</h1>"), "soft_404"),
        ("<html><body></body></html>", "soft_404"),
        (Reply("<p>Moved", headers={"Refresh": "0; url=/"}), "meta_refresh"),
        *(
            (json_ld(text), "invalid_json_ld")
            for text in ('{"a":,}', "1", '{"@type": "Book"}', f'{{{CONTEXT}, "a": NaN}}')
        ),
        (json_ld("[" * 100_000), "invalid_json_ld"),
        (page("<meta name=twitter:image content='/no such.png?a=1&amp;b'>"), "broken_social_image"),
        (page("<meta property=og:image content='/'>"), "broken_social_image"),
        (page(body="<h1>A</h1><img data-src=/none.png>"), "broken_image"),
        (page(body="<div id=root></div><script>start()</script>"), "needs_browser"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_fault_of_one_page(route, code):
    assert codes(indexing({"/a": route})) == {f"/a {code}"}


def test_hreflang_links_must_agree():
    routes = {
        "/en": page(hreflang("en=/en", "de=/de", "de=/at")),
        "/de": page(hreflang("en=/en")),
        "/at": page(),
    }
    expected = {"/en hreflang_conflict", "/en hreflang_no_return", "/de hreflang_no_self"}
    assert codes(indexing(routes)) == expected


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_hreflang_in_a_sitemap_and_a_header(pack):
    links = "<x:link hreflang='en-UK' href='/en'/><x:link hreflang='de' href='/de'/>"
    xml = (
        f"<urlset xmlns:x='http://www.w3.org/1999/xhtml'><url><loc>/en</loc>{links}</url></urlset>"
    )
    header = "</en>; rel=alternate; hreflang=en, </de>; rel=alternate; hreflang=de"
    routes = {"/en": page(), "/de": Reply("<h1>Hallo</h1>", headers={"Link": header})}
    routes["/sitemap.xml"] = Reply(pack(xml.encode()), content_type="application/xml")
    assert codes(indexing(routes)) == {"/en hreflang_invalid"}


def test_missing_pages_that_redirect():
    lost = {f"/old/{number}": redirect("/") for number in range(5)}
    routes = {"/a.pdf": redirect("/error", 302), "/error": page(title="Not Found"), **lost}
    assert codes(indexing({**routes, "/en": redirect("/")})) == {f"{it} soft_404" for it in routes}


@pytest.mark.parametrize("text", [prose(1), "again and again " * 200], ids=["prose", "repeats"])
def test_duplicate_content(text):
    routes = {"/a": article(text), "/b": article(text + " more"), "/c": article(prose(2))}
    assert codes(indexing(routes)) == {"/a duplicate_content", "/b duplicate_content"}


def test_what_was_not_fetched_is_unchecked(caplog):
    head = canonical("http://other.test/") + "<meta property=og:image content=/a.png>"
    result = audit.indexing(crawl({"/": f"{head}<img src=/b.png>"}))
    said = " ".join(each.message for each in result.unchecked)
    assert result == []
    assert all(part in said for part in ("other.test", "a.png", "b.png", "No sitemap"))
    assert "lists 4" in caplog.text


def test_without_bodies_the_rest_is_found_and_the_gap_is_said(tmp_path):
    routes = {"/a": page(hreflang("en-UK=/a"), f"<p>{prose(1)}"), "/b": page("", f"<p>{prose(1)}")}
    state = spiderkit.SQLiteState(tmp_path / "crawl.db", bodies=False)
    live = audit.indexing(crawl(site({**routes, "/c": json_ld("{")}), sitemaps=True, state=state))
    with spiderkit.open(state) as collection:
        stored = audit.indexing(collection)
    assert codes(live) - codes(stored) == {"/c invalid_json_ld"}
    assert len(stored) == 5
    assert "/c not_checked" in codes(stored.unchecked)


def test_the_later_visit_counts():
    before, after = (crawl(site({"/a": page(head)}), sitemaps=True) for head in (NOINDEX, ""))
    assert audit.indexing([*before, *after]) == []


def test_a_rendered_page_is_judged_by_what_the_server_sent():
    url, rendered = "http://example.test/", "<div id=root><h1>Shop</h1></div>"
    sent = b"<div id=root></div><script>start()</script>"
    response = Response(request=Request(url), status=200, body=sent, rendered=rendered)
    document = spiderkit.parse(rendered, url=url)
    shown = Page(key=url, link=Link(url=url), response=response, document=document)
    assert codes(audit.indexing([shown])) == {"/ needs_browser"}


def test_a_sitemap_that_cannot_be_used_is_said():
    robots = "Sitemap: http://example.test/lost.xml\nSitemap: http://example.test/bad.xml"
    result = indexing({"/robots.txt": robots, "/bad.xml": Reply("<a", content_type="text/xml")})
    assert codes(result) == {"/lost.xml sitemap_broken"}
    assert "/bad.xml not_checked" in codes(result.unchecked)


def test_a_guessed_sitemap_is_not_a_page_of_the_site():
    assert indexing({"/sitemap.xml": page(title="Page not found")}) == []
