"""Replace the fetcher: keep each good response, and answer from memory the next time.

Usage: python own_fetcher.py [URL]
"""

import sys
from typing import Self

import attrs

import spiderkit
from spiderkit import FetchContext, Request, Response
from spiderkit.testing import Site


class CachingFetcher(spiderkit.Fetcher):
    """Wraps the default fetcher, so that its deadline, size limits and guard still apply."""

    def __init__(self) -> None:
        self.network = spiderkit.HttpxFetcher(timeout=10)
        self.cache: dict[tuple[str, bool, bool], Response] = {}
        self.downloads = 0

    async def fetch(self, request: Request, context: FetchContext, /) -> Response:
        # What was fetched with credentials or from a private address is not for every request.
        key = (request.url, context.send_credentials, context.allow_private)
        if request.method == "GET" and key in self.cache:
            return attrs.evolve(self.cache[key], request=request, elapsed=0.0)
        self.downloads += 1
        response = await self.network.fetch(request, context)
        whole = response.error is None and not response.declined
        if request.method == "GET" and response.status in (200, 404) and whole:
            self.cache[key] = response
        return response

    # A crawl enters and leaves its fetcher. Passing that on keeps connections open meanwhile.
    async def __aenter__(self) -> Self:
        await self.network.__aenter__()
        return self

    async def __aexit__(self, *exc_info: object) -> None:
        await self.network.__aexit__(*exc_info)


def crawl_twice(url: str, delay: float) -> None:
    fetcher = CachingFetcher()
    for name in ("first", "second"):
        before = fetcher.downloads
        titles = [p.title for p in spiderkit.crawl(url, fetcher=fetcher, max_pages=10, delay=delay)]
        print(f"{name} crawl: {titles}, {fetcher.downloads - before} downloads")


if len(sys.argv) > 1:
    crawl_twice(sys.argv[1], delay=1)
else:
    demo = Site({"/": '<title>Home</title><a href="/tea">tea</a>', "/tea": "<title>Tea</title>"})
    with demo.serve():
        crawl_twice(demo.url("/"), delay=0)
