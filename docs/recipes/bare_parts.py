"""A crawler with no `Crawler`: one request at a time, from the parts alone."""

import asyncio
import sys
import time

import spiderkit
from spiderkit import Changes, Done, Entry, FetchContext, Link, Pace, Release, Request
from spiderkit.testing import Site


def entry_for(link: Link) -> Entry:
    host = link.url.split("/")[2]
    return Entry(key=spiderkit.url_key(link.url), host=host, link=link, priority=-link.depth)


async def main(url: str, delay: float, max_pages: int = 20) -> None:
    frontier, parser = spiderkit.MemoryFrontier(), spiderkit.MimeParser()
    seed = entry_for(Link(url=spiderkit.normalize_url(url)))
    await frontier.commit(Changes(add=[seed]), time.time())

    async with spiderkit.HttpxFetcher() as fetcher, spiderkit.Polite(delay) as politeness:

        async def send(request: Request) -> tuple[spiderkit.Response, Pace]:
            own_host = request.url.split("/")[2] == seed.host
            response = await fetcher.fetch(request, FetchContext(allow_private=own_host))
            return response, await politeness.record(response, time.time())

        while max_pages:
            leases = await frontier.lease(1, time.time())
            if not leases.entries:
                if leases.next_at is None:
                    return
                await asyncio.sleep(leases.next_at - time.time())
                continue

            (entry,) = leases.entries
            request = Request(entry.link.url, headers={"User-Agent": "barebot/1.0"})
            verdict = await politeness.check(request, time.time())
            found, pace, due = [], None, None
            if verdict.first:  # robots.txt comes first, and the entry waits again
                _, pace = await send(verdict.first)
                due = 0.0
            elif verdict.wait:
                pace, due = Pace(wait=verdict.wait), 0.0
            elif not verdict.refuse:
                response, pace = await send(request)
                document = await parser.parse(response, entry.link)
                print(response.status, response.url, document.title)
                max_pages -= 1
                found = [entry_for(k) for k in document.links if not (k.asset or k.nofollow)]

            changes = Changes(
                add=[each for each in found if each.host == seed.host],
                release=[Release(host=entry.host, pace=pace)],
                done=[Done(entry=entry, due=due)],
            )
            await frontier.commit(changes, time.time())


if __name__ == "__main__":
    if len(sys.argv) > 1:
        asyncio.run(main(sys.argv[1], delay=1.0))
    else:
        pages = {
            "/robots.txt": "User-agent: *\nDisallow: /staff",
            "/": "<title>Home</title><a href=/news>News</a> <a href=/staff>Staff</a>",
            "/news": "<title>News</title><a href=/>Home</a>",
        }
        with Site(pages).serve() as site:
            asyncio.run(main(site.url(), delay=0.1))
