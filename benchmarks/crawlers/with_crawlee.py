"""Usage: with_crawlee.py SEEDS_FILE. Crawlee has no limit for one host, only the overall one."""

import asyncio
import logging
import re
import sys
from pathlib import Path

from crawlee import ConcurrencySettings
from crawlee.crawlers import ParselCrawler
from crawlee.http_clients import ImpitHttpClient
from crawlee.storage_clients import MemoryStorageClient

seeds = Path(sys.argv[1]).read_text().split()
OWN_HOSTS = [re.compile(r"https?://127\.0\.[1-9]\.\d+:")]


async def main():
    titles = 0
    crawler = ParselCrawler(
        storage_client=MemoryStorageClient(),
        http_client=ImpitHttpClient(verify=False),
        concurrency_settings=ConcurrencySettings(
            min_concurrency=64, desired_concurrency=64, max_concurrency=64
        ),
        respect_robots_txt_file=True,
        max_request_retries=0,
        configure_logging=False,
    )

    @crawler.router.default_handler
    async def handle(context):
        nonlocal titles
        titles += bool(context.selector.css("title::text").get())
        await context.enqueue_links(strategy="all", include=OWN_HOSTS)

    await crawler.run(seeds)
    print(titles)


logging.disable()
asyncio.run(main())
