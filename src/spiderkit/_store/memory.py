"""A store for crawls that fit in memory."""

from collections.abc import AsyncIterator, Iterator, Sequence

from spiderkit._protocols import Store
from spiderkit._records import Page


class MemoryStore(Store):
    """Keeps pages as they are, for as long as the object lasts. It has `len` and plain `for`."""

    def __init__(self) -> None:
        self._pages: dict[str, Page] = {}

    async def put(self, pages: Sequence[Page], /) -> None:
        for page in pages:
            self._pages[page.key] = page.merge(self._pages.pop(page.key, None))

    async def get(self, key: str, /) -> Page | None:
        return self._pages.get(key)

    async def delete(self, keys: Sequence[str], /) -> None:
        for key in keys:
            self._pages.pop(key, None)

    async def scan(self) -> AsyncIterator[Page]:
        for page in self:
            yield page

    def __iter__(self) -> Iterator[Page]:
        # A copy, so that a crawl can go on meanwhile.
        return iter(list(self._pages.values()))

    def __len__(self) -> int:
        return len(self._pages)
