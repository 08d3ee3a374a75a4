"""Crawl once, then write pages.csv, words.csv, pages.jsonl and the link graph, links.csv.

Run it with a URL, or with none for a demo site.
"""

import sys
import tempfile
from pathlib import Path

import spiderkit
from spiderkit import export
from spiderkit.testing import Site


def tabulate(url: str, *, delay: float = 1.0) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        state = Path(scratch, "crawl.db")
        spiderkit.crawl(url, state=state, delay=delay).run()
        with spiderkit.open(state) as pages:  # unlike a crawl, this can be read many times
            summaries = [
                export.csv(pages, "pages.csv"),
                export.csv(pages, "words.csv", fields={"url": lambda p: p.url, "words": words}),
                export.jsonl(pages, "pages.jsonl", fields=["url", "title", "text"]),
                export.edges(pages, "links.csv"),
            ]
    for summary in summaries:
        print(f"{summary.path}: {summary.written} rows")


def words(page: spiderkit.Page) -> int:
    return len(page.text.split())


if __name__ == "__main__":
    if len(sys.argv) > 1:
        tabulate(sys.argv[1])
    else:
        site = Site(
            {
                "/": '<title>Home</title><a href="/sums">Some sums</a>',
                "/sums": '<title>=1+1</title><a href="/">Home</a> <a href="/lost">Lost</a>',
            }
        )
        with site.serve():
            tabulate(site.url("/"), delay=0)
