"""Embed crawls in an asyncio service: several jobs at once, each with a budget."""

import asyncio

import spiderkit
from spiderkit.testing import Site


async def summarize(url: str, *, trusted: bool) -> str:
    """What a request handler would call. Cancelling it stops the crawl."""
    try:
        crawl = spiderkit.crawl(
            url,
            max_pages=20,
            max_seconds=10,
            delay=0.1,
            # A URL from a stranger must not reach this machine or its network.
            allow_private=None if trusted else False,
        )
    except spiderkit.InvalidURL as error:
        return f"refused: {error}"
    async with crawl:
        lines = [page.error.kind if page.error else page.title or "" async for page in crawl]
    return ", ".join(lines)


async def main(url: str) -> None:
    jobs = [
        summarize(url, trusted=True),
        summarize(url, trusted=False),
        summarize("file:///etc/passwd", trusted=False),
    ]
    for answer in await asyncio.gather(*jobs):
        print(answer)


if __name__ == "__main__":
    pages = {"/": "<title>Home</title><a href=/news>News</a>", "/news": "<title>News</title>"}
    with Site(pages).serve() as site:
        asyncio.run(main(site.url()))
