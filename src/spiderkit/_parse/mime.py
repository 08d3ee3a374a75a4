"""The default parser: the type of a body chooses how it is read, and the URL never does."""

import asyncio
import re
from collections.abc import Mapping

from attrs import evolve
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
from spiderkit._parse.sniff import PDF, XHTML, is_binary, type_of
from spiderkit._parse.url_cache import URLCache
from spiderkit._parse.web import read_css, read_html, read_text
from spiderkit._protocols import Parser
from spiderkit._records import Document, Link, Request, Response
from spiderkit._records.page import HTML_TYPES
from spiderkit._urls import normalize_url
from spiderkit._wrappers import Composite

# Media, fonts, scripts and JSON: a caller expects no text or links of these.
_DATA_TYPE = re.compile(
    r"(?:image|audio|video|font|model)/|.*(?:javascript|ecmascript|json|font|wasm)"
)
_TYPE_PATTERN = re.compile(r"\*/\*|[\w.+-]+/(?:[\w.+-]+|\*)")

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
            types = (mime, response.mime)
            for pattern in (*types, *(each.partition("/")[0] + "/*" for each in types), "*/*"):
                if pattern in self._parsers:
                    return await self._parsers[pattern].parse(response, link)
        if mime in DOCUMENT_TYPES and self._documents:
            return _excused(await self._documents.parse(response, link), response, mime)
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
    if mime in DOCUMENT_TYPES:
        if not documents_available():
            return Document(warnings=(_NO_EXTRA,))
        return _excused(parse_document(response, link), response, mime)
    if "sitemap" in link.rel or _may_be_sitemap(response, mime):
        from spiderkit._parse.sitemap import parse_sitemap

        if (sitemap := parse_sitemap(response, link)) is not None:
            return sitemap
    if mime in HTML_TYPES:
        document = read_html(response, link, default_encoding, scripts, cache, xml=mime == XHTML)
    elif mime == "text/css":
        document = read_css(response, link, default_encoding)
    elif _DATA_TYPE.match(mime):
        return Document()
    elif mime.startswith("text/") and not mime.endswith("xml"):
        document = read_text(response, default_encoding)
    elif link.asset or not response.body:
        return Document()
    else:
        return Document(warnings=(f"the body was not read: no parser knows this {mime[:100]}",))
    if is_binary(response.body) and not (document.encoding or "").startswith("utf-16"):
        return evolve(document, warnings=(f"the body is binary, not {mime}", *document.warnings))
    return document


def _may_be_sitemap(response: Response, mime: str) -> bool:
    if mime in HTML_TYPES:
        return bool(_SITEMAP_ROOT.search(response.body, 0, 1024))
    return mime not in ("text/css", "text/csv", "text/markdown") and not _DATA_TYPE.match(mime)


def _excused(document: Document, response: Response, mime: str) -> Document:
    """Other files use Office's containers too, so one that only looks like it has not failed."""
    if document.error is None or mime in (PDF, response.mime):
        return document
    return Document(warnings=(f"the body was not read: {document.error.message}",))


def _checked(parsers: Mapping[str, Parser]) -> dict[str, Parser]:
    if not isinstance(parsers, Mapping):
        raise UsageError('parsers must map MIME types to parsers, as in {"image/*": MyParser()}')
    for pattern, parser in parsers.items():
        if not isinstance(pattern, str) or not _TYPE_PATTERN.fullmatch(pattern):
            raise UsageError(f'parsers: {pattern!r} is not a MIME type or a pattern like "image/*"')
        if not hooks.implements(parser, Parser):
            raise UsageError(f"parsers[{pattern!r}] must be an object with a parse method")
    return {pattern.lower(): parser for pattern, parser in parsers.items()}
