"""Usage: with_scrapy.py SEEDS_FILE [--scrape=LOAD]

The settings follow Scrapy's advice for broad crawls.
"""

import sys
from pathlib import Path
from urllib.parse import urlsplit

import scrapy
from items import print_items
from scrapy.crawler import CrawlerProcess
from scrapy.linkextractors import LinkExtractor

scrape = sys.argv.pop().removeprefix("--scrape=") if "--scrape=" in sys.argv[-1] else None
seeds = Path(sys.argv[1]).read_text().split()
links = LinkExtractor()
titles = 0


class Spider(scrapy.Spider):
    name = "benchmark"
    allowed_domains = tuple(urlsplit(seed).hostname for seed in seeds)

    async def start(self):
        for seed in seeds:
            yield scrapy.Request(seed)

    def parse(self, response):
        global titles
        if scrape:
            print_items(response, scrape)
        else:
            titles += bool(response.css("title::text").get())
        if scrape != "apps":
            for link in links.extract_links(response):
                yield scrapy.Request(link.url)


process = CrawlerProcess(
    {
        "ROBOTSTXT_OBEY": True,
        "CONCURRENT_REQUESTS": 64,
        "CONCURRENT_REQUESTS_PER_DOMAIN": 8,
        "DOWNLOAD_DELAY": 0,
        "SCHEDULER_PRIORITY_QUEUE": "scrapy.pqueues.DownloaderAwarePriorityQueue",
        "COOKIES_ENABLED": False,
        "RETRY_ENABLED": False,
        "TELNETCONSOLE_ENABLED": False,
        "LOG_LEVEL": "ERROR",
    }
)
process.crawl(Spider)
process.start()
if not scrape:
    print(titles)
