import math

import pytest

from spiderkit import Link, MimeParser, UsageError, Wrapper
from spiderkit.prioritizers import Backlinks, BreadthFirst, Location, Weighted
from tests.prioritizers.sites import order, page, shown, url


class Table:
    def __init__(self, **scores):
        self.scores = scores
        self.asked = []

    def score(self, link):
        self.asked.append(link.url)
        return self.scores.get(link.url.rpartition("/")[2], 0)


@pytest.mark.parametrize(
    ("weights", "expected"), [((1, 3), "cba"), ((3, 1), "abc"), ((1, 1), "bac"), ((0, -1), "abc")]
)
def test_weights_decide_and_scales_do_not(weights, expected):
    huge, tiny = Table(a=9e6, b=7e6, c=4e6), Table(a=-3e-6, b=-1.8e-6, c=-1e-6)
    weighted = Weighted((huge, weights[0]), (tiny, weights[1]))
    assert order({"home": "c b a" if expected == "cba" else "a c b"}, weighted)[1:] == [*expected]
    assert sorted(huge.asked) == [url(name) for name in "abc"]


def test_a_built_in_part_rescores_and_the_others_keep_their_say():
    graph = {"home": "a b x/deep popular", "a": "x/deep popular"}
    weighted = Weighted((Backlinks(), 3), Weighted(Location()))
    assert order(graph, weighted) == ["home", "a", "popular", "x/deep", "b"]


def test_a_users_observer_is_entered_and_heard():
    class Tipster(Table):
        async def __aenter__(self):
            events.append("enter")

        async def __aexit__(self, *error):
            events.append("exit")

        def observe(self, page):
            events.append(page.url)
            return {url("c"): 5, url("unknown"): 9, "junk": 1} if page.url == url("a") else None

    events = []
    fetched = order({"home": "a b c"}, Weighted(Tipster(), BreadthFirst()))
    assert fetched == ["home", "a", "c", "b"]
    assert events == ["enter", *map(url, fetched), "exit"]


def test_infinite_scores_win_without_flattening_the_rest():
    table = Table(never=-math.inf, low=1, high=2, now=math.inf)
    fetched = order({"home": "never low high now"}, Weighted(table, (table, 0)))
    assert fetched == ["home", "now", "high", "low", "never"]


def test_a_wider_range_rescores_all_that_wait_in_slices():
    names = [f"p{number}" for number in range(1000)]
    weighted = Weighted(Table(**dict.fromkeys(names[1:], 1), outlier=100))
    idle = page("idle", error="timeout")
    shown(weighted, page("home", " ".join(names)), *[idle] * 10)
    assert weighted.score(Link(url=url("p1"), depth=2)) == 1
    batches = [weighted.observe(each) for each in [page("p0", "outlier"), *[idle] * 10]]
    assert max(map(len, batches)) < 300
    scores = {name: score for batch in batches for name, score in batch.items()}
    assert scores == {url(name): 0.01 for name in names[1:]} | {url("outlier"): 1}


@pytest.mark.parametrize(
    "parts",
    [
        (),
        (Backlinks,),
        ("rank",),
        (Wrapper(MimeParser()),),
        ((Backlinks(), "2"),),
        ((Backlinks(), math.nan),),
    ],
)
def test_bad_parts_are_refused(parts):
    with pytest.raises(UsageError, match=r"parts|weight"):
        Weighted(*parts)


@pytest.mark.parametrize("score", [None, math.nan])
def test_a_part_that_gives_no_number_is_named(score):
    with pytest.raises(UsageError, match="Table"):
        order({"home": "a"}, Weighted(Table(a=score)))


def test_a_part_with_several_roles_is_served_once():
    class Both(MimeParser, Table):
        async def __aenter__(self):
            events.append("enter")

        async def __aexit__(self, *error):
            events.append("exit")

        def observe(self, page):
            events.append(page.url)

    events, both = [], Both()
    Table.__init__(both)
    order({"home": "a"}, Weighted(both, Weighted(both), Wrapper(both)), parser=both)
    assert events == ["enter", url("home"), url("a"), "exit"]
