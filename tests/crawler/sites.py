"""Tiny sites, and a crawl of one that takes no real time."""

import spiderkit
from spiderkit.testing import Reply, Site, VirtualClock


def links(*hrefs):
    return "".join(f'<a href="{href}">{href}</a>' for href in hrefs)


def redirect(location, status=302, **headers):
    return Reply(status=status, headers={"Location": location, **headers})


def star(size):
    """A home page that links to `size - 1` others."""
    routes = {f"/{n}": f"<title>{n}</title>" for n in range(1, size)}
    return Site({"/": links(*routes), **routes})


def start(site, seeds=None, **options):
    options.setdefault("clock", VirtualClock())
    if "politeness" not in options:
        options.setdefault("delay", 0)
    return spiderkit.crawl(site.url() if seeds is None else seeds, fetcher=site, **options)


def crawler_of(site, per_host=1, **options):
    options.setdefault("clock", VirtualClock())
    return spiderkit.Crawler(fetcher=site, politeness=spiderkit.Polite(0, per_host), **options)


def paths(pages):
    return [page.url.removeprefix("http://example.test") for page in pages]


def requested(site):
    return [path for path in site.paths if path != "/robots.txt"]
