"""Archive a site as site.warc.gz, and list what the archive holds. Needs the `warc` extra.

Run it with a URL, or with none for a demo site.
"""

import sys

from warcio import ArchiveIterator

import spiderkit
from spiderkit import export
from spiderkit.testing import Reply, Site


def archive(url: str, *, delay: float = 1.0) -> None:
    pages = spiderkit.crawl(url, scope=spiderkit.Scope(assets=True), delay=delay)
    summary = export.warc(pages, "site.warc.gz")
    with summary.path.open("rb") as file:
        for record in ArchiveIterator(file):
            if record.rec_type == "response":
                print(record.http_headers.get_statuscode(), record.rec_headers["WARC-Target-URI"])


if __name__ == "__main__":
    if len(sys.argv) > 1:
        archive(sys.argv[1])
    else:
        moved = Reply(status=301, headers={"Location": "/new"})
        with Site({"/": '<a href="/old">News</a>', "/old": moved, "/new": "News"}).serve() as site:
            archive(site.url("/"), delay=0)
