"""Usage: with_scrapling.py SEEDS_FILE"""

import logging
import sys
from pathlib import Path
from urllib.parse import urlsplit

from scrapling.fetchers import FetcherSession
from scrapling.spiders import LinkExtractor, Request, Spider

seeds = Path(sys.argv[1]).read_text().split()
links = LinkExtractor()
titles = 0


class Benchmark(Spider):
    name = "benchmark"
    start_urls = seeds
    allowed_domains = frozenset(urlsplit(seed).netloc for seed in seeds)
    robots_txt_obey = True
    concurrent_requests = 64
    concurrent_requests_per_domain = 8
    max_blocked_retries = 0

    def configure_sessions(self, manager):
        # Its `retries` counts the first try. Making up a browser's headers would cost it time.
        manager.add("default", FetcherSession(stealthy_headers=False, retries=1, verify=False))

    async def parse(self, response):
        global titles
        titles += bool(response.css("title::text").get())
        for url in links.extract(response):
            yield Request(url)


logging.disable()
Benchmark().start()
print(titles)
