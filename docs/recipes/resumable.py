"""A crawl that carries on where it stopped, whether by a limit, Ctrl-C or a power cut.

Run it with a URL, stop it at any moment and run it again: the state is kept in crawl.db, in the
current folder. With no URL it crawls a demo site in two runs.
"""

import sys
import tempfile
from pathlib import Path

import spiderkit
from spiderkit.testing import Site


def run(url: str, state: Path, *, delay: float = 1.0, max_pages: int | None = None) -> None:
    crawl = spiderkit.crawl(url, state=state, delay=delay, max_pages=max_pages)
    for page in crawl:
        # After a crash a page can come twice, so what is done with it should be safe to repeat.
        print(page.status, page.url)
    with spiderkit.open(state) as collection:
        print(f"{crawl.stats.stop_reason}: {len(collection)} stored, {collection.pending} pending")


if __name__ == "__main__":
    if len(sys.argv) > 1:
        run(sys.argv[1], Path("crawl.db"))
    else:
        home = "".join(f'<a href="/{number}">{number}</a>' for number in range(1, 7))
        site = Site({"/": home}, default=lambda hit: "<p>A page")
        with site.serve(), tempfile.TemporaryDirectory() as folder:
            run(site.url("/"), Path(folder, "crawl.db"), delay=0, max_pages=3)
            run(site.url("/"), Path(folder, "crawl.db"), delay=0)
