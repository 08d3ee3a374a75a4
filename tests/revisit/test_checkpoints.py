import pytest

from spiderkit.revisit import Adaptive, Buckets, IntervalPolicy, Proportional, Uniform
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
