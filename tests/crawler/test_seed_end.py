import pytest

import spiderkit
from spiderkit.testing import Site


@pytest.mark.parametrize("home", ["<p>One page", "<a href=/a>a</a> <a href=//other.test>b</a>"])
def test_resuming_at_the_seed_is_no_dead_end(tmp_path, caplog, home):
    site = Site({"/": home, "/a": "a"})
    options = {"fetcher": site, "delay": 0, "state": tmp_path / "crawl.db"}
    with spiderkit.crawl(site.url("/"), **options) as crawl:
        next(iter(crawl))
    stats = spiderkit.crawl(site.url("/"), **options).run()
    assert stats.pages
    assert stats.ended_at_seeds is None
    assert not caplog.records
