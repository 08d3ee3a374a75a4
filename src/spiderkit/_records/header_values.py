"""The values of `Content-Type` and `Refresh`, read as browsers read them."""

import re
from functools import lru_cache
from typing import NamedTuple

from spiderkit._records.headers import TOKEN, Headers

_VALUE = re.compile(r'(?:[^,"]++|"(?:[^"\\]|\\.)*+"?)++')
# Chromium also ends the type at white space or a comment, where Fetch would refuse the value.
_ESSENCE = re.compile(rf"\s*+({TOKEN.pattern}/{TOKEN.pattern})(?![^\s;(])")
_PARAMETER = re.compile(r'(?<![^\s;])([^\s;=]++)\s*+=\s*+(?:"((?:[^"\\]|\\.)*+)|([^\s;]*+))')
_ESCAPED = re.compile(r"\\(.)")
_REFRESH = re.compile(
    r"""\s*+[\d.]++(?=[\s;,])\s*+[;,]?+\s*+(?:url\s*+=\s*+|)(?:"([^"]*)|'([^']*)|(.*))""",
    re.ASCII | re.IGNORECASE | re.DOTALL,
)


class ContentType(NamedTuple):
    """A MIME type in lower case and the label of an encoding. Either may be empty."""

    mime: str
    charset: str


def content_type_of(headers: Headers) -> ContentType:
    """The last valid type that the headers declare (WHATWG Fetch, "extract a MIME type")."""
    return _extract(headers.get("content-type", ""))


@lru_cache(maxsize=64)
def _extract(header: str) -> ContentType:
    mime = charset = ""
    for value in _VALUE.findall(header):
        essence = _ESSENCE.match(value)
        if essence is None or essence[1] == "*/*":
            continue
        if essence[1].lower() != mime:
            mime, charset = essence[1].lower(), ""
        charset = _charset(value) or charset
    # Without a type, a label is still better evidence than the caller's default.
    return ContentType(mime, charset if mime else _charset(header))


def _charset(value: str) -> str:
    for name, quoted, bare in _PARAMETER.findall(value):
        if name.lower() == "charset" and (quoted or bare):
            return _ESCAPED.sub(r"\1", quoted) or bare.strip("'\",")
    return ""


def refresh_span(content: str) -> tuple[int, int] | None:
    """Where the URL of a refresh stands (WHATWG HTML, "shared declarative refresh steps")."""
    match = _REFRESH.match(content)
    if match is None or match.lastindex is None or not match[match.lastindex].strip():
        return None
    return match.span(match.lastindex)
