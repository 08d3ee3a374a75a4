import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spiderkit import Link, Request
from spiderkit.prioritizers import OPIC, Backlinks, ForwardLinks, PageRank, pagerank
from spiderkit.testing import Reply
from tests.prioritizers.sites import order, page, redirect, shown, url

each_measure = pytest.mark.parametrize("kind", [Backlinks, PageRank, OPIC])


def settled(prioritizer):
    return shown(prioritizer, *[page("idle", error="timeout")] * 100)


def test_backlinks_counts_distinct_other_pages():
    pages = [page("a", "x x x?utm_source=a a"), page("b", "x y"), page("x", "x")]
    backlinks = shown(Backlinks(), *pages)
    assert [backlinks.importance(url(name)) for name in ("x", "y", "a", "new")] == [2, 1, 0, 0]
    assert backlinks.weight(page("a")) == 1


def test_opic_pays_once():
    opic = shown(OPIC(), page("a", "b c"), page("b", "c d"), page("e", "b"), page("b", "c d"))
    assert [opic.importance(url(name)) for name in "abcd"] == [1, 2.5, 2.25, 1.75]


def test_pagerank_values_a_link_by_its_source():
    graph = {"home": "wide narrow", "wide": "w1 w2 w3", "narrow": "n1"}
    assert order(graph, PageRank()) == ["home", "wide", "narrow", "n1", "w1", "w2", "w3"]


@each_measure
def test_a_waiting_url_moves_up(kind):
    graph = {"home": "a b c popular", "a": "popular"}
    assert order(graph, kind()) == ["home", "a", "popular", "b", "c"]


@pytest.mark.parametrize("kind", [Backlinks, PageRank, OPIC, ForwardLinks])
def test_a_sitemap_entry_is_no_vote(kind):
    sitemap = Reply(f"<urlset><url><loc>{url('orphan')}</loc></url></urlset>")
    graph = {"home": "a b", "sitemap.xml": sitemap}
    fetched = order(graph, kind(), seeds=["sitemap.xml", "home"])
    assert fetched == ["sitemap.xml", "home", "a", "b", "orphan"]


def test_an_orphan_ranks_below_linked_pages():
    sitemap = page("sitemap.xml", [Link(url=url("orphan"), kind="sitemap")])
    ranks = pagerank([sitemap, page("orphan"), page("home", "a b"), page("a"), page("b")])
    assert ranks[url("orphan")] == ranks[url("home")] < ranks[url("a")]


@each_measure
def test_a_redirect_passes_its_importance_on(kind):
    direct = shown(kind(), page("a", "new"), page("b", "new"))
    moved = shown(kind(), page("a", "old"), redirect("old", "new"), page("b", "old"))
    assert moved.importance(url("new")) == pytest.approx(direct.importance(url("new")))


@each_measure
def test_a_redirect_loop_breeds_no_importance(kind):
    loop = settled(shown(kind(), page("a", "x"), redirect("x", "y"), redirect("y", "x")))
    assert loop.importance(url("x")) == shown(kind(), page("a", "x")).importance(url("x"))


@pytest.mark.parametrize("kind", [Backlinks, PageRank, OPIC, ForwardLinks])
def test_every_seed_goes_first_and_stays_first(kind):
    moved = Reply(status=302, headers={"Location": "/target"})
    graph = {"home": "a b", "second": "a last", "moved": moved}
    fetched = order(graph, kind(), seeds=["home", "second", "moved", "last"])
    assert fetched == ["home", "second", "moved", "last", "target", "a", "b"]


@each_measure
@pytest.mark.parametrize(
    ("again", "counts"),
    [
        (page("a", "x"), True),
        (page("a", error="timeout"), True),
        (page("a", "y", status=503), True),
        (page("a", status=304), True),
        (page("a", "y"), False),
        (page("a", "x", nofollow=True), False),
        (page("a", [Link(url=url("x"), nofollow=True), Link(url=url("x"), asset=True)]), False),
        (page("a", "x", status=404, change="gone"), False),
        (redirect("a", "y"), False),
    ],
)
def test_a_refetch_replaces_links_unless_it_failed(kind, again, counts):
    prioritizer = shown(kind(), page("a", "x"))
    linked, unlinked = prioritizer.importance(url("x")), prioritizer.importance(url("unknown"))
    prioritizer.observe(again)
    assert linked > unlinked
    assert prioritizer.importance(url("x")) == pytest.approx(linked if counts else unlinked)


