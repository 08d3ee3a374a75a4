"""A request that is dropped is counted, and the loss of its data is warned of."""

import pytest

import spiderkit
from spiderkit import Request, Retry
from spiderkit.testing import Reply, Site, VirtualClock
from tests.crawler.sites import redirect


@pytest.fixture
def site():
    pages = {"/old": redirect("/a"), "/older": redirect("/a"), "/list": "<a href=a>2</a>"}
    with Site(pages, default=lambda hit: "item").serve() as site:
        yield site


@pytest.fixture
def scrape(site, caplog, tmp_path):
    """Follows each link with its text. Gives the data that came, the counts and the warnings."""

    def scrape(home, seeds=None, **options):
        site["/"] = home
        caplog.clear()
        options = {"follow": False, "delay": 0, "state": tmp_path / "s.db", **options}
        crawl, data = spiderkit.crawl(seeds or site.url(), **options), []
        for page in crawl:
            for link in page.css("a"):
                crawl.follow(page, link, data=link.text)
            data += [page.data] if page.ok and page.data else []
        warnings = [each for each in caplog.messages if each.startswith("the data for")]
        return data, crawl.stats.skipped, len(warnings)

    return scrape


@pytest.mark.parametrize("refresh", [False, True])
@pytest.mark.parametrize(("first", "second"), [("a", "a"), ("a", "old"), ("old", "older")])
@pytest.mark.parametrize("other", ["1", "2"])
def test_two_ways_to_one_page(scrape, first, second, other, refresh):
    home = f"<a href={first}>1</a><a href={second}>{other}</a>"
    data, skipped, warnings = scrape(home, refresh=refresh)
    assert (len(data), skipped, warnings) == (1, {"seen": 1}, other != "1")


def test_each_reason_gives_one_warning(scrape):
    targets = ["mailto:a@b.example", "tel:1", "http://[", "http://outside.invalid/"]
    home = "".join(f"<a href={each}>1</a>" for each in targets)
    assert scrape(home) == ([], {"scheme": 2, "invalid": 1, "host": 1}, 3)


@pytest.mark.parametrize("refresh", [False, True])
@pytest.mark.parametrize("pages", [1, 2], ids=["waiting", "stored"])
def test_a_request_that_an_earlier_run_had(site, scrape, pages, refresh):
    class ListFirst(spiderkit.prioritizers.BreadthFirst):
        def score(self, link):
            return link.url.endswith("/list") * (pages == 1) + link.url.endswith("/a") / 2

    home = "<a href=a>1</a><a href=list></a>"
    options = {"prioritizer": ListFirst(), "refresh": refresh, "clock": VirtualClock(), "delay": 1}
    before, _, _ = scrape(home, max_pages=pages, **options)
    after, skipped, warnings = scrape(home, **options)
    assert before + after == ["1"]
    assert (skipped["seen"], warnings) == (2, 1)  # with the seed


def test_seeds_that_differ_only_in_data(site, scrape):
    def seeds(*values):
        return [Request(site.url(), data=value) for value in values]

    assert scrape("home", seeds((1,), 2)) == ([[1]], {"seen": 1}, 1)
    assert scrape("home", seeds((1,))) == ([], {"seen": 1}, 0)
    assert scrape("home", seeds(3)) == ([], {"seen": 1}, 1)
    assert scrape("home", seeds(4), refresh=True, follow=True) == ([4], {}, 0)


def test_a_refresh_counts_what_was_left_waiting(scrape):
    scrape("<a href=a>old</a><a href=b>old</a>", max_pages=1)
    assert scrape("<a href=a>new</a>", refresh=True) == (["new"], {"left_over": 2}, 1)


def test_a_refresh_replaces_the_data_of_a_url_that_waits_for_its_next_try(site, scrape):
    site["/a"], clock = Reply(status=500), VirtualClock()
    scrape("<a href=a>old</a>", clock=clock, retry=Retry(backoff=50), max_seconds=10)
    site["/a"] = "item"
    assert scrape("<a href=a>new</a>", clock=clock, refresh=True) == (["new"], {}, 0)
