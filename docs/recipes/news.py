"""A news crawler that never stops: it prints each story as it appears or is corrected.

Run it with the URLs of front pages, and end it with Ctrl-C. It keeps news.db in the current folder
and carries on from there. With no arguments it follows a demo site until the third story.
"""

import sys
import time
from collections.abc import Iterator

import spiderkit
from spiderkit.revisit import Adaptive
from spiderkit.testing import Hit, Site


def stories(
    fronts: list[str], fetches_per_day: float, state: str | None, delay: float
) -> Iterator[spiderkit.Page]:
    # Stories are found on front pages, so those matter most. "age" never gives up a fast page.
    policy = Adaptive(fetches_per_day, lambda page: 1000 if page.depth == 0 else 1, goal="age")
    with spiderkit.crawl(fronts, state=state, revisit=policy, max_depth=1, delay=delay) as crawl:
        for page in crawl:
            if page.ok and page.depth > 0 and page.change != "same":
                yield page


def demo() -> None:
    opened = time.monotonic()

    def front(hit: Hit) -> str:
        latest = 1 + int((time.monotonic() - opened) / 0.3)
        return "".join(f'<a href="/story/{n}">Story {n}</a>' for n in range(1, latest + 1))

    site = Site({"/": front}, default=lambda hit: f"<title>Story {hit.path.split('/')[-1]}</title>")
    with site.serve():
        for page in stories([site.url("/")], 20 * 86_400, state=None, delay=0):
            print(page.change, page.title)
            if page.title == "Story 3":
                break


if __name__ == "__main__":
    if len(sys.argv) > 1:
        for page in stories(sys.argv[1:], 5_000, state="news.db", delay=1.0):
            print(page.change, page.title, page.url, flush=True)
    else:
        demo()
