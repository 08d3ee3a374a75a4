"""Link graphs as sites to crawl, and as pages to hand to a prioritizer."""

import spiderkit
from spiderkit import Document, Failure, Link, Page, Request, Response
from spiderkit.testing import Site, VirtualClock


def url(name):
    return name if "://" in name else f"http://example.test/{name}"


def html(names):
    return "".join(f'<a href="/{name}">link</a>' for name in names.split())


def site_of(graph):
    """Each key of `graph` links to the names in its value. Any other page is a leaf."""
    routes = {f"/{name}": html(v) if isinstance(v, str) else v for name, v in graph.items()}
    return Site({"/robots.txt": None, **routes}, default="<p>leaf")


def order(site, prioritizer, seeds=("home",), now=1e9, **options):
    """The names in the order of their requests. The delay lets each page count before the next."""
    site = site_of(site) if isinstance(site, dict) else site
    site.hits.clear()
    seeds = [url(seed) if isinstance(seed, str) else seed for seed in seeds]
    clock = VirtualClock(now)
    spiderkit.crawl(seeds, fetcher=site, prioritizer=prioritizer, clock=clock, **options).run()
    return [path[1:] for path in site.paths if path != "/robots.txt"]


def page(name, targets="", *, status=200, headers=(), body=b"", text="", error=None, **fields):
    address = url(name)
    if isinstance(targets, str):
        targets = [Link(url=url(each), source=address, depth=1) for each in targets.split()]
    response = Response(
        request=Request(address),
        status=None if error else status,
        headers=headers,
        body=body,
        error=error and Failure(kind=error, message=error),
    )
    fields.setdefault("link", Link(url=address))
    document = Document(links=targets, text=text)
    return Page(key=address, response=response, document=document, **fields)


def redirect(name, target):
    return page(name, target, status=301, headers={"Location": url(target)})


def shown(prioritizer, *pages):
    for each in pages:
        prioritizer.observe(each)
    return prioritizer
