import pickle

import pytest

import spiderkit
from spiderkit import Link, Request
from spiderkit.prioritizers import OPIC, Backlinks, PageRank, Similarity, Weighted, pagerank
from spiderkit.testing import Reply
from tests.prioritizers.sites import html, order, page, url

each_rescorer = pytest.mark.parametrize(
    ("kind", "arguments"),
    [
        (Backlinks, list),
        (PageRank, list),
        (OPIC, list),
        (Similarity, lambda: ["solar"]),
        (Weighted, lambda: [PageRank()]),
    ],
)


def praising(names):
    return Reply("<p>solar " + html(names))


@pytest.fixture(params=["memory", "sqlite"])
def state(request, tmp_path):
    return tmp_path / "crawl.db" if request.param == "sqlite" else None


@each_rescorer
def test_rescoring_goes_through_a_subclass(kind, arguments, state):
    class NoAdverts(kind):
        def score(self, link):
            return -1 if link.text == "advert" else super().score(link)

    home = Reply('<a href="/ad">advert</a>' + html("a b popular"))
    graph = {"home": home, "a": praising("ad popular")}
    assert order(graph, NoAdverts(*arguments()), state=state) == ["home", "a", "popular", "b", "ad"]


@each_rescorer
def test_a_mixin_that_ignores_its_parent_is_asked_about_the_link_it_rated(kind, arguments):
    class ByData:
        def score(self, link):
            return link.data or 0

    class Mixed(ByData, kind):
        pass

    seeds = [Request(url(name), data=data) for name, data in [("home", 9), ("a", 8), ("late", -1)]]
    graph = {"home": "late b", "a": praising("late")}
    assert order(graph, Mixed(*arguments()), seeds=seeds) == ["home", "a", "b", "late"]


def test_a_subclass_can_change_importance_alone():
    class Obscure(Backlinks):
        def importance(self, url):
            return -super().importance(url)

    assert order({"home": "a popular b", "a": "popular"}, Obscure())[-1] == "popular"


@each_rescorer
@pytest.mark.parametrize("stop_after", [1, 2, 3])
def test_a_restart_keeps_the_order(kind, arguments, stop_after, tmp_path):
    graph = {"home": "a b c d e", "a": praising("d e"), "d": praising("c f"), "e": praising("f")}
    whole = order(graph, kind(*arguments()))
    state = tmp_path / "crawl.db"
    first = order(graph, kind(*arguments()), state=state, max_pages=stop_after)
    assert first + order(graph, kind(*arguments()), state=state) == whole
    assert whole != order(graph, None)


def test_a_resumed_crawl_can_change_its_topic(tmp_path):
    graph, state = {"home": "a wind solar"}, tmp_path / "crawl.db"
    order(graph, Similarity("wind"), state=state, max_pages=2)
    assert order(graph, Similarity("solar"), state=state) == ["solar", "a"]


def test_a_refresh_updates_the_graph_and_the_stored_ranks(tmp_path):
    graph, state = {"home": "a b c x", "a": "x", "b": "x", "c": "x"}, tmp_path / "crawl.db"
    backlinks = Backlinks()
    order(graph, backlinks, state=state)
    assert backlinks.importance(url("x")) == 4
    graph |= {"a": "b", "b": Reply(status=410), "c": Reply(status=500)}
    order(graph, backlinks, state=state, refresh=True, now=2e9)
    replayed = Backlinks()
    assert set(order(graph, replayed, state=state)) == {"c"}  # A failure is tried again.
    assert backlinks.importance(url("x")) == replayed.importance(url("x")) == 2
    with spiderkit.open(state) as collection:
        ranks = pagerank(collection.pages())
    assert ranks[url("x")] == pytest.approx(ranks[url("b")])
    assert ranks[url("x")] > ranks[url("a")] > ranks[url("home")]


@each_rescorer
def test_a_prioritizer_can_be_sent_to_another_process(kind, arguments):
    copy = pickle.loads(pickle.dumps(kind(*arguments())))
    assert order({"home": "a b c", "a": praising("c")}, copy) == ["home", "a", "c", "b"]


@each_rescorer
def test_a_seed_stays_first_for_a_direct_caller_of_score(kind, arguments):
    prioritizer = kind(*arguments())
    first = prioritizer.score(Link(url=url("seed"), kind="seed"))
    assert prioritizer.score(Link(url=url("other"))) < first
    assert prioritizer.observe(page("a", "seed", text="solar")).get(url("seed"), first) == first
