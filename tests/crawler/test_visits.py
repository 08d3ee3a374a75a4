"""Every visit ends in exactly one page."""

import asyncio

import pytest

import spiderkit
from spiderkit import Document, Failure, Link, Request, Response, Retry
from spiderkit.testing import Reply, Site, VirtualClock
from tests.crawler.sites import crawler_of, links, paths, redirect, requested, star, start


def test_the_first_script_on_a_real_port():
    site = Site({"/": "<title>Home</title>" + links("/a", "/missing"), "/a": "<title>A</title>"})
    with site.serve():
        seen = [(p.status, p.url, p.title) for p in spiderkit.crawl(site.url(), delay=0)]
    assert seen == [
        (200, site.url("/"), "Home"),
        (200, site.url("/a"), "A"),
        (404, site.url("/missing"), "Not found"),
    ]


def test_each_kind_of_ending_is_one_page():
    site = Site(
        {
            "/robots.txt": "User-agent: *\nDisallow: /private",
            "/": links("/moved", "/missing", "/private", "/broken", "mailto:a@example.test"),
            "/moved": redirect("/"),
            "/broken": Reply(status=500),
        }
    )
    crawl = start(site)
    pages = list(crawl)
    assert {path: (p.status, p.ok) for path, p in zip(paths(pages), pages, strict=True)} == {
        "/": (200, True),
        "/moved": (302, False),
        "/missing": (404, False),
        "/private": (None, False),
        "/broken": (500, False),
    }
    stats = crawl.stats
    assert (stats.pages, stats.ok, stats.retries, stats.requests) == (5, 1, 2, 7)
    assert (stats.errors, stats.statuses[404]) == ({"robots": 1}, 1)
    assert (stats.stop_reason, stats.pending, stats.complete) == ("finished", 1, False)
    assert "/private" not in site.paths


def test_depth_and_referrer():
    site = Site({"/": links("/a"), "/a": links("/b"), "/b": links("/c"), "/c": ""})
    crawl = start(site, max_depth=2)
    assert [(p.depth, p.referrer) for p in crawl] == [
        (0, None),
        (1, site.url("/")),
        (2, site.url("/a")),
    ]
    assert crawl.stats.skipped == {"depth": 1}


def test_a_shorter_way_found_later_counts():
    class ShortcutLast(spiderkit.Prioritizer):
        def score(self, link):
            return -1 if link.url.endswith("/shortcut") else 0

    site = Site(
        {"/": links("/a", "/shortcut"), "/a": links("/b"), "/b": links("/c")},
        default=lambda hit: links("/c"),
    )
    pages = list(start(site, max_depth=2, prioritizer=ShortcutLast()))
    assert (paths(pages)[-1], pages[-1].depth) == ("/c", 2)


@pytest.mark.parametrize("limit", [0, 1, 7, 30])
def test_max_pages_is_exact_and_fetches_no_more(limit):
    site = star(50)
    crawl = start(site, max_pages=limit, per_host=8)
    assert len(list(crawl)) == len(requested(site)) == limit
    assert (crawl.stats.stop_reason, crawl.stats.pending) == (
        "max_pages",
        50 - limit if limit else 1,
    )


def test_a_site_that_just_fits_max_pages_is_finished():
    assert start(star(5), max_pages=5).run().stop_reason == "finished"


def test_max_pages_counts_each_run_and_the_next_carries_on():
    site = star(25)
    crawler = crawler_of(site, per_host=4)
    runs = [paths(crawler.crawl(site.url(), max_pages=10)) for _ in range(4)]
    assert [len(run) for run in runs] == [10, 10, 5, 0]
    assert len({path for run in runs for path in run}) == 25


def test_max_seconds():
    clock = VirtualClock(0)
    stats = start(star(100), delay=1, max_seconds=10.5, clock=clock).run()
    assert (stats.pages, stats.stop_reason, clock.now()) == (10, "max_seconds", 10.5)


def test_urls_are_fetched_as_written_and_compared_loosely():
    hrefs = ["HTTP://Example.TEST/Doc/aB?k=Xy", "/doc/ab?k=xy", "/i.php?/t/7/&z=1&flag"]
    site = Site({"/": links(*hrefs, "/p?b=2&a=1", "/p?a=1&b=2&utm_source=x#top")})
    start(site).run()
    assert requested(site)[1:] == ["/Doc/aB?k=Xy", "/doc/ab?k=xy", hrefs[2], "/p?b=2&a=1"]


def test_own_url_key():
    site = Site({"/": links("/A", "/a")})
    assert paths(start(site, url_key=str.lower)) == ["/", "/A"]


def test_bad_links_are_counted_and_lose_no_others():
    crawl = start(Site({"/": links("/one", "http://[your-host]/", "http://", "/two")}))
    assert paths(crawl) == ["/", "/one", "/two"]
    assert crawl.stats.skipped == {"invalid": 2}


def test_an_error_pages_links_are_not_followed():
    site = Site({"/": Reply(links("deeper/"), status=404)})
    (page,) = start(site)
    assert len(page.links) == 1


def test_a_password_in_a_link_is_not_used():
    site = Site({"/": links("http://user:pw@example.test/a")})
    assert paths(start(site)) == ["/", "/a"]


def test_retries_back_off_until_one_succeeds():
    clock = VirtualClock(0)
    answers = iter([Reply(status=500), Reply(status=502), "<title>Up</title>"])
    site = Site({"/": lambda hit: next(answers)}, clock=clock)
    (page,) = start(site, clock=clock, retry=Retry(backoff=5))
    assert page.title == "Up"
    assert [hit.at for hit in site.hits[1:]] == [0, 5, 15]


