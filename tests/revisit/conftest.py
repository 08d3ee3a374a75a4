import pytest

import spiderkit
from spiderkit.testing import Site, VirtualClock


class World:
    """A site, a clock and a crawl's state. Each `crawl` is a new Crawler, as after a restart."""

    def __init__(self, state=None):
        self.clock = VirtualClock()
        self.site = Site({"/robots.txt": ""}, clock=self.clock)
        self.parts = {"state": state}
        if state is None:
            self.parts = {"frontier": spiderkit.MemoryFrontier(), "store": spiderkit.MemoryStore()}

    def crawl(self, *paths, **options):
        seeds = [path if "//" in path else self.site.url(path) for path in paths or ["/"]]
        usual = {"fetcher": self.site, "clock": self.clock, "delay": 0}
        return spiderkit.crawl(seeds, **usual | self.parts | options)

    def refresh(self, *paths, after=3600, **options):
        self.clock.advance(after)
        crawl = self.crawl(*paths, refresh=True, **options)
        return {page.url.removeprefix(self.site.url("")): page for page in crawl}

    def changes(self, *paths, **options):
        return {path: page.change for path, page in self.refresh(*paths, **options).items()}

    def times(self, path):
        return [hit.at for hit in self.site.hits if path in (hit.path, hit.url)]

    def stored(self):
        if "state" in self.parts:
            with spiderkit.open(self.parts["state"]) as collection:
                pages = list(collection.pages())
        else:
            pages = list(self.parts["store"])
        return {page.url.removeprefix(self.site.url("")): page for page in pages}


@pytest.fixture
def memory():
    return World()


@pytest.fixture(params=["memory", "sqlite"])
def world(request, tmp_path):
    return World(tmp_path / "crawl.db" if request.param == "sqlite" else None)
