"""Crawl the URL that is given, or a demo site that this script serves itself."""

import sys

import spiderkit
from spiderkit.testing import Reply, Site


def main(url: str, delay: float) -> None:
    crawl = spiderkit.crawl(url, max_pages=25, delay=delay)
    for page in crawl:
        print(page.status or "---", page.url, page.error or page.redirect_to or page.title or "")
    stats = crawl.stats
    print(
        f"{stats.pages} pages in {stats.elapsed:.1f} s; {stats.stop_reason}, {stats.pending} left"
    )


DEMO = Site(
    {
        "/robots.txt": "User-agent: *\nDisallow: /staff",
        "/": "<title>Tea shop</title><a href=/teas>Teas</a> <a href=/about>About</a>"
        " <a href=/staff>Staff</a> <a href=https://example.org/>Elsewhere</a>",
        "/teas": "<title>Our teas</title><a href=/teas/green>Green</a> <a href=/teas/blue>Blue</a>",
        "/teas/green": "<title>Green tea</title><a href=/>Home</a>",
        "/about": Reply(status=301, headers={"Location": "/story"}),
        "/story": "<title>Our story</title>",
    }
)

if __name__ == "__main__":
    if len(sys.argv) > 1:
        main(sys.argv[1], delay=1.0)
    else:
        with DEMO.serve():
            main(DEMO.url(), delay=0.1)