@pytest.mark.parametrize(("status", "tries"), [(500, 1), (503, 3)])
def test_a_post_is_repeated_only_if_it_cannot_have_acted(status, tries):
    site = Site({"/": Reply(status=status)})
    start(site, Request(site.url(), form={"a": "1"})).run()
    assert len(requested(site)) == tries


def test_a_failure_is_a_page_after_its_retries():
    class TimesOut(Site):
        async def fetch(self, request, context):
            response = await super().fetch(request, context)
            if request.url.endswith("/robots.txt"):
                return response
            return Response(request=request, error=Failure(kind="timeout", message="slow"))

    site = TimesOut()
    (page,) = start(site, retry=Retry(attempts=2))
    assert (page.error.kind, len(requested(site))) == ("timeout", 2)


def test_urls_behind_an_unreachable_robots_txt_are_kept_for_the_next_run():
    clock = VirtualClock()
    site = Site({"/robots.txt": Reply(status=503), "/": "<title>Home</title>"})
    crawler = crawler_of(site, clock=clock)
    crawl = crawler.crawl(site.url())
    assert [page.error.kind for page in crawl] == ["robots_unreachable"]
    assert (crawl.stats.pending, requested(site)) == (1, [])
    del site["/robots.txt"]
    clock.advance(86_400)
    assert [page.title for page in crawler.crawl()] == ["Home"]


@pytest.mark.anyio
async def test_a_slow_host_holds_up_no_other():
    others_done = asyncio.Event()

    class OneSlowHost(Site):
        async def fetch(self, request, context):
            if "slow.test" in request.url:
                await others_done.wait()
            return await super().fetch(request, context)

    site = OneSlowHost({"http://example.test/": links(*range(20))})
    urls = []
    async for page in start(site, ["http://slow.test/", site.url()], concurrency=2):
        urls.append(page.url)
        if len(urls) == 21:
            others_done.set()
    assert urls[21:] == ["http://slow.test/"]


@pytest.mark.parametrize(("options", "most"), [({"per_host": 3}, 6), ({"concurrency": 1}, 1)])
def test_requests_under_way_stay_within_the_limits(options, most):
    class Counting(Site):
        active = peak = 0

        async def fetch(self, request, context):
            self.active += 1
            self.peak = max(self.peak, self.active)
            await asyncio.sleep(0.002)
            self.active -= 1
            return await super().fetch(request, context)

    site = Counting({"/": links(*range(20))})
    start(site, ["http://a.test/", "http://b.test/"], **options).run()
    assert site.peak == most


def test_a_body_can_be_declined():
    site = Site({"/": links("/film"), "/film": Reply(b"x" * 99, content_type="video/mp4")})
    _, film = start(site, wants_body=lambda head: head.mime == "text/html")
    assert (film.ok, film.body, film.response.declined) == (True, b"", True)


def test_the_crawler_completes_a_parsers_links():
    class Lines(spiderkit.Parser):
        async def parse(self, response, link):
            return Document(links=[Link(url=line) for line in response.body.decode().split()])

    site = Site({"/d/": "a#part mailto:x http://[ ../b", "/d/a": "", "/b": ""})
    first, *rest = start(site, site.url("/d/"), parser=Lines())
    assert [(link.url, link.fragment, link.depth, link.source) for link in first.links] == [
        (site.url("/d/a"), "part", 1, first.url),
        (site.url("/b"), "", 1, first.url),
    ]
    assert (paths(rest), first.links.invalid) == (["/d/a", "/b"], ["http://["])


def test_an_observer_sees_a_page_before_its_links_and_can_rescore():
    calls = []

    class Promotes(spiderkit.Prioritizer):
        def score(self, link):
            calls.append(("score", link.url))
            return 0

        def observe(self, page):
            calls.append(("observe", page.url))
            return {site.url("/4"): 9, "not a URL": 1} if page.url.endswith("/1") else None

    site = star(5)
    assert paths(start(site, prioritizer=Promotes())) == ["/", "/1", "/4", "/2", "/3"]
    assert calls[:3] == [("score", site.url()), ("observe", site.url()), ("score", site.url("/1"))]


def test_one_status_or_kind_to_retry_needs_no_list():
    assert Retry(statuses=503, kinds="timeout") == Retry(statuses=[503], kinds=["timeout"])
    with pytest.raises(spiderkit.UsageError, match="statuses"):
        Retry(statuses=["503"])


def test_selecting_within_an_element():
    (page,) = start(Site({"/": "<li><b>1</b></li><li><b>2</b></li>"}))
    assert [page.css("b", within=item)[0].text for item in page.css("li")] == ["1", "2"]


def test_in_looks_for_a_url(tmp_path):
    site, store, seed = Site({"/": ""}), spiderkit.MemoryStore(), "http://example.test/?b=1&a=2"
    start(site, seed, store=store).run()
    start(site, seed, state=tmp_path / "c.db").run()
    with spiderkit.open(tmp_path / "c.db") as collection:
        for pages in (store, collection):
            assert seed in pages
            assert site.url("/other") not in pages


@pytest.mark.parametrize("per_host", [1, 2])
def test_the_next_page_keeps_its_distance_from_the_last_subrequest(per_host):
    clock = VirtualClock()
    site = Site({"/": links("/next")}, default="", clock=clock)

    class Renders:
        async def fetch(self, request, context):
            response = await site.fetch(request, context)
            if request.url == site.url():
                await context.subfetch(Request(site.url("/app.js")), site)
            return response

    start(Renders(), site.url(), clock=clock, delay=5, per_host=per_host).run()
    assert site.paths == ["/robots.txt", "/", "/app.js", "/next"]
    assert [hit.at - site.hits[0].at for hit in site.hits] == [0, 5, 10, 15]
