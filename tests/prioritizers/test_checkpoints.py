import json
import random
from functools import partial

import pytest

import spiderkit
from spiderkit import Link, Request
from spiderkit.prioritizers import (
    OPIC,
    Backlinks,
    BreadthFirst,
    DepthFirst,
    ForwardLinks,
    Location,
    PageRank,
    Similarity,
    SitemapPriority,
    Weighted,
)
from spiderkit.testing import Reply
from tests.prioritizers.sites import html, order, page, redirect, shown, url


class ByText(PageRank):
    def score(self, link):
        return super().score(link) + len(link.text) + (link.data or 0)

    def model_options(self):
        return super().model_options()


def alone(kind, *arguments):
    return lambda: [kind(*arguments)]


def weighted():
    """A Weighted, then the parts in it that are saved separately."""
    rank, topic = PageRank(), Similarity("solar")
    return [Weighted((rank, 2), topic, Location(), SitemapPriority(), BreadthFirst()), rank, topic]


LEARNERS = {
    **{kind.__name__: alone(kind) for kind in (Backlinks, PageRank, OPIC, ForwardLinks, ByText)},
    "Similarity": alone(Similarity, "solar power solar"),
    "Weighted": weighted,
}
each_learner = pytest.mark.parametrize("make", LEARNERS.values(), ids=LEARNERS)


def random_page(rng):
    def name():
        return f"p{rng.randrange(40)}" + rng.choice(["", "", "?utm_source=x"])

    def link(target):
        text, depth = rng.choice(["", "solar", "power\né"]), rng.randrange(1, 4)
        request = Request(url(target), form={"q": "1"}) if rng.random() < 0.05 else None
        return Link(url=url(target), text=text, depth=depth, request=request, source=url("p0"))

    if (chance := rng.random()) < 0.15:
        return redirect(name(), name())
    if chance < 0.25:
        return page(name(), status=rng.choice([404, 503]))
    links = [link(name()) for _ in range(rng.randrange(6))]
    return page(name(), links, text=rng.choice(["solar", "power cut", "wind"]))


def answers(prioritizer, pages):
    """All that a crawler would hear from the prioritizer. Half the links are out of scope."""
    return [
        (prioritizer.observe(each), [prioritizer.score(link) for link in each.links[::2]])
        for each in pages
    ]


@each_learner
@pytest.mark.parametrize("saved_after", [0, 5, 20, 41, 42])
def test_a_restored_model_behaves_as_the_saved_one(make, saved_after):
    rng = random.Random(saved_after)
    pages = [random_page(rng) for _ in range(70)]
    # A hub that gains a link leaves more work than one page may do.
    pages[40:40] = [page("hub", " ".join(f"p{n}" for n in range(600))), page("p1", "hub")]
    saved, restored = make(), make()
    saved[0].score(Link(url=url("p39"), kind="seed", data=7))
    answers(saved[0], pages[:saved_after])
    answers(restored[0], [page("other", "p1 p2 elsewhere", text="solar")])
    for old, new in zip(saved, restored, strict=True):
        assert json.dumps(new.model_options()) == json.dumps(old.model_options()) != "null"
        new.restore_model(old.save_model())
        new.restore_model(new.save_model())
    assert answers(restored[0], pages[saved_after:]) == answers(saved[0], pages[saved_after:])


def test_all_that_decides_the_scores_is_in_the_options():
    prioritizers = [
        *(kind() for kind in (Backlinks, PageRank, OPIC, ForwardLinks, ByText)),
        *map(Similarity, ["solar", "solar power", "solar solar power"]),
        *(Weighted(kind()) for kind in (PageRank, OPIC, BreadthFirst, DepthFirst, Location)),
        Weighted((PageRank(), 2)),
        Weighted(PageRank(), OPIC()),
        Weighted(Weighted(OPIC())),
        Weighted(Similarity("solar")),
        Weighted(Similarity("wind")),
        Weighted(Location(domains={"edu": 2})),
        Weighted(Location(keywords={"edu": 2})),
        Weighted(Location(types={"image/*": 2})),
    ]
    options = {json.dumps(each.model_options(), sort_keys=True) for each in prioritizers}
    assert len(options - {"null"}) == len(prioritizers)


@pytest.mark.parametrize("method", ["score", "importance"])
@pytest.mark.parametrize("kind", [PageRank, ForwardLinks, ByText])
def test_a_rule_whose_options_are_unknown_turns_checkpoints_off(kind, method):
    subclass = type("Own", (kind,), {method: lambda self, link: 0})
    assert subclass().model_options() is None
    assert Weighted(subclass(), OPIC()).model_options() is None


