import pytest

import spiderkit
from spiderkit.postgres import PostgresState
from spiderkit.prioritizers import FrontierOPIC
from spiderkit.testing import Site
from tests.prioritizers.test_frontier_opic import crawl, names, random_graph, richest_first, site_of


def test_the_order_holds_across_runs(url):
    graph, order = random_graph(8), []
    for _ in range(6):  # Within a run, a new link can be lent a moment late.
        order += names(crawl(site_of(graph), ["0"], state=url, max_pages=1))
    assert order == richest_first(graph)[:6]


def test_workers_add_up_their_shares_without_reading_pages(url, sql, monkeypatch):
    for method in ("arrivals", "scan", "scan_after"):
        monkeypatch.setattr(PostgresState, method, lambda *_: pytest.fail("it read stored pages"))
    site = Site({"/": '<a href="http://c.test/x">x</a> <a href="http://c.test/y">y</a>'})
    options = {"scope": spiderkit.Scope(domains=["test"]), "fetcher": site, "delay": 0}
    for seed in ("http://a.test/", "http://b.test/"):
        spiderkit.crawl(seed, state=url, prioritizer=FrontierOPIC(), max_pages=1, **options).run()
    waiting = sql.execute("SELECT key, -rank FROM entries WHERE state = 'waiting' ORDER BY key")
    assert waiting.fetchall() == [("http://c.test/x", 2), ("http://c.test/y", 2)]
