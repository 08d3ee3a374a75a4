"""Usage: with_spiderkit.py SEEDS_FILE [STATE] [--scrape=LOAD]"""

import sys
from pathlib import Path

from items import print_items

import spiderkit

scrape = sys.argv.pop().removeprefix("--scrape=") if "--scrape=" in sys.argv[-1] else None
seeds = Path(sys.argv[1]).read_text().split()
state = sys.argv[2] if len(sys.argv) > 2 else None
follow = scrape != "apps"
pages = spiderkit.crawl(seeds, delay=0, per_host=8, concurrency=64, state=state, follow=follow)
if scrape:
    for page in pages:
        if page.ok:
            print_items(page, scrape)
else:
    print(sum(1 for page in pages if page.ok and page.title))
