"""What search must do in every back end. A subclass gives the `state` fixture."""

import asyncio

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import spiderkit
from spiderkit.prioritizers import pagerank
from spiderkit.testing import Reply, Site

FILLER = "<p>" + "Plain words that fill the page. " * 5


def crawl(state, pages, **options):
    site = Site(pages)
    seeds = [site.url(path) for path in pages]
    spiderkit.crawl(seeds, fetcher=site, delay=0, state=state, **options).run()


def found(state, query, **options):
    with spiderkit.open(state) as collection:
        return [hit.url.rpartition("/")[2] for hit in collection.search(query, **options)]


class SearchSuite:
    def test_a_hit_has_its_title_and_the_text_around_the_match(self, state):
        text = "Café teapots. " * 900 + "The <b>Crème</b> brûlée &amp; tea. " + "Later on. " * 50
        crawl(state, {"/a": f"<title>Menü</title><p>{text}", "/b": FILLER})
        with spiderkit.open(state) as collection:
            (hit,) = collection.search("tea")
        assert (hit.url, hit.title, hit.score > 0) == ("http://example.test/a", "Menü", True)
        assert "The Crème brûlée & tea." in hit.snippet
        assert (hit.snippet[0], hit.snippet[-1], len(hit.snippet) < 210) == ("…", "…", True)

    def test_title_headings_and_meta_weigh_more_than_the_body(self, state):
        pages = {
            "/body": f"<title>x</title>{FILLER} oolong",
            "/heading": f"<title>x</title><h2>oolong</h2>{FILLER}",
            "/keywords": f'<title>x</title><meta name=keywords content="oolong">{FILLER}',
            "/description": f'<title>x</title><meta name=description content="oolong">{FILLER}',
            "/title": f"<title>oolong</title>{FILLER}",
        }
        crawl(state, pages)
        order = found(state, "oolong")
        assert (len(order), order[0], order[-1]) == (5, "title", "body")
        assert found(state, "oolong", limit=2) == order[:2]

    def test_words_phrases_and_scripts(self, state):
        pages = {
            "/1": "Green tea from ŁÓDŹ, in the Straße. Ελληνικά. हिन्दी भाषा",
            "/2": "Tea that is green; C++ and foo-bar, NOT snake_case",
            "/3": "東京タワーは日本の電波塔です。ガイド",
            "/4": "我们在北京大学学习Python编程。京都",
        }
        crawl(state, pages)
        expected = {
            "TEA green": "12",
            '"green tea"': "1",
            "“tea that”": "2",
            '"green tea': "12",
            "tea coffee": "",
            "lodz strasse ελληνικα": "1",
            "हिन्दी": "1",
            "te": "",
            "c++": "2",
            "foo-bar": "2",
            "bar-foo": "",
            "NOT snake": "2",
            "東京": "3",
            "ﾀﾜｰ 電波塔": "3",
            "カイト": "",
            "京": "34",
            "北京大学 python": "4",
            "": "",
            "*": "",
        }
        assert {query: "".join(sorted(found(state, query))) for query in expected} == expected

    def test_whatever_is_typed_is_accepted(self, state):
        crawl(state, {"/a": "tea"})
        with spiderkit.open(state) as collection:

            @settings(max_examples=60, suppress_health_check=list(HealthCheck))
            @given(st.text(st.sampled_from("\"'*:^()&|!<->\\\0\ud800 aé東") | st.characters()))
            def search(query):
                assert len(collection.search(query)) <= 1

            search()
            assert len(collection.search("tea " * 100_000)) == 1
            assert collection.search("x" * 5_000) == []
            with pytest.raises(spiderkit.UsageError, match="limit"):
                collection.search("tea", limit=0)

    def test_the_index_follows_refreshes_and_leaves_out_what_it_should(self, state):
        pages = dict.fromkeys(("/same", "/edited", "/gone", "/hidden", "/failing"), "old tea")
        pages["/noindex"] = '<meta name=robots content="noindex">old tea'
        pages["/error"] = Reply("old tea", status=404)
        crawl(state, pages)
        with spiderkit.open(state) as collection:
            assert len(collection.search("old")) == 5
            pages |= {
                "/edited": "new tea",
                "/gone": None,
                "/hidden": Reply("old tea", headers={"X-Robots-Tag": "noindex"}),
                "/failing": Reply(status=500),
                "/added": "new tea",
            }
            crawl(state, pages, refresh=True, retry=spiderkit.Retry(attempts=1))
            assert len(collection.search("new")) == 2
        assert sorted(found(state, "old")) == ["failing", "same"]

    def test_a_deleted_page_is_not_found(self, state):
        crawl(state, {"/a": "tea", "/b": "tea"})
        assert len(found(state, "tea")) == 2

        async def delete():
            async with state:
                await state.delete(["http://example.test/a"])

        asyncio.run(delete())
        assert found(state, "tea") == ["b"]

    def test_importance_is_blended_in(self, state):
        fans = {f"/{n}": '<a href="/popular">' for n in range(20)}
        crawl(state, {"/popular": f"tea {FILLER}", "/obscure": f"tea tea {FILLER}", **fans})
        with spiderkit.open(state) as collection:
            ranks = pagerank(collection)
        assert found(state, "tea") == ["obscure", "popular"]
        assert found(state, "tea", importance=ranks, limit=1) == ["popular"]
