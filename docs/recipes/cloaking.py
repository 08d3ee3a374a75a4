"""Find pages that show a crawler one thing and a browser another. Needs the `browser` extra."""

import sys
from urllib.parse import urlsplit

import spiderkit
from spiderkit.browser import BrowserFetcher
from spiderkit.testing import Hit, Site

BROWSER = (
    "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) "
    "Chrome/140.0.0.0 Safari/537.36"
)


def words(page: spiderkit.Page) -> set[str]:
    return set(page.text.casefold().split())


def main(url: str, delay: float) -> None:
    crawled = {
        page.url: words(page)
        for page in spiderkit.crawl(url, delay=delay, max_pages=100)
        if page.ok and page.html
    }
    # Dates and adverts differ on any two visits, so only words that come twice are counted.
    for page in spiderkit.crawl(crawled, delay=delay, max_depth=0):
        if page.ok and page.url in crawled:
            crawled[page.url] &= words(page)

    fetcher = BrowserFetcher()
    for page in spiderkit.crawl(
        crawled, fetcher=fetcher, user_agent=BROWSER, delay=delay, max_depth=0
    ):
        if not page.error and (expected := crawled.get(page.url)):
            missing = len(expected - words(page)) / len(expected)
            verdict = "suspect" if missing > 0.3 else "fine"
            path = urlsplit(page.url).path
            print(f"{path}: {verdict}, a browser lacks {missing:.0%} of the words")


def by_user_agent(hit: Hit) -> str:
    return "Win at poker" if "Chrome" in hit.headers["user-agent"] else "A history of tea"


demo = Site(
    {
        "/": "<a href=/server>Tea</a> <a href=/script>Coffee</a>",
        "/server": by_user_agent,
        "/script": "A history of coffee<script>document.body.textContent = 'Win at poker'</script>",
    }
)

if __name__ == "__main__":
    if len(sys.argv) > 1:
        main(sys.argv[1], delay=1.0)
    else:
        with demo.serve() as site:
            main(site.url("/"), delay=0)
