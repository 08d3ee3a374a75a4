"""Add an archive of what is new on a site to the folder `archives`. Needs the `warc` extra.

Run it every night with a URL, or with none for two nights of a demo site.
"""

import sys
from datetime import UTC, datetime

import spiderkit
from spiderkit import export
from spiderkit.testing import Site


def archive(url: str, *, delay: float = 1.0) -> None:
    scope = spiderkit.Scope(assets=True)
    pages = spiderkit.crawl(url, scope=scope, state="archive.db", refresh=True, delay=delay)
    summary = export.warc(pages, f"archives/{datetime.now(UTC):%Y%m%d-%H%M%S-%f}.warc.gz")
    print(f"{summary.written} written, {summary.unchanged} unchanged, left out: {summary.skipped}")


if __name__ == "__main__":
    if len(sys.argv) > 1:
        archive(sys.argv[1])
    else:
        with Site({"/": '<a href="/news">News</a>', "/news": "No news"}).serve() as site:
            archive(site.url("/"), delay=0)
            site["/news"] = "The tea has come"
            archive(site.url("/"), delay=0)
