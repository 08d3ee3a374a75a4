import pytest

from spiderkit import Link, UsageError
from spiderkit.prioritizers import Similarity
from spiderkit.testing import Reply
from tests.prioritizers.sites import html, order, page, shown, url


def test_anchor_text_and_url_words_lead():
    home = html("a solar-news") + '<a href="/b"><img src="/i"></a><a href="/b">Solar PANELS</a>'
    assert order({"home": Reply(home)}, Similarity("solar panels")) == [
        "home",
        "b",
        "solar-news",
        "a",
    ]


def test_the_crawl_crosses_dull_pages_and_redirects_behind_a_good_one():
    graph = {
        "home": "good other",
        "good": Reply("<p>solar power " + html("moved")),
        "moved": Reply(status=301, headers={"Location": "/dull"}),
        "dull": "duller",
        "duller": "prize",
    }
    assert order(graph, Similarity("solar"))[-2:] == ["prize", "other"]


def test_a_better_link_moves_a_waiting_url_up_and_a_worse_one_does_not_move_it_down():
    graph = {"home": "a b c d", "a": Reply('<a href="/c">solar</a><a href="/d">solar x</a>')}
    assert order({**graph, "c": "d"}, Similarity("solar")) == ["home", "a", "c", "d", "b"]


def test_a_rare_word_counts_for_more_and_a_refetch_counts_once():
    common = [page(f"p{number}", text="power") for number in range(5)]
    similarity = shown(Similarity("solar power"), *common, *[page("s", text="solar")] * 9)
    solar, power = (similarity.score(Link(url=url("x"), text=t)) for t in ("solar", "power"))
    assert solar > power > 0


@pytest.mark.parametrize(
    ("query", "text"),
    [("Straße", "STRASSE"), ("café", "cafe\u0301"), ("太阳能", "关于太阳能的新闻")],
)
def test_words_match_in_other_scripts_and_spellings(query, text):
    assert Similarity(query).weight(page("a", text=text)) > 0.5


def test_weight_is_a_cosine():
    similarity = Similarity("solar power")
    assert similarity.weight(page("a", text="Power, solar.")) == pytest.approx(1)
    assert similarity.weight(page("a", text="wind")) == similarity.weight(page("a")) == 0


@pytest.mark.parametrize("query", ["", " ?! ", None, ["solar"]])
def test_a_query_needs_words(query):
    with pytest.raises(UsageError, match="query"):
        Similarity(query)


def test_the_last_link_of_a_long_list_is_still_rated():
    names = " ".join(f"p{number}" for number in range(1500))
    assert order({"home": f"{names} solar"}, Similarity("solar"), max_pages=2) == ["home", "solar"]
