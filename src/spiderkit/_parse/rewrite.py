"""Replacing the links in a body, and nothing else, for a copy that is read from disk."""

import codecs
import html
import re
from collections.abc import Callable, Iterator
from itertools import chain

from spiderkit._parse.css import SheetScan, charset_rule, style_references
from spiderkit._parse.encoding import body_encoding, codec_of, decode
from spiderkit._parse.links import ScannedLinks
from spiderkit._parse.markup import (
    ATTRIBUTES,
    COMMENT,
    FLAGS,
    NAME_END,
    locate_attributes,
    parse_attributes,
    repeat,
    splice,
)
from spiderkit._parse.mime import type_of
from spiderkit._parse.references import Reference
from spiderkit._parse.scanner import Scan, reference_at
from spiderkit._parse.web import HTML_TYPES, declared_encoding
from spiderkit._records import Link, Page

# The start and end of a span of text, and what takes its place.
_Edit = tuple[int, int, str]
_Replace = Callable[[Link], str | None]

_OPENING = re.compile(repeat(rf"\s*+<(?:{COMMENT}|(?i:html|head){NAME_END}{ATTRIBUTES}>)"), FLAGS)
_UNSAFE_IN_CSS = re.compile(r"""[^!-~]|["'()<>\\]""")
_UNSAFE_IN_SRCSET = re.compile(r"\s|^,|,\Z", re.ASCII)
_UNSAFE_IN_REFRESH = re.compile("[\"']")
_NOT_ASCII = re.compile("[^\\x00-\\x7f\\udc80-\\udcff]")  # The surrogates stand for bad bytes.
_CHARSET_RULE = re.compile(r'(?:@charset "[^"]{1,40}";)?')


def rewrite_links(page: Page, replace: Callable[[Link], str | None]) -> bytes:
    """The body of an HTML page or style sheet with other URLs in its links, as for a mirror.

    The rest stays as it is, except for what lets the result be opened from disk. Any `<base href>`
    is removed, as are `integrity` and `crossorigin` where a link is replaced. If the body does not
    declare its own encoding, a declaration is added. Any other type of body is returned unchanged.

    Args:
        page: The page, with its body.
        replace: Is given each link, and returns the URL to write, with any fragment, or None to
            keep the link. Escaping for HTML or CSS is done here.
    """
    mime, rendered = type_of(page.response), page.response.rendered
    if mime not in HTML_TYPES and mime != "text/css":
        return page.body
    if rendered is not None:
        text = exact = rendered.encode(errors="replace").decode()
        mark, written_in = b"", "utf-8"
    else:
        text, exact, mark, written_in = _decode_exactly(page.body, page.document.encoding)

    # A byte order mark declares the encoding, and ASCII reads the same in any.
    undeclared = None if mark or text.isascii() else written_in
    scanner = SheetScan if mime == "text/css" else Scan
    scan = scanner(text)
    edits = list(_link_edits(page, scan, scan if exact == text else scanner(exact), replace))
    if undeclared and mime == "text/css":
        if body_encoding(charset_rule(page.body)) != undeclared:
            edits.append((0, _end_of(_CHARSET_RULE, exact), f'@charset "{undeclared}";'))
    elif undeclared and declared_encoding(scan) != undeclared:
        in_head = _end_of(_OPENING, exact)
        edits.append((in_head, in_head, f'<meta charset="{undeclared}"/>'))
    return mark + codec_of(written_in).codec_info.encode(splice(exact, edits), "surrogateescape")[0]


def _decode_exactly(body: bytes, encoding: str | None) -> tuple[str, str, bytes, str]:
    """The text as parsed, the text with its bad bytes kept, and the mark and encoding to write."""
    text, encoding, _ = decode(body, encoding or "utf-8")
    if encoding.startswith(("utf-16", "iso-2022", "replacement")):
        return text, text, codecs.BOM_UTF8, "utf-8"  # These cannot carry bad bytes through.
    mark = codecs.BOM_UTF8 if body.startswith(codecs.BOM_UTF8) else b""
    try:
        return text, decode(body, encoding, "surrogateescape").text, mark, encoding
    except UnicodeError:
        return text, text, codecs.BOM_UTF8, "utf-8"


def _link_edits(page: Page, scan: Scan, exact: Scan, replace: _Replace) -> Iterator[_Edit]:
    encoding = None if isinstance(scan, SheetScan) else page.document.encoding
    links = ScannedLinks(scan, page.url, page.depth + 1, encoding or "utf-8")
    # Offsets can differ in the exact text, where bad bytes may take up more room.
    in_exact = dict(zip(_references_of(scan), _references_of(exact), strict=False))
    by_tag: dict[int, list[tuple[Reference, str]]] = {}
    for place, link in links.with_places():
        if (reference := in_exact.get(reference_at(place))) is None:
            continue
        url = replace(link)
        if url is None and links.base != page.url:
            url = f"{link.url}#{link.fragment}" if link.fragment else link.url
        if url is None:
            continue
        if reference.attribute:
            by_tag.setdefault(reference.offset, []).append((reference, _escaped(url, reference)))
        elif reference.span:
            yield *reference.span, _escaped(url, reference)
    for tag_start, changes in by_tag.items():
        yield from _tag_edits(exact.source, tag_start, changes)
    for tag_start in exact.base_tags:
        for name, attribute in locate_attributes(exact.source, tag_start):
            if name == "href":
                yield attribute.start(1), attribute.end(), ""


def _references_of(scan: Scan) -> Iterator[Reference]:
    return chain(map(reference_at, scan.places), style_references(scan))


def _tag_edits(page: str, tag_start: int, changes: list[tuple[Reference, str]]) -> Iterator[_Edit]:
    attributes = dict(reversed(locate_attributes(page, tag_start)))
    for name in attributes.keys() & {"crossorigin", "integrity"}:
        yield attributes[name].start(1), attributes[name].end(), ""
    for name in {reference.attribute or "" for reference, _ in changes}:
        attribute = attributes[name]
        value = parse_attributes(attribute[0])[name]
        edits = [
            (*(reference.span or (0, len(value))), url)
            for reference, url in changes
            if reference.attribute == name
        ]
        quote = "'" if (attribute[2] or "").startswith("'") else '"'
        escaped = splice(value, edits).replace("&", "&amp;").replace("<", "&lt;")
        escaped = escaped.replace(quote, html.escape(quote))
        escaped = _NOT_ASCII.sub(lambda match: f"&#{ord(match[0])};", escaped)
        if attribute[2] is None:
            yield attribute.end(), attribute.end(), f'="{escaped}"'
        else:
            yield *attribute.span(2), quote + escaped + quote


def _escaped(url: str, reference: Reference) -> str:
    """The URL, escaped for CSS, a srcset or a meta refresh if it stands in one."""
    if reference.kind == "css":
        return _UNSAFE_IN_CSS.sub(lambda match: f"\\{ord(match[0]):x} ", url)
    if reference.span is None:
        return url
    unsafe = _UNSAFE_IN_REFRESH if reference.kind == "meta" else _UNSAFE_IN_SRCSET
    return unsafe.sub(lambda match: f"%{ord(match[0]):02X}", url)


def _end_of(opening: re.Pattern[str], text: str) -> int:
    match = opening.match(text)
    return match.end() if match else 0
