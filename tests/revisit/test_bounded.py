from collections import Counter

import pytest

import spiderkit
from spiderkit.prioritizers import PageRank
from spiderkit.revisit import Adaptive, Bounded, Uniform
from spiderkit.testing import Reply

DAY = 86_400


def links(*targets):
    return "".join(f'<a href="/{target}">link</a>' for target in targets)


def number(url):
    return int(url.rpartition("/")[2])


def best(size, **options):
    return Bounded(Uniform(size), size, number, **options)


def fan(world, *numbers):
    world.site["/"] = links(*numbers)
    for each in numbers:
        world.site[f"/{each}"] = "text"


def test_only_the_best_links_are_fetched_and_the_seed_is_kept(world):
    fan(world, *range(1, 30))
    assert set(world.refresh(revisit=best(4))) == {"/", "/29", "/28", "/27"}
    assert set(world.stored()) == {"/", "/29", "/28", "/27"}


def test_the_store_never_holds_more(memory):
    sizes = []

    class Watched(spiderkit.MemoryStore):
        async def put(self, pages):
            await super().put(pages)
            sizes.append(len(self))

    memory.parts["store"] = Watched()
    memory.site["/"] = links(1)
    for each in range(1, 256):
        memory.site[f"/{each}"] = links(2 * each, 2 * each + 1) if each < 128 else "leaf"
    memory.crawl(revisit=best(5, sweep_interval=DAY), max_seconds=3 * DAY).run()
    assert max(sizes) == 5
    assert min(map(number, set(memory.stored()) - {"/"})) > 200


def test_a_better_page_replaces_the_weakest_after_a_restart(world):
    fan(world, 10, 20)
    world.refresh(revisit=best(3))
    fan(world, 10, 20, 30)
    world.refresh(after=2 * DAY, revisit=best(3))
    assert set(world.stored()) == {"/", "/20", "/30"}
    world.site.hits.clear()
    world.crawl(revisit=best(3), max_seconds=3 * DAY).run()
    assert world.times("/30")
    assert not world.times("/10")


def test_a_near_equal_replaces_nothing(memory):
    fan(memory, 100)
    memory.refresh(revisit=best(2))
    fan(memory, 100, 101)
    assert set(memory.refresh(after=2 * DAY, revisit=best(2))) == {"/", "/100"}


def test_a_smaller_bound_trims_the_store(world):
    fan(world, 10, 20, 30)
    world.refresh(revisit=best(4))
    world.refresh(after=0, revisit=best(2))
    assert set(world.stored()) == {"/", "/30"}


def test_more_seeds_than_places(world):
    fan(world, 1, 2, 3)
    world.refresh("/1", "/2", "/3", revisit=best(2))
    assert len(world.stored()) == 2


def test_what_is_lost_makes_room_and_what_is_down_does_not(world):
    fan(world, 1, 2, 3, 4, 50, 60, 70, 80)
    world.refresh(revisit=best(5))
    world.site["/50"], world.site["/60"] = Reply(status=500), Reply(status=410)
    world.site["/robots.txt"] = "User-agent: *\nDisallow: /80"
    del world.site["/70"]
    world.refresh(after=1.1 * DAY, revisit=best(5))
    assert set(world.stored()) == {"/", "/50", "/70", "/4", "/3"}
    world.refresh(after=1.1 * DAY, revisit=best(5))
    assert set(world.stored()) == {"/", "/50", "/4", "/3", "/2"}


def test_a_candidate_that_fails_is_tried_again(memory):
    fan(memory, 10, 20)
    opens = memory.clock.now() + DAY / 4
    memory.site["/20"] = lambda hit: "text" if hit.at > opens else Reply(status=500)
    memory.crawl(revisit=best(2), max_seconds=DAY).run()
    assert set(memory.stored()) == {"/", "/20"}
    assert len(memory.times("/20")) < 30


def test_a_sweep_finds_what_hides_behind_a_weak_page(world):
    fan(world, 1, 20)
    world.site["/1"], world.site["/99"] = links(99), "text"
    policy = Bounded(Uniform(0.001), 2, number, sweep_interval=7 * DAY)
    world.refresh(revisit=policy)
    assert set(world.stored()) == {"/", "/20"}
    policy = Bounded(Uniform(0.001), 2, number, sweep_interval=7 * DAY)
    assert "/" in world.refresh(after=15 * DAY, revisit=policy)
    assert set(world.stored()) == {"/", "/99"}


def test_pagerank_chooses(memory):
    memory.site["/"] = links(*range(6))
    for each in range(6):
        memory.site[f"/{each}"] = links("hub")
    memory.site["/hub"] = "text"
    ranks = PageRank()
    memory.refresh(prioritizer=ranks, revisit=Bounded(Uniform(1), 4, ranks))
    assert {"/", "/hub"} < set(memory.stored())


def test_a_seeds_redirect_is_followed(memory):
    memory.site["/"] = Reply(status=301, headers={"Location": "/home"})
    memory.site["/home"], memory.site["/2"] = links(1, 2), "text"
    assert set(memory.refresh(revisit=best(3))) == {"/", "/home", "/2"}


@pytest.mark.parametrize(
    "wrap", [lambda policy: policy, spiderkit.Wrapper, lambda policy: Bounded(policy, 9, number)]
)
def test_the_policy_hears_everything_once_even_in_two_roles(memory, wrap):
    calls = Counter()

    class Recording(Uniform):
        async def __aenter__(self):
            calls["enter"] += 1

        async def __aexit__(self, *exc_info):
            calls["exit"] += 1

        def score(self, link):
            return 0

        def observe(self, page):
            calls["observe", page.url[-2:]] += 1
            super().observe(page)

        def admit(self, link):
            return not link.url.endswith("/99")

        def paced(self, host, seconds):
            calls["paced"] = 1

        def forget(self, key):
            calls["forget", key[-2:]] += 1
            super().forget(key)

    fan(memory, 10, 99)
    memory.site["/10"], memory.site["/20"] = links(20), "text"
    policy = Recording(1)
    memory.refresh(prioritizer=policy, revisit=Bounded(wrap(policy), 2, number))
    assert set(memory.stored()) == {"/", "/20"}
    observed = [("observe", end) for end in ("t/", "10", "20")]
    assert calls == Counter(["enter", "exit", "paced", ("forget", "10"), *observed])


def test_a_wrapper_is_taken_for_what_it_wraps(memory):
    with pytest.raises(spiderkit.UsageError, match="policy"):
        Bounded(spiderkit.Wrapper(PageRank()), 1, number)
    with pytest.raises(spiderkit.UsageError, match="weight"):
        Adaptive(1, spiderkit.Wrapper(Uniform(1)))
    fan(memory, 1, 2)
    ranks = spiderkit.Wrapper(PageRank())
    memory.refresh(prioritizer=ranks, revisit=Bounded(Adaptive(1, ranks), 2, ranks))
    assert len(memory.stored()) == 2
