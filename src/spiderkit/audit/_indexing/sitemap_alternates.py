"""The hreflang links that a sitemap gives for its pages, which a crawl has no use for."""

import zlib
from io import BytesIO
from xml.etree import ElementTree

from spiderkit import InvalidURL, Page, normalize_url

_MAX_BYTES = 50 * 1024 * 1024  # the protocol's limit


def sitemap_alternates(page: Page) -> dict[str, list[tuple[str, str]]] | None:
    """The codes and URLs by page, or None if they cannot be read."""
    body, found = page.body, dict[str, list[tuple[str, str]]]()
    try:
        if body.startswith(b"\x1f\x8b"):
            body = zlib.decompressobj(wbits=31).decompress(body, _MAX_BYTES)
        if b"hreflang" not in body:
            return found if body else None
        for _, entry in ElementTree.iterparse(BytesIO(body.lstrip())):
            if entry.tag.rpartition("}")[2] == "url":
                url = normalize_url(entry.findtext("{*}loc", ""), page.url)
                for link in entry.iterfind("{*}link[@hreflang][@href]"):
                    target = normalize_url(link.attrib["href"], page.url)
                    found.setdefault(url, []).append((link.attrib["hreflang"].strip(), target))
                entry.clear()
    except (ElementTree.ParseError, InvalidURL, LookupError, ValueError, zlib.error):
        return None
    return found
