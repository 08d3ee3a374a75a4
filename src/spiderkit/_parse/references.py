"""Which attributes of which tags refer to a URL, and where in them the URL stands."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from spiderkit._records.rels import ASSET_RELS, NO_DOCUMENT_RELS

MAX_LINKS = 100_000


class Reference(NamedTuple):
    """A URL as a page or style sheet writes it, with its escapes undone.

    Attributes:
        offset: Where its tag starts in the source or, outside a tag, where it starts itself.
        attribute: The attribute that holds it, if one does.
        span: The part of that attribute's value, or else of the source, that it takes up. None
            for a whole attribute.
        text: The link's text. None if that is the content of the `<a>` tag.
    """

    href: str
    kind: str
    offset: int
    asset: bool = False
    attribute: str | None = None
    span: tuple[int, int] | None = None
    rel: tuple[str, ...] = ()
    text: str | None = ""


URL_ATTRIBUTES = {
    "a": ("href", "xlink:href"),
    "area": ("href",),
    "audio": ("src",),
    "body": ("background",),
    "embed": ("src",),
    "frame": ("src",),
    "iframe": ("src",),
    "image": ("src", "href", "xlink:href"),
    "img": ("src", "srcset"),
    "input": ("src",),
    "link": ("href", "imagesrcset"),
    "object": ("data",),
    "script": ("src",),
    "source": ("src", "srcset"),
    "track": ("src",),
    "use": ("href", "xlink:href"),
    "video": ("src", "poster"),
}
# Spares reading the attributes of the many <input>, <body> and <a name> tags.
MAY_HOLD_URL = re.compile("href|src|data|poster|background")
_PAGE_TAGS = frozenset({"a", "area", "frame", "iframe", "link"})

# A URL runs to white space, less trailing commas. Without one, descriptors follow up to a comma.
_SRCSET_CANDIDATE = re.compile(r"([^\s,]\S*+)(?:(?<=,)|(?:[^,(]++|\([^)]*+\)?+|(?!))*+)", re.ASCII)
_REFRESH = re.compile(
    r"""\s*+[\d.]++(?=[\s;,])\s*+[;,]?+\s*+(?:url\s*+=\s*+|)(?:"([^"]*)|'([^']*)|(.*))""",
    re.ASCII | re.IGNORECASE | re.DOTALL,
)


def tag_references(tag: str, attributes: Mapping[str, str], offset: int) -> Iterator[Reference]:
    """The references of a tag that `URL_ATTRIBUTES` lists."""
    asset = tag not in _PAGE_TAGS
    rel: tuple[str, ...] = ()
    if "rel" in attributes:
        rel = tuple(attributes["rel"].lower().replace(",", " ").split())
        if tag == "link" and rel:
            if NO_DOCUMENT_RELS.issuperset(rel):
                return
            asset = not ASSET_RELS.isdisjoint(rel)
    if tag == "input" and attributes.get("type", "").lower() != "image":
        return
    text = None if tag == "a" else " ".join(attributes.get("alt", "").split())
    for name in URL_ATTRIBUTES[tag]:
        value = attributes.get(name)
        if value is None:
            continue
        if name.endswith("srcset"):
            for candidate in _SRCSET_CANDIDATE.finditer(value):
                href, start = candidate[1].rstrip(","), candidate.start()
                yield Reference(href, tag, offset, True, name, (start, start + len(href)), (), text)
        elif tag in ("a", "area") or value.strip()[:1] not in ("", "#"):
            yield Reference(value, tag, offset, asset, name, None, rel, text)


def refresh_reference(content: str, offset: int) -> Reference | None:
    """Where a meta refresh leads (WHATWG HTML, "shared declarative refresh steps")."""
    match = _REFRESH.match(content)
    if match is None or match.lastindex is None or not match[match.lastindex].strip():
        return None
    group = match.lastindex
    return Reference(match[group], "meta", offset, False, "content", match.span(group))
