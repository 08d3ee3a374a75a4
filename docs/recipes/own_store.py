"""Replace the store: keep only the pages that were stored most recently.

Run it with a URL, or with none to crawl a demo site. `pytest own_store.py` checks the contract.
"""

import sys
from collections import OrderedDict
from collections.abc import AsyncIterator, Sequence

import spiderkit
from spiderkit import Page
from spiderkit.testing import Site, StoreContract


class RecentPages(spiderkit.Store):
    def __init__(self, most: int) -> None:
        self.most = most
        self.pages: OrderedDict[str, Page] = OrderedDict()

    async def put(self, pages: Sequence[Page]) -> None:
        for page in pages:
            # merge() keeps a good copy when the new page is a 304 or a failure.
            self.pages[page.key] = page.merge(self.pages.pop(page.key, None))
        while len(self.pages) > self.most:
            self.pages.popitem(last=False)

    async def get(self, key: str) -> Page | None:
        return self.pages.get(key)

    async def delete(self, keys: Sequence[str]) -> None:
        for key in keys:
            self.pages.pop(key, None)

    async def scan(self) -> AsyncIterator[Page]:
        for page in list(self.pages.values()):
            yield page


class TestRecentPages(StoreContract):
    def make_store(self) -> RecentPages:
        return RecentPages(most=1000)


def main(url: str, delay: float) -> None:
    store = RecentPages(most=2)
    spiderkit.crawl(url, store=store, delay=delay, max_pages=20).run()
    for page in store.pages.values():
        print("kept", page.url)


if __name__ == "__main__":
    if len(sys.argv) > 1:
        main(sys.argv[1], delay=1.0)
    else:
        home = "".join(f'<a href="/{name}">{name}</a>' for name in "abc")
        site = Site({"/": home}, default=lambda hit: "<p>A page")
        with site.serve():
            main(site.url("/"), delay=0.0)
