"""Pages for the exports to work on."""

import spiderkit
from spiderkit.testing import Reply, Site

PNG = bytes.fromhex(
    "89504e470d0a1a0a0000000d49484452000000010000000108060000001f15c489"
    "0000000d49444154789c63f8cfc0f01f00050001ff89993d1d0000000049454e44ae426082"
)


def png(tail=b""):
    return Reply(PNG + tail, content_type="image/png")


def css(text):
    return Reply(text, content_type="text/css")


def moved(to, status=301):
    return Reply(status=status, headers={"Location": to})


def anchors(*hrefs):
    return "".join(f'<a href="{href}">link</a>' for href in hrefs)


def crawl(site, *paths, **options):
    """An in-process crawl, with assets, of a Site or its routes."""
    site = site if isinstance(site, Site) else Site(site)
    options = {
        "scope": spiderkit.Scope(assets=True),
        "retry": spiderkit.Retry(attempts=1),
    } | options
    seeds = [site.url(path) for path in paths or ["/"]]
    return spiderkit.crawl(seeds, fetcher=site, delay=0, **options)


def page(url, body=b"<p>text", mime="text/html", status=200, **fields):
    """A page that no crawl is needed for."""
    response = spiderkit.Response(
        request=spiderkit.Request(url), status=status, headers={"Content-Type": mime}, body=body
    )
    return spiderkit.Page(key=url, link=spiderkit.Link(url=url), response=response, **fields)
