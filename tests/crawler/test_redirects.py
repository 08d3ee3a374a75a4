import pytest

import spiderkit
from spiderkit import Request, Scope
from spiderkit.testing import Reply, Site
from tests.crawler.sites import links, paths, redirect, requested, start


def test_links_resolve_against_the_final_url_and_hops_add_no_depth():
    site = Site({"/guide": redirect("/guide/", 301), "/guide/": links("setup")})
    pages = list(start(site, site.url("/guide"), max_depth=1))
    assert paths(pages) == ["/guide", "/guide/", "/guide/setup"]
    assert [page.depth for page in pages] == [0, 0, 1]
    assert (pages[0].redirect_to, pages[0].error) == (site.url("/guide/"), None)
    assert pages[1].link.kind == "redirect"


def test_a_redirect_to_itself_that_sets_a_cookie_is_two_requests_and_one_page():
    def shop(hit):
        if hit.headers.get("cookie") == "seen=y":
            return "<title>Shop</title>"
        return redirect("/shop", **{"Set-Cookie": "seen=y"})

    with Site({"/shop": shop}).serve() as site:
        assert [page.title for page in spiderkit.crawl(site.url("/shop"), delay=0)] == ["Shop"]
    assert requested(site) == ["/shop", "/shop"]


def test_a_bounce_through_another_page_comes_back():
    site = Site(
        {
            "/": lambda hit: (
                "<title>In</title>" if "/consent" in site.paths else redirect("/consent")
            ),
            "/consent": redirect("/"),
        }
    )
    assert [(page.status, page.title) for page in start(site)][1:] == [(302, None), (200, "In")]


def test_a_redirect_to_another_spelling_of_itself_is_followed():
    site = Site({"/a?utm_source=x": redirect("/a"), "/a": "<title>A</title>"})
    (page,) = start(site, site.url("/a?utm_source=x"))
    assert (page.url, page.title) == (site.url("/a"), "A")


@pytest.mark.parametrize(
    "target",
    [
        lambda hit: "/",
        lambda hit: "/b" if hit.path == "/" else "/",
        lambda hit: f"/?n={int(hit.query.get('n', 0)) + 1}",
    ],
    ids=["itself", "pair", "endless"],
)
def test_a_loop_ends_at_the_hop_limit(target):
    site = Site({"/robots.txt": ""}, default=lambda hit: redirect(target(hit)))
    crawl = start(site)
    assert list(crawl)[-1].error.kind == "too_many_redirects"
    assert (len(requested(site)), crawl.stats.pending) == (21, 0)


def test_a_hop_out_of_scope_is_recorded_and_not_followed():
    site = Site({"/": links("/out?id=4"), "/out": redirect("http://other.test/")})
    crawl = start(site)
    assert [page.redirect_to for page in crawl] == [None, "http://other.test/"]
    assert crawl.stats.skipped == {"host": 1}
    assert all("other.test" not in hit.url for hit in site.hits)


def test_robots_txt_and_exclude_apply_to_each_hop():
    site = Site(
        {
            "/robots.txt": "User-agent: *\nDisallow: /private",
            "/a": redirect("/private"),
            "/b": redirect("/logout"),
        }
    )
    stats = start(site, [site.url("/a"), site.url("/b")], scope=Scope(exclude="logout")).run()
    assert (requested(site), stats.errors, stats.skipped) == (
        ["/a", "/b"],
        {"robots": 1},
        {"exclude": 1},
    )


def test_a_redirect_to_a_visited_page_is_no_error():
    site = Site({"/final": links("/alias"), "/alias": redirect("/final", 301)})
    crawl = start(site, site.url("/final"))
    assert [(page.status, page.error) for page in crawl] == [(200, None), (301, None)]
    assert (requested(site), crawl.stats.retries) == (["/final", "/alias"], 0)


@pytest.mark.parametrize("location", ["mailto:a@example.test", "http://[", "file:///etc/passwd"])
def test_a_bad_location_is_a_named_error(location):
    (page,) = start(Site({"/": redirect(location)}))
    assert (page.status, page.error.kind, page.redirect_to) == (302, "invalid_redirect", None)


@pytest.mark.parametrize(("sent", "path"), [("/\xc3\xa9", "/%C3%A9"), ("/\xe9", "/%E9")])
def test_raw_bytes_in_a_location_are_escaped(sent, path):
    assert paths(start(Site({"/": redirect(sent)}))) == ["/", path]


@pytest.mark.parametrize(
    ("status", "method", "body"), [(302, "GET", b""), (303, "GET", b""), (307, "POST", b"q=1")]
)
def test_a_post_is_redirected_as_in_a_browser(status, method, body):
    site = Site({"/": redirect("/next", status)})
    pages = list(start(site, Request(site.url(), form={"q": 1}, data={"id": 7})))
    assert (site.hits[-1].method, site.hits[-1].body) == (method, body)
    assert [page.data for page in pages] == [{"id": 7}, {"id": 7}]


@pytest.mark.parametrize(("status", "method"), [(301, "PUT"), (302, "PUT"), (303, "GET")])
def test_only_a_303_turns_other_methods_into_get(status, method):
    site = Site({"/": redirect("/next", status)})
    start(site, Request(site.url(), method="PUT", body=b"x")).run()
    assert site.hits[-1].method == method


def test_a_bounce_through_a_page_that_is_queued_already_comes_back():
    def shop(hit):
        return "<title>In</title>" if "/consent" in site.paths else redirect("/consent")

    site = Site({"/": links("/shop", "/consent"), "/shop": shop, "/consent": redirect("/shop")})
    assert list(start(site))[-1].title == "In"


def test_a_loop_of_pages_that_are_all_queued_already_ends():
    site = Site({"/": links("/a", "/b"), "/a": redirect("/b"), "/b": redirect("/a")})
    assert start(site, per_host=4).run().errors == {"too_many_redirects": 1}


def test_a_page_that_redirects_to_itself_keeps_its_referrer():
    site = Site({"/": links("/a"), "/a": lambda hit: "" if len(site.hits) > 3 else redirect("/a")})
    page = list(start(site))[-1]
    assert (page.status, page.referrer, page.link.kind) == (200, site.url(), "a")


def test_a_redirect_with_a_broken_body_is_followed():
    broken = Reply("not gzip", status=301, headers={"Location": "/b", "Content-Encoding": "gzip"})
    with Site({"/": broken, "/b": "<title>B</title>"}).serve() as site:
        assert list(spiderkit.crawl(site.url(), delay=0))[-1].title == "B"
