"""A form's entries as a request, by the HTML Standard's form submission algorithm."""

import re
from collections.abc import Iterable, Sequence
from hashlib import blake2b
from typing import NamedTuple
from urllib.parse import quote_plus, urlsplit

import webencodings

from spiderkit import Request

_NEWLINE = re.compile(r"\r\n|\r|\n")
_NEVER_SENT = ("utf-16le", "utf-16be", "replacement")


class Entry(NamedTuple):
    name: str
    value: str
    is_file: bool = False


def pick_encoding(labels: Iterable[str]) -> str:
    """The first of these encodings that exists, as a form would be sent in it."""
    for label in labels:
        if label.isascii() and (encoding := webencodings.lookup(label)):
            return "utf-8" if encoding.name in _NEVER_SENT else encoding.name
    return "utf-8"


def charset_name(encoding: str) -> str:
    """The Encoding Standard's spelling, which a `_charset_` field carries."""
    if encoding.startswith(("utf", "iso", "euc", "koi", "ibm", "gbk")):
        return encoding.upper()
    return {"shift_jis": "Shift_JIS", "big5": "Big5"}.get(encoding, encoding)


def get_request(action: str, entries: Sequence[Entry], encoding: str) -> Request:
    return Request(f"{action.partition('?')[0]}?{_urlencoded(entries, encoding)}")


def post_request(
    action: str, entries: Sequence[Entry], encoding: str, enctype: str, source: str
) -> Request:
    if enctype == "multipart/form-data":
        body, enctype = _multipart(entries, encoding)
    elif enctype == "text/plain":
        body = _bytes("".join(f"{name}={value}\n" for name, value, _ in entries), encoding)
    else:
        body, enctype = _urlencoded(entries, encoding).encode(), "application/x-www-form-urlencoded"
    # Defences against request forgery look for these two.
    origin = origin_of(source)
    referrer = source if origin == origin_of(action) else origin + "/"
    headers = {"Origin": origin, "Referer": referrer}
    return Request(action, method="POST", body=body, content_type=enctype, headers=headers)


def origin_of(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"


def _bytes(text: str, encoding: str) -> bytes:
    codec = (webencodings.lookup(encoding) or webencodings.UTF8).codec_info
    return codec.encode(_NEWLINE.sub("\r\n", text), "xmlcharrefreplace")[0]


def _urlencoded(entries: Sequence[Entry], encoding: str) -> str:
    def escape(text: str) -> str:
        return quote_plus(_bytes(text, encoding), safe="*").replace("~", "%7E")

    return "&".join(f"{escape(name)}={escape(value)}" for name, value, _ in entries)


def _multipart(entries: Sequence[Entry], encoding: str) -> tuple[bytes, str]:
    parts = []
    for name, value, is_file in entries:
        quoted = _bytes(name, encoding).replace(b'"', b"%22").replace(b"\r\n", b"%0D%0A")
        head = b'Content-Disposition: form-data; name="%s"' % quoted
        if is_file:
            head += b'; filename=""\r\nContent-Type: application/octet-stream'
        parts.append(b"%s\r\n\r\n%s\r\n" % (head, _bytes(value, encoding)))
    # Not random, so that the same submission has the same key in the frontier.
    boundary = "----" + blake2b(b"".join(parts), digest_size=16).hexdigest()
    line = b"--" + boundary.encode("ascii")
    body = b"".join(line + b"\r\n" + part for part in parts) + line + b"--\r\n"
    return body, f"multipart/form-data; boundary={boundary}"