def test_a_lost_link_lowers_the_score():
    backlinks = shown(Backlinks(), page("a", "x"), page("b", "x"))
    assert backlinks.observe(page("b")) == {url("x"): 1}
    assert backlinks.observe(page("a", "x")) == {}


def test_external_pages_do_not_count():
    assert shown(Backlinks(), page("a", "x", external=True)).importance(url("x")) == 0


def test_a_post_does_not_replace_the_page_at_its_url():
    posted = Link(url=url("a"), request=Request(url("a"), form={"q": "1"}))
    backlinks = shown(Backlinks(), page("a", "x"), page("a", "x", link=posted))
    assert backlinks.importance(url("x")) == 2


NAMES = st.sampled_from("abcdef")


@given(st.lists(st.tuples(NAMES, st.lists(NAMES)), min_size=1))
def test_pagerank_meets_its_equation_after_any_history(history):
    pages = [page(name, " ".join(targets)) for name, targets in history]
    graph = {name: set(targets) - {name} for name, targets in history}
    exact = dict.fromkeys("abcdef", 1.0)
    for _ in range(150):
        exact = {
            name: 0.15 + 0.85 * sum(exact[q] / len(graph[q]) for q in graph if name in graph[q])
            for name in exact
        }
    online = settled(shown(PageRank(), *pages))
    assert {name: online.importance(url(name)) for name in exact} == pytest.approx(exact, rel=0.12)
    total = sum(exact[name] for name in graph)
    assert pagerank(pages) == pytest.approx({url(n): exact[n] / total for n in graph}, rel=1e-4)


def test_pagerank_weights_keep_their_scale_as_the_graph_grows():
    def mean_weight(size):
        choose = random.Random(size).sample
        names = [str(number) for number in range(size)]
        pages = [page(name, " ".join(choose(names, 5))) for name in names]
        return sum(map(shown(PageRank(), *pages).weight, pages)) / size

    assert 0.5 < mean_weight(50) <= 1
    assert 0.5 < mean_weight(2000) <= 1


def test_rescoring_is_spread_over_later_pages_and_loses_nothing():
    leaves = [f"leaf{number}" for number in range(3000)]
    rank = settled(shown(PageRank(), page("hub", " ".join(leaves))))
    batches = [rank.observe(page("fan", "hub"))]
    batches += [rank.observe(page("idle", error="timeout")) for _ in range(20)]
    assert max(map(len, batches)) < 300
    scores = {name: score for batch in batches for name, score in batch.items()}
    assert scores == {url(leaf): rank.importance(url(leaf)) for leaf in leaves}


def test_pagerank_of_a_collection_sees_through_redirects():
    rest = [page("b", "c"), page("c", "a"), page("broken", status=404)]
    direct = pagerank([page("a", "b c broken"), *rest])
    hops = [redirect("old", "older"), redirect("older", "b"), redirect("back", "a")]
    outside = page("http://other.test/", "c", external=True)
    moved = pagerank(iter([*hops, outside, page("a", "old b c broken back"), *rest]))
    assert moved == pytest.approx(direct, rel=1e-4)
    assert sum(moved.values()) == pytest.approx(1)
    assert list(moved.values()) == sorted(moved.values(), reverse=True)


def test_pagerank_of_odd_collections():
    assert pagerank([]) == {}
    assert pagerank([page("a", "x"), redirect("x", "y"), redirect("y", "x")]) == {url("a"): 1}


def test_forward_links_follows_hubs():
    graph = {"home": "thin hub x", "thin": "t1", "hub": "h1 h2 h3 h4"}
    assert order(graph, ForwardLinks()) == [
        *["home", "thin", "hub"],
        *["h1", "h2", "h3", "h4", "x", "t1"],
    ]


def test_forward_links_weight():
    forward = shown(ForwardLinks(), page("hub", "a b c"))
    weight = forward.weight(page("other", "a b c c"))
    assert weight == pytest.approx(2.386, abs=1e-3)
    assert forward.weight(page("hub", error="timeout")) == weight
    assert forward.weight(page("hub", "a b c", status=410)) == 1
