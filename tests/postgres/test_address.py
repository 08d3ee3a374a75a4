"""URLs, names of crawls, the schema, and reading."""

import traceback
from concurrent.futures import ThreadPoolExecutor

import pytest

import spiderkit
from spiderkit import StateError, UsageError
from spiderkit.postgres import PostgresState
from spiderkit.testing import Site
from tests.postgres.cluster import PASSWORD


def crawl(state, routes=None, **options):
    site = Site(routes or {"/": "<title>Home</title><a href=/a>a</a>", "/a": "a"})
    return spiderkit.crawl(site.url("/"), fetcher=site, delay=0, state=state, **options).run()


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (PASSWORD, "x-sesame", "password authentication failed"),
        ("/postgres?", "/missing?", 'database "missing" does not exist'),
        (PASSWORD, "a@sesame", "%40"),
        (PASSWORD, "a/sesame", "%2F"),
        (PASSWORD, "%sesame", "percent-encoded"),
        ("?", "?colour=red&password=sesame&", "colour"),
        ("crawl=", "crawl=a;b", "crawl must be"),
    ],
)
@pytest.mark.parametrize("use", [crawl, spiderkit.open])
def test_a_wrong_url_is_explained_without_the_password(url, use, old, new, cause):
    with pytest.raises(spiderkit.SpiderkitError, match=cause) as caught:
        use(url.replace(old, new))
    assert "sesame" not in "".join(traceback.format_exception(caught.value))


def test_a_database_that_is_down_at_the_start_is_an_error(cluster, url):
    with cluster.stopped(), pytest.raises(StateError, match=f"cannot open .*:{cluster.port}"):
        crawl(url)


@pytest.mark.parametrize("option", [{"crawl": "other"}, {"bodies": 1}, {"lease_seconds": 0}])
def test_a_bad_option_is_named(url, option):
    with pytest.raises(UsageError, match=next(iter(option))):
        PostgresState(url, **option)


def test_named_crawls_share_a_database(cluster, url, name):
    other = PostgresState(cluster.url, crawl=f"{name}-B.2")
    assert (crawl(url).pages, crawl(other, {"/": "alone"}).pages) == (2, 1)
    with spiderkit.open(url) as first, spiderkit.open(other) as second:
        assert (len(first), len(second)) == (2, 1)
        assert PASSWORD not in repr((other, first))


def test_workers_that_start_together_make_one_schema(url):
    with ThreadPoolExecutor(6) as pool:
        assert sum(stats.pages for stats in pool.map(crawl, [url] * 6)) == 2


def test_a_newer_format_is_refused(url, sql):
    crawl(url)
    sql.execute("UPDATE format SET version = 99")
    for use in (crawl, spiderkit.open):
        with pytest.raises(StateError, match="format 99"):
            use(url)


def test_opening_a_missing_crawl_makes_nothing(url):
    for _ in range(2):
        with pytest.raises(StateError, match="no crawl named"):
            spiderkit.open(url)


def test_a_refused_write_stops_the_crawl(url, sql):
    crawl(url, max_pages=1)
    sql.execute("ALTER TABLE pages ADD CONSTRAINT closed CHECK (false) NOT VALID")
    with pytest.raises(StateError, match=r"cannot write.*closed"):
        crawl(url)


def test_a_collection_follows_a_resumed_crawl_across_a_restart(cluster, url):
    crawl(PostgresState(url, bodies=False), max_pages=1)
    with spiderkit.open(url) as pages:
        home = pages.get("HTTP://example.test/#top")
        assert (home.title, home.body, pages.pending) == ("Home", b"", 1)
        with cluster.stopped():
            pass
        assert crawl(url).pages == 1
        assert [page.url for page in pages] == ["http://example.test/", "http://example.test/a"]
        assert pages.pending == 0
    with pytest.raises(UsageError, match="closed"):
        len(pages)
