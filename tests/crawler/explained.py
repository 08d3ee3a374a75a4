"""A site with a URL for each explanation, which the tests of every back end crawl."""

import spiderkit
from spiderkit.testing import Reply, Site
from tests.crawler.sites import links, redirect, start

HOME = "http://example.test"
SCOPE = spiderkit.Scope(exclude=[r"\.exe$", r"\.zip$"])
EXPECTED = {
    "/ok": ("fetched", None, None),
    "/ok#part": ("fetched", None, None),
    "/ok?utm_source=mail": ("folded", None, HOME + "/ok"),
    "/old": ("redirected", None, HOME + "/ok"),
    "/copy": ("fetched", "duplicate", HOME + "/ok"),
    "/gone": ("failed", "status", None),
    "/private": ("refused", "robots", None),
    "/a.zip": ("refused", "exclude", None),
    "/b?utm_source=mail": ("refused", "nofollow", None),
    "/deeper": ("refused", "depth", None),
    "/x/x/x/x/x": ("refused", "repeated_path", None),
    "http://other.test/": ("refused", "host", None),
    "http://other.test/moved": ("refused", "host", None),
    "/orphan": ("never_linked", None, None),
}
IN_STORED_PAGES = {
    "/logo.png": ("refused", "asset", None),
    "/help": ("refused", "error_page", None),
}


def site():
    hrefs = "/ok /old /away /copy /gone /private /a.zip /deep /x/x/x/x/x http://other.test/"
    return Site(
        {
            "/robots.txt": "User-agent: *\nDisallow: /private",
            "/": links(*hrefs.split()) + '<a rel=nofollow href="/b">b</a><img src="/logo.png">',
            "/ok": "Tea",
            "/copy": "Tea",
            "/old": redirect("/ok"),
            "/away": redirect("http://other.test/moved"),
            "/gone": Reply(links("/help"), status=404),
            "/deep": links("/deeper"),
        }
    )


def crawl_site(**options):
    crawl = start(site(), **{"scope": SCOPE, "max_depth": 1, "duplicates": "exact", **options})
    crawl.run()
    return crawl


def ask(crawl, path):
    return crawl.explain(spiderkit.normalize_url(path, HOME))


def answers(crawl, paths):
    found = {path: ask(crawl, path) for path in paths}
    return {path: (each.code, each.reason, each.other) for path, each in found.items()}


def check_stored(state):
    expected = EXPECTED | IN_STORED_PAGES
    first = crawl_site(state=state, max_pages=1)
    with spiderkit.open(state) as collection:
        assert ask(first, "/ok") == ask(collection, "/ok")
        assert (ask(first, "/ok").code, ask(first, "/ok").referrer) == ("waiting", HOME + "/")
        resumed = crawl_site(state=state)
        assert answers(resumed, expected) == answers(collection, expected) == expected
        assert ask(collection, "/a.zip") == ask(first, "/a.zip")
