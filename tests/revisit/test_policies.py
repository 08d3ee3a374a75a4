import math
from itertools import pairwise

import pytest

import spiderkit
from spiderkit.prioritizers import PageRank
from spiderkit.revisit import (
    Adaptive,
    Bounded,
    Buckets,
    IntervalPolicy,
    Proportional,
    Uniform,
    statistics,
)
from spiderkit.testing import Reply

HOUR, DAY = 3600, 86_400


def changing(seconds):
    return lambda hit: f"version {hit.at // seconds}"


def fill(world, pages, route="still", prefix="/"):
    paths = [f"{prefix}{number}" for number in range(pages)]
    for path in paths:
        world.site[path] = route
    return paths


def revisits(world, paths):
    return sum(len(world.times(path)) - 1 for path in paths)


def longest_gap(world, path):
    return max(b - a for a, b in pairwise([*world.times(path), world.clock.now()]))


@pytest.mark.parametrize("policy", [Uniform, Proportional, Adaptive, Buckets])
def test_the_budget_is_kept(memory, policy):
    paths = fill(memory, 8) + fill(memory, 4, changing(3 * DAY), "/c")
    stats = memory.crawl(*paths, revisit=policy(12), max_seconds=40 * DAY).run()
    assert stats.stop_reason == "max_seconds"
    assert revisits(memory, paths) == pytest.approx(12 * 40, rel=0.03)


def test_a_restart_changes_no_due_time(world):
    paths = fill(world, 5)
    for _ in range(4):
        world.crawl(*paths, revisit=Uniform(5), max_seconds=1.5 * DAY).run()
    for path in paths:
        gaps = [b - a for a, b in pairwise(world.times(path)[1:])]
        assert gaps == pytest.approx([DAY] * 5, rel=1e-3)


def test_what_was_learned_survives_a_restart(world):
    paths = fill(world, 5) + fill(world, 1, changing(DAY), "/c")
    world.crawl(*paths, revisit=Adaptive(6), max_seconds=20 * DAY).run()
    world.site.hits.clear()
    world.crawl(*paths, revisit=Adaptive(6), max_seconds=4 * DAY).run()
    assert len(world.times("/c0")) > 2 * len(world.times("/0"))
    assert statistics([world.stored()["/c0"]]).change_rate > 0.5


def test_cron_visits_what_is_due_and_spreads_the_load(world):
    paths = fill(world, 50)
    nights = [len(world.refresh(*paths, after=DAY, revisit=Uniform(10))) for _ in range(6)]
    assert nights[0] == 50
    assert all(3 <= night <= 20 for night in nights[1:])
    assert all(len(world.times(path)) == 2 for path in paths)
    assert world.refresh(*paths, after=0, revisit=Uniform(10)) == {}


def test_one_policy_serves_several_runs(memory):
    paths, policy = fill(memory, 5), Adaptive(5)
    for _ in range(10):
        memory.crawl(*paths, revisit=policy, max_seconds=2 * DAY).run()
    assert revisits(memory, paths) == pytest.approx(100, abs=4)


def test_policies_that_saw_the_same_pages_agree(memory):
    paths = fill(memory, 10) + fill(memory, 10, changing(2 * DAY), "/c")
    memory.crawl(*paths, revisit=Adaptive(20), max_seconds=10 * DAY).run()
    pages = list(memory.stored().values())
    plans = []
    for order in (pages, pages[::-1] + pages):
        policy = Adaptive(20)
        for page in order:
            policy.observe(page)
        plans.append(policy.plan(memory.clock.now() + DAY / 2))
    assert plans[0].revisit == plans[1].revisit != {}
    assert plans[0].next_at == pytest.approx(plans[1].next_at, abs=1)


def test_a_page_that_is_named_but_never_seen_is_named_again(memory):
    policy = Uniform(1)
    memory.site["/"] = "text"
    page = memory.refresh()["/"]
    policy.observe(page)
    due = [policy.plan(page.fetched_at + days * DAY).revisit for days in (1.1, 1.2, 2.2)]
    assert due == [{page.key: page.visit.at}, {}, {page.key: page.visit.at}]


