"""Usage: with_spiderkit.py SEEDS_FILE [STATE]"""

import sys
from pathlib import Path

import spiderkit

seeds = Path(sys.argv[1]).read_text().split()
state = sys.argv[2] if len(sys.argv) > 2 else None
pages = spiderkit.crawl(seeds, delay=0, per_host=8, concurrency=64, state=state)
print(sum(1 for page in pages if page.ok and page.title))
