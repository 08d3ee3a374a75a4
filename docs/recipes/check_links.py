"""Check a site's links, and fail if any is broken, as a build would want.

Usage: python check_links.py [URL]
"""

import sys

import spiderkit
from spiderkit import audit
from spiderkit.testing import Reply, Site


def main(url: str, delay: float = 1.0) -> int:
    scope = spiderkit.Scope(assets=True, external="check")
    result = audit.links(spiderkit.crawl(url, scope=scope, delay=delay))

    for target, links in (*result.broken.items(), *result.broken_anchors.items()):
        print(
            target, "-", result.reasons[target].message if target in result.broken else "no anchor"
        )
        for link in links:
            print(f"    {link.source}, line {link.line}: {link.text!r}")
    for redirect in result.redirects.values():
        print(" -> ".join(redirect.chain))
    print(f"{len(result.unchecked)} not checked")
    return 1 if result.broken or result.broken_anchors else 0


def demo_site() -> Site:
    return Site(
        {
            "/": '<a href="/tea#cost">Cost</a>\n<a href="/old">Tea</a>\n<a href="/hr">Jobs</a>',
            "/tea": '<h1 id="tea">Tea</h1>\n<img src="/pot.png" alt="A pot">',
            "/old": Reply(status=301, headers={"Location": "/tea"}),
            "/robots.txt": "User-agent: *\nDisallow: /hr",
        }
    )


if __name__ == "__main__":
    if len(sys.argv) > 1:
        sys.exit(main(sys.argv[1]))
    with demo_site().serve() as site:
        main(site.url("/"), delay=0)  # the demo is broken on purpose