def test_freshness_gives_up_a_hopeless_page_and_age_does_not(memory):
    paths = fill(memory, 6, changing(3 * DAY))
    memory.site["/fast"] = lambda hit: (
        f'<meta property="article:modified_time" content="{hit.at - 60:.0f}">{hit.at}'
    )
    visits = {}
    for goal in ("freshness", "age"):
        memory.site.hits.clear()
        memory.crawl(*paths, "/fast", revisit=Adaptive(7, goal=goal), max_seconds=40 * DAY).run()
        visits[goal] = len(memory.times("/fast"))
    assert 5 <= visits["freshness"] < 15 < 40 < visits["age"]


def test_weights_and_the_longest_interval(memory):
    weights = dict(zip(fill(memory, 3, changing(5 * DAY)), (25, 1, 0), strict=True))
    policy = Adaptive(4, lambda page: weights[page.url[-2:]], max_interval=3 * DAY)
    memory.crawl(*weights, revisit=policy, max_seconds=30 * DAY).run()
    assert len(memory.times("/0")) > 3 * len(memory.times("/1"))
    assert longest_gap(memory, "/2") == pytest.approx(3 * DAY)


def test_pagerank_is_a_weight(memory):
    paths = fill(memory, 10, lambda hit: f'<a href="/hub">{hit.at // (5 * DAY)}</a>')
    memory.site["/hub"] = changing(5 * DAY)
    ranks = PageRank()
    memory.crawl(*paths, prioritizer=ranks, revisit=Adaptive(11, ranks), max_seconds=20 * DAY).run()
    assert len(memory.times("/hub")) > 2 * len(memory.times("/0"))


def test_pages_that_weigh_nothing_are_revisited_rarely(memory):
    paths = fill(memory, 2)
    memory.crawl(*paths, revisit=Adaptive(2, lambda page: 0), max_seconds=16 * DAY).run()
    assert revisits(memory, paths) == 4


def test_a_new_page_starts_with_its_hosts_rate(memory):
    paths = fill(memory, 8, changing(HOUR), "http://news.test/")
    paths += fill(memory, 8, "still", "http://static.test/")
    memory.crawl(*paths, revisit=Proportional(100), max_seconds=5 * DAY).run()
    new = ["http://news.test/new", "http://static.test/new"]
    memory.site["/new"] = "still"
    pages = [*memory.stored().values(), *memory.crawl(*new)]
    waits = []
    for page in pages[-2:]:
        policy = Proportional(100)
        for known in pages:
            policy.observe(known)
        named = [
            hour
            for hour in range(48)
            if page.key in policy.plan(page.visit.at + hour * HOUR).revisit
        ]
        waits.append(named[1] - named[0])
    assert 3 * waits[0] < waits[1]


def test_what_a_slow_host_cannot_take_goes_to_the_others(memory):
    slow = fill(memory, 10, "still", "http://slow.test/")
    fast = fill(memory, 10, "still", "http://fast.test/")
    policy = Uniform(100)
    for page in memory.crawl(*slow, *fast):
        policy.observe(page)
    policy.paced("slow.test", DAY / 8)
    named, now = [], memory.clock.now()
    while now < memory.clock.now() + 10 * DAY:
        plan = policy.plan(now)
        named += plan.revisit
        now = plan.next_at
    assert sum("slow" in key for key in named) == pytest.approx(80, abs=2)
    assert sum("fast" in key for key in named) == pytest.approx(920, abs=5)


def test_the_crawler_tells_the_policy_of_crawl_delay(memory):
    memory.site["http://slow.test/robots.txt"] = "User-agent: *\nCrawl-delay: 20"
    slow = fill(memory, 3, "still", "http://slow.test/")
    fast = fill(memory, 3, "still", "http://fast.test/")
    memory.crawl(*slow, *fast, revisit=Uniform(DAY), max_seconds=400).run()
    assert revisits(memory, slow + fast) == pytest.approx(400, rel=0.05)


def test_the_news_lane_takes_its_share_and_no_more(memory):
    still, news = fill(memory, 20), fill(memory, 1, changing(60), "/news")
    memory.crawl(*still, *news, revisit=Buckets(100), max_seconds=3 * DAY).run()
    memory.site.hits.clear()
    memory.crawl(*news, revisit=Buckets(100, news_share=0.5), max_seconds=3 * DAY).run()
    assert len(memory.times("/news0")) == pytest.approx(150, abs=3)


