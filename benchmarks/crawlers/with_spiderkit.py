"""Usage: with_spiderkit.py SEEDS_FILE [STATE] [--scrape=LOAD]"""

import sys
from pathlib import Path

from items import write_items

import spiderkit

scrape = sys.argv.pop().removeprefix("--scrape=") if "--scrape=" in sys.argv[-1] else None
seeds = Path(sys.argv[1]).read_text().split()
state = sys.argv[2] if len(sys.argv) > 2 else None
depth = 0 if scrape == "apps" else None
pages = spiderkit.crawl(seeds, delay=0, per_host=8, concurrency=64, state=state, max_depth=depth)
if scrape:
    for page in pages:
        if page.ok:
            write_items(page, scrape)
else:
    print(sum(1 for page in pages if page.ok and page.title))
