"""Pages as Chromium renders them, with every request sent by the crawl's own fetcher."""

from spiderkit.browser._fetcher import BrowserFetcher

__all__ = ["BrowserFetcher"]