def test_new_pages_count_against_the_budget_of_buckets(memory):
    paths = fill(memory, 40)
    memory.crawl(*paths, revisit=Buckets(100), max_seconds=0.9 * DAY).run()
    assert revisits(memory, paths) == pytest.approx(0.9 * 60, abs=8)


def test_dead_links_are_revisited_rarely_and_found_when_they_return(memory):
    paths = fill(memory, 3)
    memory.crawl(*paths, "/dead", revisit=Uniform(4), max_seconds=16 * DAY).run()
    assert revisits(memory, ["/dead"]) == 2
    memory.site["/dead"] = "back"
    crawl = memory.crawl(*paths, revisit=Uniform(4), max_seconds=9 * DAY)
    assert [page.text for page in crawl if page.change == "new"] == ["back"]


def test_a_page_that_was_never_reached_is_retried_soon(world):
    opens = world.clock.now() + 3 * HOUR
    world.site["/"] = "text"
    world.site["/robots.txt"] = lambda hit: "" if hit.at > opens else Reply(status=503)
    pages = list(world.crawl(revisit=Uniform(0.01), max_seconds=DAY))
    assert [page.ok for page in pages].count(True) == 1
    assert len(pages) < 10


def test_a_large_collection_is_planned_a_slice_at_a_time(memory):
    asked = []

    class Ranks:
        def importance(self, url):
            asked.append(url)
            return 1

    def observe(numbers):
        for url in (f"http://a.test/{number}" for number in numbers):
            response = spiderkit.Response(request=spiderkit.Request(url), status=200)
            policy.observe(spiderkit.Page(key=url, link=spiderkit.Link(url=url), response=response))

    policy = Adaptive(100, Ranks())
    observe(range(6000))
    named, unfinished = set(), True
    while unfinished:
        asked.clear()
        plan = policy.plan(60 * DAY)
        assert len(asked) <= 2000
        named.update(plan.revisit)
        unfinished = plan.next_at <= 60 * DAY
    assert len(named) == 6000


def test_a_policy_of_ones_own(world):
    class FrontPageOnly(IntervalPolicy):
        def __init__(self, seconds):
            self.seconds = seconds

        def interval(self, page):
            return self.seconds if page.depth == 0 else None

    world.site["/"], world.site["/a"] = '<a href="/a">a</a>', "a"
    start = world.clock.now()
    for _ in range(2):
        world.crawl(revisit=FrontPageOnly(HOUR), max_seconds=2.2 * HOUR).run()
    assert [(at - start) / HOUR for at in world.times("/")] == [0, 1, 2, 3, 4]
    assert len(world.times("/a")) == 1
    assert world.crawl(revisit=FrontPageOnly(None)).run().stop_reason == "finished"
    with pytest.raises(spiderkit.UsageError, match="the interval of http"):
        world.crawl(revisit=FrontPageOnly("1h")).run()


@pytest.mark.parametrize("weight", [-1, math.nan, math.inf, None, "1"])
def test_a_bad_weight_is_named(memory, weight):
    memory.site["/"] = "text"
    with pytest.raises(spiderkit.UsageError, match="the weight of http"):
        memory.crawl(revisit=Adaptive(1, lambda page: weight)).run()


@pytest.mark.parametrize(
    ("name", "make"),
    [
        *[("fetches_per_day", lambda v=v: Uniform(v)) for v in (0, -1, "5", True, math.nan)],
        ("max_interval", lambda: Proportional(1, max_interval=0)),
        ("goal", lambda: Adaptive(1, goal="fresh")),
        ("weight", lambda: Adaptive(1, 3)),
        ("weight", lambda: Adaptive(1, PageRank)),
        ("news_rate", lambda: Buckets(1, news_rate=0)),
        ("news_share", lambda: Buckets(1, news_share=1)),
        ("policy", lambda: Bounded(Uniform, 1, len)),
        ("max_pages", lambda: Bounded(Uniform(1), 0, len)),
        ("importance", lambda: Bounded(Uniform(1), 1, None)),
        ("importance", lambda: Bounded(Uniform(1), 1, PageRank)),
        ("sweep_interval", lambda: Bounded(Uniform(1), 1, len, sweep_interval=0)),
        ("now", lambda: statistics([], now="today")),
    ],
)
def test_a_bad_option_is_named(name, make):
    with pytest.raises(spiderkit.UsageError, match=name):
        make()
