"""The default parser: the MIME type chooses how a body is read, and the URL never does."""

import asyncio
import re
from collections.abc import Mapping

from typing_extensions import override

from spiderkit import _hooks as hooks
from spiderkit._errors import UsageError
from spiderkit._parse.documents import (
    DOCUMENT_TYPES,
    DocumentParser,
    documents_available,
    parse_document,
)
from spiderkit._parse.encoding import DefaultEncoding, check_default_encoding
from spiderkit._parse.url_cache import URLCache
from spiderkit._parse.web import read_css, read_html, read_text
from spiderkit._protocols import Parser
from spiderkit._records import Document, Link, Request, Response
from spiderkit._records.page import HTML_TYPES
from spiderkit._urls import normalize_url
from spiderkit._wrappers import Composite

_TEXT_TYPES = frozenset({"text/plain", "text/markdown", "text/csv"})
_SITEMAP_TYPES = frozenset(
    {
        "application/atom+xml",
        "application/gzip",
        "application/octet-stream",
        "application/rdf+xml",
        "application/rss+xml",
        "application/x-gzip",
        "application/xml",
        "binary/octet-stream",
        "text/plain",
        "text/xml",
    }
)
_TYPE_PATTERN = re.compile(r"\*/\*|[\w.+-]+/(?:[\w.+-]+|\*)")

