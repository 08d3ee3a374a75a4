import re
import tracemalloc

import pytest

import spiderkit
from spiderkit import MemoryFrontier, Scope
from spiderkit.testing import Reply, Site
from tests.crawler.sites import links, paths, redirect, star, start

ELSEWHERE = [
    "https://example.test/secure",
    "http://www.example.test/www",
    "http://blog.example.test/blog",
    "http://example.test:8080/port",
    "http://other.test/other",
    "http://notexample.test/lookalike",
]


@pytest.mark.parametrize(
    ("scope", "reached"),
    [
        (None, "secure www"),
        (Scope(hosts="Other.test"), "secure www other"),
        (Scope(hosts=["http://example.test:8080/"]), "secure www port"),
        (Scope(domains=["example.test"]), "secure www blog port"),
        (Scope(hosts=["other.test:80", "blog.example.test:443"]), "secure www other"),
        (Scope(domains=["example.test:80"]), "secure www blog"),
        (Scope(any_host=True), "secure www blog port other lookalike"),
        (Scope(any_host=True, include=["/w", "/blog$"], exclude="www"), "blog"),
        (Scope(include=re.compile("SECURE", re.IGNORECASE)), "secure"),
        (lambda link: link.url.startswith("http:"), "www"),
    ],
)
def test_what_is_in_scope(scope, reached):
    crawl = start(Site({"/": links(*ELSEWHERE)}), scope=scope)
    _, *pages = crawl
    assert {page.url.rpartition("/")[2] for page in pages} == set(reached.split())
    assert crawl.stats.skipped.total() == len(ELSEWHERE) - len(pages)


def test_a_skipped_url_counts_once():
    site = Site({"/": links("/a", "http://other.test/"), "/a": links("http://other.test/")})
    assert start(site).run().skipped == {"host": 1}


def test_a_function_sees_every_link_to_a_target():
    site = Site({"/": '<a href="/2">2</a> <a href="/3">3</a> <a href="/2">Next</a>'})
    assert paths(start(site, scope=lambda link: link.text == "Next")) == ["/", "/2"]


def test_where_a_seed_redirects_is_in_scope_and_stays_so():
    site = Site({"http://example.test/": redirect("http://new.test/"), "/": links("/a")})
    site["/a"] = links("/b")
    frontier = MemoryFrontier()
    start(site, frontier=frontier, max_pages=2, scope=Scope(include="/[ab]$")).run()
    assert paths(start(site, (), frontier=frontier)) == ["http://new.test/a", "http://new.test/b"]


def test_the_scope_is_remembered_until_another_is_given():
    site = Site({"/": links("/a", "/b", "/c"), "/a": links("/skip"), "/b": links("/skip")})
    frontier = MemoryFrontier()
    start(site, frontier=frontier, max_pages=1, scope=Scope(exclude="skip")).run()
    assert paths(start(site, frontier=frontier, max_pages=1)) == ["/a"]
    assert paths(start(site, frontier=frontier, scope=Scope(exclude="/c"))) == ["/b", "/skip"]
    assert paths(start(site, frontier=frontier, scope=Scope())) == ["/c"]


def test_assets_are_fetched_on_request_even_at_the_edge():
    site = Site(
        {
            "/docs/": '<link rel=stylesheet href="/s.css"><img src="/i.png"><a href="/docs/a">',
            "/s.css": Reply("p { background: url(dot.png) }", content_type="text/css"),
        }
    )
    seed = site.url("/docs/")
    assert paths(start(site, seed)) == ["/docs/", "/docs/a"]
    scope = Scope(assets=True, include="/docs/")
    assert set(paths(start(site, seed, scope=scope, max_depth=0))) == {
        "/docs/",
        "/s.css",
        "/i.png",
        "/dot.png",
    }


def test_external_links_are_checked_politely_and_not_crawled():
    site = Site(
        {
            "http://example.test/": links(*(f"http://other.test/{p}" for p in ("a", "old", "no"))),
            "http://other.test/robots.txt": Reply("User-agent: *\nDisallow: /no"),
            "http://other.test/a": links("/deeper"),
            "http://other.test/old": redirect("http://third.test/new"),
        }
    )
    _, *pages = start(site, scope=Scope(external="check"))
    assert {page.url: page.status for page in pages} == {
        "http://other.test/a": 200,
        "http://other.test/old": 302,
        "http://other.test/no": None,
        "http://third.test/new": 404,
    }
    assert all(page.external and not page.body for page in pages)


@pytest.mark.parametrize(
    "home",
    [
        '<a href="/a" rel="NoFollow">',
        '<meta name="robots" content="nofollow"><a href="/a">',
        Reply('<a href="/a">', headers={"X-Robots-Tag": "none"}),
    ],
)
def test_nofollow(home):
    site = Site({"/": home})
    assert start(site).run().skipped == {"nofollow": 1}
    assert paths(start(site, scope=Scope(obey_nofollow=False))) == ["/", "/a"]


def test_a_nofollow_target_is_reached_by_a_plain_link():
    site = Site({"/": '<a href="/b" rel=nofollow></a>' + links("/a"), "/a": links("/b")})
    assert paths(start(site)) == ["/", "/a", "/b"]


def test_max_pages_per_host_holds_over_runs():
    site, frontier = star(20), MemoryFrontier()
    seeds = ["http://a.test/", "http://b.test/"]
    options = {"frontier": frontier, "per_host": 8, "scope": Scope(max_pages_per_host=5)}
    urls = paths(start(site, seeds, max_pages=3, **options)) + paths(start(site, seeds, **options))
    assert [sum(url.startswith(seed) for url in urls) for seed in seeds] == [5, 5]


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"include": "("}, "include"),
        ({"exclude": ["*.pdf"]}, r"\*\.pdf"),
        ({"hosts": ["example.org/docs"]}, "example.org/docs"),
        ({"hosts": ["*.example.org"]}, "domains cover subdomains"),
        ({"domains": [3]}, "not 3"),
        ({"any_host": "no"}, "any_host"),
        ({"hosts": None}, "not None"),
        ({"external": "follow"}, "external"),
        ({"max_pages_per_host": 0}, "max_pages_per_host"),
    ],
)
def test_a_bad_scope_is_refused(options, named):
    with pytest.raises(spiderkit.UsageError, match=named):
        Scope(**options)


def test_huge_urls_that_were_skipped_do_not_fill_memory():
    def page(hit):
        number = int(hit.path[1:])
        return links(f"/{number + 1}") + f'<a href="/{number}{"x" * 2**20}">'

    crawl = start(Site({"/robots.txt": ""}, default=page), "http://example.test/0", max_pages=48)
    tracemalloc.start()
    try:
        held = [tracemalloc.get_traced_memory()[0] for _ in crawl]
    finally:
        tracemalloc.stop()
    assert crawl.stats.skipped == {"url_length": 48}
    assert max(held) < 40 * 2**20
