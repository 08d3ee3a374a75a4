"""Write sitemap.xml for a site, and say what was left out.

Run it with a URL, or with none for a demo site.
"""

import sys

import spiderkit
from spiderkit import export
from spiderkit.testing import Site


def make_sitemap(url: str, *, delay: float = 1.0) -> None:
    summary = export.sitemap(spiderkit.crawl(url, delay=delay), "sitemap.xml")
    print(f"{summary.written} URLs in {summary.path}")
    for reason, count in sorted(summary.skipped.items()):
        print(f"left out, {reason}: {count}")


if __name__ == "__main__":
    if len(sys.argv) > 1:
        make_sitemap(sys.argv[1])
    else:
        site = Site(
            {
                "/": '<a href="/tea">Tea</a> <a href="/tea?p=1">1</a> <a href="/cart">Cart</a>',
                "/tea": '<link rel="canonical" href="/tea">Tea',
                "/cart": '<meta name="robots" content="noindex">Cart',
            }
        )
        with site.serve():
            make_sitemap(site.url("/"), delay=0)
