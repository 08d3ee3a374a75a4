import pytest

import spiderkit
from spiderkit import audit, export
from spiderkit.testing import Site


@pytest.mark.parametrize("write", [export.jsonl, export.mirror, export.warc, audit.report])
def test_a_crawl_that_an_earlier_run_finished_is_warned_of(write, tmp_path, caplog):
    site = Site({"/": '<a href="/a">A</a>', "/a": "<p>Tea"})

    def warns(**options):
        caplog.clear()
        state = tmp_path / "crawl.db"
        pages = spiderkit.crawl(site.url("/"), fetcher=site, delay=0, state=state, **options)
        write(pages, tmp_path / "result")
        return "an earlier run had finished it" in caplog.text

    assert [warns(), warns(), warns(refresh=True)] == [False, True, False]
