import pytest

import spiderkit
from spiderkit.postgres import PostgresState
from spiderkit.testing import Site


def stored(state):
    with spiderkit.open(state) as pages:
        found = [hit.url for hit in pages.search("word", limit=99)]
        return [(p.url, p.body, p.text, p.visit) for p in pages], pages.pending, sorted(found)


@pytest.mark.parametrize("bodies", [True, False])
def test_a_backup_is_an_sqlite_file_that_resumes(url, tmp_path, bodies):
    links = " ".join(f'<a href="/{n}?q=a\\b">word</a>' for n in range(9))
    site = Site(default=lambda hit: None if "robots" in hit.path else links + f" {hit.path}")
    copy, state = tmp_path / "copy.db", PostgresState(url, bodies=bodies)
    spiderkit.crawl(site.url("/other"), fetcher=site, delay=0, state=copy).run()
    assert len(stored(copy)[2]) == 10

    first = list(spiderkit.crawl(site.url("/"), fetcher=site, delay=0, state=state, max_pages=4))
    with spiderkit.open(url) as collection:
        collection.backup(copy)
    assert stored(copy) == stored(url)
    rest = list(spiderkit.crawl(fetcher=site, delay=0, state=copy))
    assert len({page.url for page in first + rest}) == len(first + rest) == 10
    assert stored(copy)[1] == 0
