"""How a crawl treats routes as pages. The links are in the markup, so no Chromium is started."""

import pytest

import spiderkit
from spiderkit import audit, export
from spiderkit.browser import BrowserFetcher
from spiderkit.fetchers import Cached
from spiderkit.testing import Reply, Site
from tests.browser.sites import redirect

pytest.importorskip("playwright")


def links_to(*hrefs):
    return "".join(f'<a href="{href}">link</a>' for href in hrefs)


def start(site, seeds=("/",), hash_routes=True, **options):
    fetcher = BrowserFetcher(site, render=lambda response: False, hash_routes=hash_routes)
    origin = site.url("/")[:-1]
    return spiderkit.crawl([origin + seed for seed in seeds], fetcher=fetcher, delay=0, **options)


def paths(site, pages):
    return sorted(page.url.removeprefix(site.url("/")[:-1]) for page in pages)


@pytest.mark.parametrize("options", [{}, {"url_key": lambda url: spiderkit.url_key(url).lower()}])
def test_each_route_is_a_page_and_anchors_are_not(options):
    hrefs = (
        "#/a",
        "#/a#part",
        "#!b",
        "#/",
        "#!/",
        "#top",
        "#/é",
        "#/%C3%A9",
        "#/p?id=1",
        "#/p?id=2",
    )
    site = Site({"/": links_to(*hrefs)})
    pages = list(start(site, **options))
    assert paths(site, pages) == ["/", "/#!b", "/#/%C3%A9", "/#/a", "/#/p?id=1", "/#/p?id=2"]
    assert {page.response.url for page in pages} == {site.url("/")}
    assert all(link.source == page.url for page in pages for link in page.links)
    assert paths(site, start(site, ["/#/a"], hash_routes=False)) == ["/"]


def test_a_cache_keeps_routes_apart(tmp_path):
    site = Site({"/": links_to("#/a", "#/b")})
    browser = BrowserFetcher(site, render=lambda response: False, hash_routes=True)
    for _ in range(2):
        spiderkit.crawl(site.url(), fetcher=Cached(tmp_path, browser), delay=0).run()
        assert site.paths.count("/") == 3


def test_docsifys_headings_are_anchors():
    site = Site({"/": "<script>$docsify = {}</script>" + links_to("#/a?id=one", "#/?id=two")})
    home, route = start(site)
    assert [(link.url, link.fragment) for link in home.links] == [
        (route.url, "one"),
        (home.url, "two"),
    ]


def test_seeds_redirects_and_follow_keep_the_route():
    site = Site({"/app": redirect("/app/"), "/app/": "<p>text"})
    pages = []
    with start(site, ["/app#/a", "/app#/b"], follow=False) as crawl:
        for page in crawl:
            pages.append(page)
            if page.ok:
                crawl.follow(page, "#/c")
    assert paths(site, pages) == ["/app#/a", "/app#/b", "/app/#/a", "/app/#/b", "/app/#/c"]


@pytest.mark.parametrize(
    "href", ["#/logout", "#!logout", "?x=1#/posts/7/delete", "#!action=delete"]
)
def test_a_route_that_acts_is_skipped(href):
    site = Site({"/index.html": links_to(href, "#/how-to-delete")})
    crawl = start(site, ["/index.html"], scope=spiderkit.Scope(skip_actions=True))
    assert paths(site, crawl) == ["/index.html", "/index.html#/how-to-delete"]
    assert crawl.stats.skipped["action"] == 1


def test_a_collection_finds_explains_audits_and_mirrors_routes(tmp_path):
    png = Reply(b"png", content_type="image/png")
    site = Site({"/": "<img src=a.png>" + links_to("#/a/b", "#/hidden"), "/a.png": png})
    scope = spiderkit.Scope(exclude=["hidden"], assets=True)
    start(site, state=tmp_path / "state", scope=scope).run()
    route, hidden = site.url("/") + "#/a/b", site.url("/") + "#/hidden"
    with spiderkit.open(tmp_path / "state") as collection:
        assert collection.get(route + "#part").url == collection.explain(route).url == route
        assert collection.get(site.url("/") + "#/").url == site.url("/")
        assert hidden not in collection
        assert collection.explain(hidden).reason == "exclude"
        assert list(audit.links(collection).unchecked) == [hidden]
        home = export.mirror(collection, tmp_path / "mirror").path
    assert 'href="index@a_b.html"' in home.read_text()
    assert f'href="{hidden}"' in home.read_text()
    assert 'src="a.png"' in home.with_name("index@a_b.html").read_text()
