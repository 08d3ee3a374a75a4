import pytest

import spiderkit
from spiderkit import HttpxFetcher, Request, Scope
from spiderkit.testing import Reply, Site
from tests.crawler.sites import links, redirect, start

PAGE, ORIGIN = "https://a.test/page?q=1", "https://a.test/"
EVERYTHING = Scope(any_host=True, assets=True)
TARGETS = ("https://a.test/same", "https://b.test/other", "http://a.test/plain")


def referrers(site):
    return {hit.path: hit.headers.get("referer") for hit in site.hits}


@pytest.mark.parametrize("place", ["header", "meta", "attribute"])
@pytest.mark.parametrize(
    ("policy", "expected"),
    [
        ("unknown", [PAGE, ORIGIN, None]),
        ("no-referrer", [None, None, None]),
        ("no-referrer-when-downgrade", [PAGE, PAGE, None]),
        ("origin", [ORIGIN, ORIGIN, ORIGIN]),
        ("origin-when-cross-origin", [PAGE, ORIGIN, ORIGIN]),
        ("same-origin", [PAGE, None, None]),
        ("strict-origin", [ORIGIN, ORIGIN, None]),
        ("strict-origin-when-cross-origin", [PAGE, ORIGIN, None]),
        ("unsafe-url", [PAGE, PAGE, PAGE]),
    ],
)
def test_each_policy(place, policy, expected):
    attribute = f' referrerpolicy="{policy}"' * (place == "attribute")
    html = f'<meta name="referrer" content="{policy}">' * (place == "meta")
    html += "".join(f'<a href="{url}"{attribute}>x</a>' for url in TARGETS)
    headers = {"Referrer-Policy": policy} if place == "header" else {}
    site = Site({"/page": Reply(html, headers=headers)})
    start(site, "https://me:s3cret@a.test/page?q=1#top", scope=EVERYTHING).run()
    sent = referrers(site)
    assert [sent["/same"], sent["/other"], sent["/plain"]] == expected
    assert sent["/page?q=1"] is sent["/robots.txt"] is None


def test_a_redirect_keeps_the_first_referrer_and_can_only_shorten_it():
    site = Site(
        {
            "/seed": redirect(PAGE),
            "/page": links("/1", "/2", "/3"),
            "/1": redirect("/kept"),
            "/2": redirect("https://b.test/away"),
            "/away": redirect("https://a.test/back"),
            "/3": redirect("/hidden", **{"Referrer-Policy": "no-referrer"}),
        }
    )
    start(site, "https://a.test/seed", scope=EVERYTHING).run()
    expected = {"/page?q=1": None, "/kept": PAGE, "/away": ORIGIN, "/back": ORIGIN, "/hidden": None}
    assert expected.items() <= referrers(site).items()


def test_the_policy_survives_a_restart(tmp_path):
    site = Site({"/page": '<meta name="referrer" content="origin">' + links("/next")})
    for _ in range(2):
        start(site, PAGE, state=tmp_path / "crawl.db", max_pages=1).run()
    assert referrers(site)["/next"] == ORIGIN


def test_followed_links_obey_the_page():
    html = '<meta name="referrer" content="origin"><a href="/tag" rel="noreferrer">x</a>'
    site = Site({"/page": html})
    crawl = start(site, PAGE, follow=False)
    for page in crawl:
        if page.depth == 0:
            own = Request("/own", headers={"Referer": "https://mine.test/"})
            crawl.follow(page, ["/text", own, *page.css("a")])
    expected = {"/text": ORIGIN, "/own": "https://mine.test/", "/tag": None}
    assert expected.items() <= referrers(site).items()


def test_the_callers_referer_wins():
    with Site({"/": links("/next")}).serve() as site:
        seeds = [site.url(), Request(site.url("/own"), headers={"Referer": "http://seed.test/"})]
        fetcher = HttpxFetcher(headers={"Referer": "http://fetcher.test/"})
        spiderkit.crawl(seeds, fetcher=fetcher, delay=0).run()
    expected = {"/next": "http://fetcher.test/", "/own": "http://seed.test/"}
    assert expected.items() <= referrers(site).items()
