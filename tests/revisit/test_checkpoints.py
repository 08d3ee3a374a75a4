import pytest

import spiderkit
from spiderkit.revisit import Adaptive, Bounded, Buckets, IntervalPolicy, Proportional, Uniform
from spiderkit.testing import Reply

HOUR, DAY = 3600, 86_400


class ByDepth(IntervalPolicy):
    def __init__(self, seconds):
        self.seconds = seconds

    def interval(self, page):
        return self.seconds * (page.depth + 1)

    def model_options(self):
        return {"seconds": self.seconds}


def shown(policy, pages):
    for page in pages:
        policy.observe(page)
    return policy


def restored(policy, source):
    policy.restore_model(source.save_model())
    return policy


def schedule(policy, start):
    """What it names in each hour of ten days."""
    return [policy.plan(start + hour * HOUR).revisit for hour in range(240)]


@pytest.fixture
def pages(memory):
    """Pages of every sort, on two hosts, with a few days of history."""
    site = memory.site
    site["/still"], site["/down"] = '<a href="/fast?b=1&a=2">.</a>', Reply(status=500)
    site["/fast"] = lambda hit: f"version {hit.at // HOUR}"
    site["/slow"] = lambda hit: f"version {hit.at // (2 * DAY)}"
    site["/new"] = "text"
    paths = ["/still", "/fast", "/slow", "/dead", "/down", "http://other.test/fast"]
    for _ in range(4):
        memory.refresh(*paths, after=DAY)
    memory.crawl("/new", "http://other.test/new").run()
    return list(memory.stored().values())


@pytest.mark.parametrize("kind", [Uniform, Proportional, Adaptive, Buckets, ByDepth])
def test_a_restored_policy_plans_as_a_replayed_one(memory, pages, kind):
    option, now = DAY if kind is ByDepth else 16, memory.clock.now()
    saved = shown(kind(option), pages)
    schedule(saved, now)  # None of these plans reaches a frontier.
    expected = schedule(shown(kind(option), pages), now)
    assert {key for plan in expected for key in plan} == {page.key for page in pages}
    assert schedule(restored(kind(option), saved), now) == expected
    assert schedule(restored(saved, saved), now) == expected
    assert not any(schedule(restored(saved, kind(option)), now))


def test_a_model_serves_another_budget_goal_and_ranking(memory, pages):
    class Ranks:
        def importance(self, url):
            return 20 if "slow" in url else 1

    plain, ranked = (lambda: Adaptive(3)), (lambda: Adaptive(30, Ranks(), goal="age"))
    now = memory.clock.now()
    for before, after in [(plain, ranked), (ranked, plain)]:
        saved = shown(before(), pages)
        saved.plan(now)
        assert saved.model_options() == after().model_options() is not None
        assert schedule(restored(after(), saved), now) == schedule(shown(after(), pages), now)


def number(url):
    return int(url.rpartition("/")[2])


def best(size):
    return Bounded(Uniform(size), size, number)


def fan(world, *numbers):
    world.site["/"] = "".join(f'<a href="/{each}">link</a>' for each in numbers)
    for each in numbers:
        world.site[f"/{each}"] = "text"


def test_bounded_makes_a_lost_plan_again(memory):
    fan(memory, 1, 2, 3)
    pages, now = memory.refresh(), memory.clock.now()
    saved = shown(best(2), [pages["/"], pages["/1"], pages["/2"]])
    saved.admit(pages["/3"].link)
    lost = saved.plan(now)
    assert (lost.evict, lost.add) == ([pages["/1"].key], [pages["/3"].link])
    again = restored(best(2), saved).plan(now)
    assert (again.evict, again.add) == (lost.evict, lost.add)


class State(spiderkit.SQLiteState):
    """Counts the pages that are replayed. If `killed`, a run ends before its next checkpoint."""

    replayed = 0
    killed = False

    async def scan_after(self, position):
        async for found in super().scan_after(position):
            self.replayed += 1
            yield found

    async def put_checkpoint(self, name, checkpoint):
        if not self.killed:
            await super().put_checkpoint(name, checkpoint)


@pytest.fixture
def state(memory, tmp_path):
    memory.parts = {"state": State(tmp_path / "crawl.db")}
    return memory.parts["state"]


