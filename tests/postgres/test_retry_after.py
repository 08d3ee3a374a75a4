"""A Retry-After that is too long to wait for holds for every worker."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import spiderkit
from spiderkit.testing import Reply, Site, VirtualClock
from tests.postgres.test_whole_crawls import SCOPE

DAY = 86_400
SEEDS = [f"http://busy.test/{number}" for number in range(3)]


def busy_once(seconds, path="/0"):
    replies = iter([Reply("", status=429, headers={"Retry-After": str(seconds)})])
    return Site({f"http://busy.test{path}": lambda hit: next(replies, "")}, default="")


def crawl(url, site, seeds=SEEDS, **options):
    politeness = options.pop("politeness", spiderkit.Polite(delay=0))
    return spiderkit.crawl(
        seeds, state=url, fetcher=site, scope=SCOPE, politeness=politeness, **options
    )


def errors(pages):
    return {page.error and page.error.kind for page in pages}


@pytest.mark.parametrize("path", ["/0", "/robots.txt"])
@pytest.mark.parametrize(("asked", "kept"), [(3600, 3600), (1000 * DAY, 7 * DAY)])
def test_the_next_owner_leaves_the_host_alone_until_then(url, path, asked, kept):
    site, now = busy_once(asked, path), time.time()
    crawl(url, site, clock=VirtualClock(now)).run()
    site.hits.clear()
    wrapped = spiderkit.Wrapper(spiderkit.Polite(delay=0))
    early = crawl(url, site, clock=VirtualClock(now + kept - 1000), politeness=wrapped)
    assert (errors(early), site.hits) == ({"retry_after"}, [])
    assert errors(crawl(url, site, clock=VirtualClock(now + kept + 1000))) == {None}


def test_a_worker_that_is_already_running_hears_of_it(url):
    site, second_has_begun, first_has_left = busy_once(3600), threading.Event(), threading.Event()

    class Slow:
        """Holds its worker up after the start, and before it can claim a host."""

        def score(self, link):
            second_has_begun.set()
            assert first_has_left.wait(60)
            return 0.0

    with ThreadPoolExecutor(1) as pool:
        second = pool.submit(list, crawl(url, site, SEEDS[1:], prioritizer=Slow()))
        assert second_has_begun.wait(60)
        list(crawl(url, site, SEEDS[:1], max_pages=1))
        site.hits.clear()
        first_has_left.set()
        assert (errors(second.result()), site.hits) == ({"retry_after"}, [])
