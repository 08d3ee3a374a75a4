"""What a page's links and title are by html5lib's tree, which the scanner has to agree with."""

from contextlib import suppress

import html5lib

from spiderkit import InvalidURL, normalize_url
from spiderkit._urls import resolver

XHTML = "{http://www.w3.org/1999/xhtml}"
URL_ATTRIBUTE = {"a": "href", "area": "href", "frame": "src", "iframe": "src", "script": "src"}


def tree_summary(html, url, encoding="utf-8"):
    """The title, and the set of (kind, target) for links, images and style sheets."""
    elements = [each for each in html5lib.parse(html).iter() if isinstance(each.tag, str)]
    titles = ["".join(each.itertext()) for each in elements if each.tag == XHTML + "title"]
    bases = [each.get("href") for each in elements if each.tag == XHTML + "base"]
    with suppress(InvalidURL):
        url = normalize_url(next((href for href in bases if href is not None), ""), url)

    resolve, links = resolver(url, encoding), set()
    for element in elements:
        kind = element.tag.rpartition("}")[2]
        for href in _hrefs(kind, element):
            if href is not None and (kind in ("a", "area") or href.strip()[:1] not in ("", "#")):
                with suppress(InvalidURL):
                    links.add((kind, resolve(href)))
    return " ".join(titles[0].split()) if titles else None, links


def scanned_summary(document):
    """The same from a document."""
    links = {
        (link.kind, link.url)
        for link in document.links
        if link.kind in (*URL_ATTRIBUTE, "img")
        or (link.kind == "link" and "stylesheet" in link.rel)
    }
    return document.title, links


def _hrefs(kind, element):
    if kind == "img":
        return [element.get("src"), *_srcset(element.get("srcset", ""))]
    if kind == "link":
        rel = element.get("rel", "").lower().split()
        return [element.get("href")] if "stylesheet" in rel else []
    if kind == "a":
        return [element.get("href"), element.get("{http://www.w3.org/1999/xlink}href")]
    return [element.get(URL_ATTRIBUTE[kind])] if kind in URL_ATTRIBUTE else []


def _srcset(value):
    while value := value.lstrip(", \t\n"):
        url, *rest = value.split(maxsplit=1)
        yield url.rstrip(",")
        value = "".join(rest) if url.endswith(",") else "".join(rest).partition(",")[2]
