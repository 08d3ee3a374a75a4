"""Turns links whose fragments are routes into links to pages of their own."""

import re

from attrs import evolve

from spiderkit._records import Document, Link, Links, Response
from spiderkit._urls.hash_routes import is_route, with_route

# docsify writes a link to a heading as `#/page?id=heading`. Elsewhere an id selects content.
_DOCSIFY = re.compile(rb"\$docsify|docsify[\w.@/-]{0,60}\.js")
_HEADING = re.compile(r"\?id=([^&#]*)$")


def route_links(document: Document, response: Response, via: Link) -> Document:
    own_route = via.url.partition("#")[2]
    if not own_route and not any(is_route(link.fragment) for link in document.links):
        return document
    is_docsify = bool(_DOCSIFY.search(response.body))

    def routed(link: Link) -> Link:
        url, fragment = link.url, link.fragment
        if link.kind == "redirect":
            fragment = fragment or own_route  # as a browser carries it along
        elif fragment and not is_route(fragment) and url == response.url:
            url = via.url  # an anchor in this page
        if not link.asset:
            url, fragment = with_route(
                url, _HEADING.sub(r"#\1", fragment) if is_docsify else fragment
            )
        return evolve(link, url=url, fragment=fragment, source=via.url)

    return evolve(
        document, links=Links(map(routed, document.links), invalid=document.links.invalid)
    )


def warn_of_routes(document: Document, response: Response) -> Document:
    """For a rendered page of a crawl that does not follow them."""
    routes = {
        with_route(link.url, link.fragment)[0]
        for link in document.links
        if link.url == response.url
    } - {response.url}
    if not routes:
        return document
    warning = f"links to hash routes, such as {min(routes)[:200]}, need hash_routes=True"
    return evolve(document, warnings=(*document.warnings, warning))