def test_a_part_of_weighted_can_state_its_options():
    class Prefers(Location):
        def score(self, link):
            return "docs" in link.url

    class Stated(Prefers):
        def model_options(self):
            return {"word": "docs"}

    assert Weighted(Prefers()).model_options() is None
    assert "docs" in json.dumps(Weighted(Stated()).model_options())


def random_site():
    rng = random.Random(1)

    def links():
        return html(" ".join(f"p{int(rng.paretovariate(0.4)) % 60}" for _ in range(5)))

    names = ["home", *(f"p{number}" for number in range(60))]
    return {name: Reply(f"<p>{rng.choice(['solar', 'power', 'wind'])} {links()}") for name in names}


@pytest.fixture
def observed(monkeypatch):
    """The URLs that built-in prioritizers learn from."""
    urls = []
    for kind in (PageRank.__mro__[2], ForwardLinks):

        def observe(self, page, original=kind.observe):
            urls.append(page.url)
            return original(self, page)

        monkeypatch.setattr(kind, "observe", observe)
    return urls


@each_learner
def test_a_crawl_in_short_runs_keeps_its_order_and_reads_no_page_again(make, observed, tmp_path):
    graph, fetched = random_site(), []
    whole = order(graph, make()[0], max_pages=24)
    for _ in range(3):
        observed.clear()
        run = order(graph, make()[0], state=tmp_path / "crawl.db", max_pages=8)
        assert set(observed) == set(map(url, run))
        fetched += run
    assert fetched == whole != order(graph, None, max_pages=24)


@pytest.mark.parametrize("stated", [False, True])
@pytest.mark.parametrize("hold", [lambda part: part, Weighted])
def test_a_subclass_with_a_new_rule_reorders_what_waits(stated, hold, tmp_path):
    class Prefers(PageRank):
        def __init__(self, name):
            super().__init__()
            self.name = name

        def score(self, link):
            return super().score(link) + (link.url == url(self.name))

    class Stated(Prefers):
        def model_options(self):
            return {**super().model_options(), "name": self.name}

    kind = Stated if stated else Prefers
    run = partial(order, {"home": "a b c d e"}, state=tmp_path / "crawl.db", max_pages=2)
    assert run(hold(kind("c"))) == ["home", "c"]
    assert run(hold(kind("e"))) == ["e", "a"]


def test_a_subclass_that_observes_is_shown_every_stored_page(tmp_path):
    class Counting(PageRank):
        def observe(self, page):
            seen.append(page.url)
            return super().observe(page)

    for _ in range(2):
        seen = []
        order({"home": "a b c"}, Counting(), state=tmp_path / "crawl.db", max_pages=2)
    assert seen == [url(name) for name in ("home", "a", "b", "c")]


class Plain:
    def __init__(self, inner):
        self.inner = inner

    def score(self, link):
        return self.inner.score(link)

    def observe(self, page):
        return self.inner.observe(page)


class Forwarding:
    def __init__(self, inner):
        self.inner = inner

    def __getattr__(self, name):
        return getattr(self.inner, name)


@each_learner
def test_a_plain_wrapper_does_not_change_the_order(make):
    run = partial(order, random_site(), seeds=["home", "p50", "p1"], max_pages=16)
    assert run(Plain(make()[0])) == run(make()[0])


HIDDEN = pytest.mark.xfail(reason="the parts inside a Composite are not found through __getattr__")


@pytest.mark.parametrize("wrap", [pytest.param(Forwarding, marks=HIDDEN), spiderkit.Wrapper])
def test_a_wrapped_prioritizer_keeps_its_order_across_runs(wrap, tmp_path):
    graph = random_site()
    run = partial(order, graph, seeds=["home", "p50", "p1"])
    runs = [run(wrap(weighted()[0]), state=tmp_path / "crawl.db", max_pages=8) for _ in range(2)]
    assert runs[0] + runs[1] == run(weighted()[0], max_pages=16)


def test_a_model_has_the_same_bytes_on_every_machine():
    sections = [b"\n" + url("a").encode(), b"\0\0\0\0", b"\2\0\0\0"]
    expected = b"".join(len(each).to_bytes(8, "little") + each for each in sections)
    assert shown(ForwardLinks(), page("a", "b c")).save_model() == expected