# WHATWG MIME Sniffing 7.1, for a response that declares no type.
_UNKNOWN_TYPES = frozenset({"", "*/*", "application/unknown", "unknown/unknown"})
_HTML_START = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*<(?:!--|(?:!doctype html|html|head|script|iframe|h1|div|font|table|a"
    rb"|style|title|b|body|br|p)[\s>])",
    re.IGNORECASE,
)
_BINARY_BYTE = re.compile(rb"[\x00-\x08\x0b\x0e-\x1a\x1c-\x1f]")

# Scripts that make sitemaps and feeds often leave their server's default type, text/html.
_SITEMAP_ROOT = re.compile(rb"<(?:urlset|sitemapindex|rss|feed)[\s>]")

_NO_EXTRA = (
    "the document was not read: that needs spiderkit's 'documents' extra "
    '(`pip install ".[documents]"` in the spiderkit checkout)'
)


class MimeParser(Composite, Parser):
    """The default parser, which reads each body according to its MIME type.

    It reads HTML, CSS, plain text, sitemaps and feeds and, with the `documents` extra, PDF and
    office files. Any other type gives an empty document.

    Args:
        parsers: Your parsers, by MIME type or by a pattern such as `"image/*"`. They go before
            the built-in ones. They are entered with this one, and observers are shown each page.
        default_encoding: The encoding of a body that declares none, or a function that is given
            the body and returns its name.
        scripts: Also look for URLs in inline scripts and event handlers, without running them.
            Their links have the kind `"javascript"`.
    """

    def __init__(
        self,
        parsers: Mapping[str, Parser] | None = None,
        *,
        default_encoding: DefaultEncoding = "utf-8",
        scripts: bool = False,
    ) -> None:
        check_default_encoding(default_encoding)
        self._parsers = _checked({} if parsers is None else parsers)
        self._default_encoding = default_encoding
        self._scripts = scripts
        self._cache = URLCache()
        self._documents = DocumentParser() if documents_available() else None
        inner = (*self._parsers.values(), self._documents)
        super().__init__(*(parser for parser in inner if parser is not None))

    @override
    async def parse(self, response: Response, link: Link, /) -> Document:
        """Read the body with the parser for its type."""
        mime = type_of(response)
        if self._parsers:
            for pattern in (mime, mime.partition("/")[0] + "/*", "*/*"):
                if pattern in self._parsers:
                    return await self._parsers[pattern].parse(response, link)
        if mime in DOCUMENT_TYPES and self._documents:
            return await self._documents.parse(response, link)
        arguments = (response, link, mime, self._default_encoding, self._scripts, self._cache)
        if _is_heavy(response):
            return await asyncio.to_thread(_read, *arguments)
        return _read(*arguments)


def parse(
    body: bytes | str,
    *,
    url: str,
    content_type: str = "text/html",
    default_encoding: DefaultEncoding = "utf-8",
) -> Document:
    """Read a body that you already have, in any format that `MimeParser` knows.

    The body counts as a seed's, so its links have depth 1. Inside a `Parser`, where the depth
    matters, await a `MimeParser`'s `parse` instead.

    Args:
        body: Its bytes, or text that is already decoded.
        url: Where it came from, against which its links are resolved.
        content_type: Its `Content-Type` header, with any `charset`.
        default_encoding: As for `MimeParser`.

    Raises:
        InvalidURL: `url` is not an http or https URL.
    """
    check_default_encoding(default_encoding)
    if isinstance(body, str):
        body = body.encode(errors="replace")
        content_type = content_type.partition(";")[0] + "; charset=utf-8"
    elif isinstance(body, bytes | bytearray | memoryview):
        body = bytes(body)
    else:
        raise UsageError(f"body must be bytes or str, not {type(body).__name__}")
    request = Request(normalize_url(url))
    response = Response(
        request=request, status=200, headers={"Content-Type": content_type}, body=body
    )
    return _read(response, Link(url=request.url, kind="seed"), type_of(response), default_encoding)


def reparse(response: Response, link: Link, encoding: str | None) -> Document:
    """Read a stored body again. `encoding` is that of the document that was first made of it."""
    return _read(response, link, type_of(response), encoding or "utf-8")


def type_of(response: Response) -> str:
    """The declared MIME type or, without one, what a browser would take the body for."""
    if response.rendered is not None:
        return "text/html"
    mime = response.mime
    if mime == "application/octet-stream" and response.body.startswith(b"%PDF-"):
        return "application/pdf"
    if mime not in _UNKNOWN_TYPES:
        return mime
    start = response.body[:1445]
    if _HTML_START.match(start):
        return "text/html"
    if start.startswith(b"%PDF-"):
        return "application/pdf"
    return "application/octet-stream" if _BINARY_BYTE.search(start) else "text/plain"


def _is_heavy(response: Response) -> bool:
    """Whether reading it on the event loop would hold up other hosts' responses."""
    return len(response.rendered or response.body) > 2**18 or response.body.startswith(b"\x1f\x8b")


def _read(
    response: Response,
    link: Link,
    mime: str,
    default_encoding: DefaultEncoding,
    scripts: bool = False,
    cache: URLCache | None = None,
) -> Document:
    if (
        mime in _SITEMAP_TYPES
        or "sitemap" in link.rel
        or (mime == "text/html" and _SITEMAP_ROOT.search(response.body, 0, 1024))
    ):
        from spiderkit._parse.sitemap import parse_sitemap

        if (sitemap := parse_sitemap(response, link)) is not None:
            return sitemap
    if mime in HTML_TYPES:
        return read_html(response, link, default_encoding, scripts, cache)
    if mime == "text/css":
        return read_css(response, link, default_encoding)
    if mime in _TEXT_TYPES:
        return read_text(response, default_encoding)
    if mime not in DOCUMENT_TYPES:
        return Document()
    if documents_available():
        return parse_document(response, link)
    return Document(warnings=(_NO_EXTRA,))


def _checked(parsers: Mapping[str, Parser]) -> dict[str, Parser]:
    if not isinstance(parsers, Mapping):
        raise UsageError('parsers must map MIME types to parsers, as in {"image/*": MyParser()}')
    for pattern, parser in parsers.items():
        if not isinstance(pattern, str) or not _TYPE_PATTERN.fullmatch(pattern):
            raise UsageError(f'parsers: {pattern!r} is not a MIME type or a pattern like "image/*"')
        if not hooks.implements(parser, Parser):
            raise UsageError(f"parsers[{pattern!r}] must be an object with a parse method")
    return {pattern.lower(): parser for pattern, parser in parsers.items()}
