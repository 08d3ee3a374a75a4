"""Package a site as site.wacz. Needs the `warc` extra, and py-wacz's `wacz` program on PATH.

Run it with a URL, or with none for a demo site.
"""

import json
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import spiderkit
from spiderkit import export
from spiderkit.testing import Site


def package(collection: spiderkit.Collection, path: str) -> None:
    with TemporaryDirectory() as folder:
        archive = export.warc(collection, Path(folder, "data.warc.gz"))
        # The list that a viewer opens with. py-wacz's own detection would miss hash routes.
        rows = [{"format": "json-pages-1.0", "id": "pages", "title": "Pages"}]
        for page in collection:
            if page.ok and page.html and not page.external and not page.link.asset:
                time = f"{datetime.fromtimestamp(page.fetched_at, UTC):%Y-%m-%dT%H:%M:%SZ}"
                rows.append({"url": page.url, "ts": time, "title": page.title or page.url})
        listing = Path(folder, "pages.jsonl")
        listing.write_text("".join(json.dumps(row) + "\n" for row in rows), "ascii")
        create = ["create", str(archive.path), "--pages", str(listing), "--copy-pages", "-o", path]
        for arguments in (create, ["validate", "-f", path]):
            subprocess.run(["wacz", *arguments], check=True, stdout=subprocess.DEVNULL)
    print(f"{len(rows) - 1} pages in {path}, left out: {archive.skipped}")


def main(url: str, *, delay: float = 1.0) -> None:
    scope = spiderkit.Scope(assets=True)
    spiderkit.crawl(url, scope=scope, state="site.db", refresh=True, delay=delay).run()
    with spiderkit.open("site.db") as collection:
        package(collection, "site.wacz")


if __name__ == "__main__":
    if len(sys.argv) > 1:
        main(sys.argv[1])
    else:
        demo = {"/": '<title>Teas</title><a href="/green">Green</a>', "/green": "<title>Green"}
        with Site(demo).serve() as site:
            main(site.url("/"), delay=0)
