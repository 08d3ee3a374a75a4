"""Replace the fetcher: keep each good response, and answer from memory the next time.

Run it with a URL, or with none to crawl a demo site. `pytest own_fetcher.py` checks the contract.
"""

import sys

import attrs

import spiderkit
from spiderkit import FetchContext, Request, Response
from spiderkit.testing import FetcherContract, Site


class CachingFetcher(spiderkit.Wrapper):
    """Wraps the default fetcher, so that its deadline, size limits and guard still apply."""

    def __init__(self) -> None:
        super().__init__(spiderkit.HttpxFetcher(timeout=10))
        self.cache: dict[tuple[str, bool, bool], Response] = {}
        self.downloads = 0

    async def fetch(self, request: Request, context: FetchContext, /) -> Response:
        # What was fetched with credentials or from a private address is not for every request.
        key = (request.url, context.send_credentials, context.allow_private)
        if request.method == "GET" and key in self.cache:
            cached = attrs.evolve(self.cache[key], request=request, elapsed=0.0)
            head = attrs.evolve(cached, body=b"", raw=b"")
            if context.wants_body and not context.wants_body(head):
                return attrs.evolve(head, declined=True)
            return cached
        self.downloads += 1
        response: Response = await super().fetch(request, context)
        whole = response.error is None and not response.declined
        if request.method == "GET" and response.status in (200, 404) and whole:
            self.cache[key] = response
        return response


class TestCachingFetcher(FetcherContract):
    def make_fetcher(self, site: Site) -> CachingFetcher:
        return CachingFetcher()


def crawl_twice(url: str, delay: float) -> None:
    fetcher = CachingFetcher()
    for name in ("first", "second"):
        before = fetcher.downloads
        titles = [p.title for p in spiderkit.crawl(url, fetcher=fetcher, max_pages=10, delay=delay)]
        print(f"{name} crawl: {titles}, {fetcher.downloads - before} downloads")


if __name__ == "__main__":
    if len(sys.argv) > 1:
        crawl_twice(sys.argv[1], delay=1)
    else:
        home = '<title>Home</title><a href="/tea">tea</a>'
        with Site({"/": home, "/tea": "<title>Tea</title>"}).serve() as demo:
            crawl_twice(demo.url("/"), delay=0)
