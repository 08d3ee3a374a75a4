"""A copy of a site that browses offline, kept up to date.

Run it with a URL to fill the folder mirror/, and again later to fetch and rewrite only what has
changed. With no URL it copies a demo site, changes that, and updates the copy.
"""

import sys
import tempfile
from pathlib import Path

import spiderkit
from spiderkit import export
from spiderkit.testing import Reply, Site


def update(url: str, folder: Path, *, delay: float = 1.0) -> None:
    scope = spiderkit.Scope(assets=True)
    pages = spiderkit.crawl(url, scope=scope, state=folder / "crawl.db", refresh=True, delay=delay)
    summary = export.mirror(pages, folder / "mirror", prune=True)
    print(f"{summary.written} written, {summary.unchanged} unchanged, {summary.removed} removed")
    print("Open", summary.path.resolve().as_uri())


if __name__ == "__main__":
    if len(sys.argv) > 1:
        update(sys.argv[1], Path())
    else:
        site = Site(
            {
                "/": '<link rel=stylesheet href="/site.css"><a href="/offer">Offer</a>',
                "/offer": "<p>Today only",
                "/site.css": Reply("body { color: teal }", content_type="text/css"),
            }
        )
        with site.serve(), tempfile.TemporaryDirectory() as scratch:
            update(site.url("/"), Path(scratch), delay=0)
            del site["/offer"]
            update(site.url("/"), Path(scratch), delay=0)