def stored(state):
    with state.collection() as collection:
        return {page.url.rpartition("/")[2] for page in collection.pages()}


@pytest.mark.parametrize("make", [lambda: Adaptive(4), lambda: ByDepth(DAY), lambda: best(4)])
def test_a_run_reads_only_the_pages_since_the_checkpoint(memory, state, make):
    fan(memory, 1, 2, 3)
    memory.refresh(revisit=make())
    state.killed = True
    assert len(memory.refresh(after=3 * DAY, revisit=make())) == 4
    assert state.replayed == 0
    assert memory.refresh(after=0, revisit=make()) == {}
    assert state.replayed == 4
    assert len(memory.refresh(after=3 * DAY, revisit=make())) == 4


def test_pages_that_were_named_and_never_fetched_are_not_lost(memory, state):
    fan(memory, 1, 2, 3)
    memory.refresh(revisit=Adaptive(4))
    first = memory.refresh(after=3 * DAY, revisit=Adaptive(4), max_pages=1)
    assert len(first | memory.refresh(after=0, revisit=Adaptive(4))) == 4


def test_bounded_takes_a_new_bound(memory, state):
    fan(memory, 10, 20, 30, 40)
    for size, kept in [(3, {"30", "40"}), (2, {"40"}), (4, {"20", "30", "40"})]:
        memory.refresh(after=0, revisit=best(size))
        assert stored(state) == {"", *kept}


def test_bounded_keeps_its_candidates_and_takes_a_new_importance(memory, state):
    fan(memory, 10, 20, 30)
    memory.refresh(revisit=best(2))
    memory.refresh(after=0, revisit=Bounded(Uniform(2), 2, lambda url: 1 / number(url)))
    assert (stored(state), state.replayed) == ({"", "10"}, 0)


def test_bounded_keeps_its_bound_after_a_kill(memory, state):
    fan(memory, 10, 20)
    memory.refresh(revisit=best(3))
    fan(memory, 10, 20, 30, 40)
    state.killed = True
    for _ in range(3):
        memory.refresh(after=2 * DAY, revisit=best(3))
        assert stored(state) == {"", "30", "40"}


@pytest.mark.parametrize(("reply", "kept"), [("back", "30"), (Reply(status=410), "10")])
def test_a_page_evicted_after_the_checkpoint_does_not_hold_its_place(memory, state, reply, kept):
    fan(memory, 10, 30)
    memory.refresh(revisit=best(2))
    memory.site["/30"], state.killed = Reply(status=410), True
    memory.refresh(after=2 * DAY, revisit=best(2))
    assert stored(state) == {"", "10"}
    memory.site["/30"], state.killed = reply, False
    for _ in range(2):
        memory.refresh(after=2 * DAY, revisit=best(2))
    assert stored(state) == {"", kept}


@pytest.mark.parametrize("wrap", [lambda policy: policy, lambda policy: Bounded(policy, 9, len)])
def test_an_edited_interval_is_heeded_at_once(memory, state, wrap):
    def edited(seconds):
        return wrap(type("Mine", (IntervalPolicy,), {"interval": lambda self, page: seconds})())

    fan(memory)
    memory.refresh(revisit=edited(99 * DAY))
    assert set(memory.refresh(after=2 * HOUR, revisit=edited(HOUR))) == {"/"}


def test_an_edited_weight_is_heeded_at_once(memory, state):
    fan(memory, 1, 2)
    for favourite in "12":
        policy = Adaptive(24, lambda page, end=favourite: page.url[-1] == end, max_interval=9 * DAY)
        memory.site.hits.clear()
        memory.crawl(revisit=policy, max_seconds=4 * HOUR).run()
        assert len(memory.times(f"/{favourite}")) >= 3


@pytest.mark.parametrize("inside", [False, True])
def test_an_edited_admit_is_heeded_at_once(memory, state, inside):
    class Choosy(Uniform):
        def admit(self, link):
            return link.url[-1] != refused

    fan(memory, 1, 2)
    for refused in "21":  # noqa: B007
        memory.refresh(after=0, revisit=Bounded(Choosy(1), 9, number) if inside else Choosy(1))
    assert stored(state) == {"", "1", "2"}
