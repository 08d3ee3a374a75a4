"""Usage: with_crawl4ai.py SEEDS_FILE [FOLDER [--prune]]

It crawls by Crawl4AI's HTTP strategy, with no browser. Given a folder, it writes each page's
Markdown there, and with --prune it first removes boilerplate. Otherwise it makes no Markdown, as
the other crawlers make none.
"""

import asyncio
import logging
import os
import re
import sys
from hashlib import sha256
from pathlib import Path
from urllib.parse import urlsplit

# Read on import. Its caches stay out of the home folder, and LiteLLM does not fetch its price list.
os.environ.update(CRAWL4_AI_BASE_DIRECTORY=os.getcwd(), LITELLM_LOCAL_MODEL_COST_MAP="True")
os.environ["CRAWL4AI_NO_CLOUD_NOTICE"] = "1"

import crawl4ai
from crawl4ai.async_crawler_strategy import AsyncHTTPCrawlerStrategy

seeds = Path(sys.argv[1]).read_text().split()
folder = Path(sys.argv[2]) if len(sys.argv) > 2 else None
prune = "--prune" in sys.argv
hosts = {urlsplit(seed).netloc for seed in seeds}


class OwnHosts(crawl4ai.URLFilter):
    def apply(self, url):
        return urlsplit(url).netloc in hosts


class WithoutXmlDeclaration(crawl4ai.LXMLWebScrapingStrategy):
    """Otherwise it finds nothing in a page that starts with one, as Git's and PostgreSQL's do."""

    def scrap(self, url, html, **options):
        return super().scrap(url, re.sub(r"\A<\?xml[^>]*>", "", html), **options)


class NoMarkdown(crawl4ai.DefaultMarkdownGenerator):
    def generate_markdown(self, *arguments, **options):
        return crawl4ai.MarkdownGenerationResult(
            raw_markdown="", markdown_with_citations="", references_markdown=""
        )


async def main():
    # A deep crawl takes one seed, but resumes from any number of URLs.
    start = {"visited": seeds, "pending": [{"url": seed, "parent_url": None} for seed in seeds]}
    content_filter = crawl4ai.PruningContentFilterLXML() if prune else None
    generator = crawl4ai.DefaultMarkdownGenerator(content_filter) if folder else NoMarkdown()
    config = crawl4ai.CrawlerRunConfig(
        deep_crawl_strategy=crawl4ai.BFSDeepCrawlStrategy(
            max_depth=sys.maxsize,
            include_external=True,
            filter_chain=crawl4ai.FilterChain([OwnHosts()]),
            resume_state=start,
        ),
        scraping_strategy=WithoutXmlDeclaration(),
        markdown_generator=generator,
        cache_mode=crawl4ai.CacheMode.DISABLED,
        check_robots_txt=True,
        semaphore_count=64,
        mean_delay=0,
        max_range=0,
        stream=True,
        verbose=False,
    )
    http = AsyncHTTPCrawlerStrategy(
        crawl4ai.HTTPCrawlerConfig(verify_ssl=False), max_connections=64
    )
    titles = 0
    quiet = crawl4ai.AsyncLogger(verbose=False)
    async with crawl4ai.AsyncWebCrawler(crawler_strategy=http, logger=quiet) as crawler:
        async for result in await crawler.arun(seeds[0], config):
            if result.success:
                titles += bool(result.metadata.get("title"))
                if folder:
                    name = f"{sha256(result.url.encode()).hexdigest()[:16]}.md"
                    text = result.markdown.fit_markdown if prune else result.markdown
                    (folder / name).write_text(text, encoding="utf-8")
    print(titles)


logging.disable()
asyncio.run(main())
