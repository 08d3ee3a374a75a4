"""Crawl a site into a file, then search it, with important pages lifted."""

import sys
import tempfile
from pathlib import Path

import spiderkit
from spiderkit.prioritizers import pagerank
from spiderkit.testing import Site


def main(url: str, query: str, state: Path, delay: float) -> None:
    spiderkit.crawl(url, state=state, delay=delay, max_pages=200).run()
    with spiderkit.open(state) as collection:
        importance = pagerank(collection)  # compute it once, and use it for many searches
        for hit in collection.search(query, importance=importance):
            print(f"{hit.title} <{hit.url}>\n    {hit.snippet}")


if __name__ == "__main__":
    if len(sys.argv) > 2:
        main(sys.argv[1], sys.argv[2], Path("search.db"), delay=1.0)
    else:
        pages = {
            "/": "<title>Menu</title><a href=/creme>crème brûlée</a> or <a href=/tea>tea</a>",
            "/creme": "<title>Crème brûlée</title>Custard under burnt sugar.",
            "/tea": "<title>Tea</title>Green, black and white.",
        }
        with Site(pages).serve() as site, tempfile.TemporaryDirectory() as folder:
            main(site.url(), "creme brulee", Path(folder, "search.db"), delay=0)
