"""Undoes Content-Encoding (RFC 9110 8.4) without ever inflating past a limit. No I/O."""

import zlib
from io import BytesIO
from typing import IO

from spiderkit._fetch.download import too_large
from spiderkit._fetch.failure import FetchError
from spiderkit._records import Failure

ACCEPT_ENCODING = b"gzip, deflate"
MAX_CODINGS = 3

_SUPPORTED = {"gzip", "x-gzip", "deflate"}
_UNSUPPORTED = {"br", "zstd", "compress", "x-compress"}
_GZIP_MAGIC = b"\x1f\x8b"
# zlib copies the unread input at the end of each gzip member, so it is given little at a time.
_PIECE = 16 * 1024


def decode(raw: bytes, content_encoding: str, limit: int) -> tuple[bytes, Failure | None]:
    """As much of the body as can be decoded, and the failure if that is not all of it."""
    try:
        layers = count_codings(content_encoding)
    except FetchError as error:
        return b"", error.failure
    body, failure = raw, None
    for _ in range(layers):
        inflated = BytesIO()
        try:
            inflate(BytesIO(body), inflated, limit)
        except FetchError as error:
            failure = failure or error.failure
        body = inflated.getvalue()
    return body, failure


def count_codings(content_encoding: str) -> int:
    """How many times a body must be inflated. Raises if it cannot be decoded."""
    named = [each.strip() for each in content_encoding.lower().split(",")]
    # As in a browser, a word that is no coding ("none", "utf-8") is ignored.
    codings = [each for each in named if each in _SUPPORTED or each in _UNSUPPORTED]
    if len(codings) > MAX_CODINGS or not _SUPPORTED.issuperset(codings):
        raise FetchError("decoding", f"unsupported Content-Encoding {content_encoding[:40]!r}")
    return len(codings)


def inflate(source: IO[bytes], inflated: IO[bytes], limit: int) -> None:
    """Undo one coding."""
    piece = source.read(_PIECE)
    window = _window_bits(piece)
    stream = zlib.decompressobj(window)
    while piece:
        try:
            inflated.write(stream.decompress(piece, limit + 1 - inflated.tell()))
        except zlib.error as error:
            raise FetchError("decoding", f"the body cannot be decompressed: {error}") from None
        if inflated.tell() > limit:
            inflated.truncate(limit)
            raise too_large(limit)
        piece = stream.unused_data + source.read(_PIECE - len(stream.unused_data))
        if stream.eof:
            if not piece.startswith(_GZIP_MAGIC):
                return  # Browsers, too, ignore whatever follows the stream.
            stream = zlib.decompressobj(window)
    raise FetchError("incomplete", "the compressed body is cut short")


def _window_bits(data: bytes) -> int:
    """Servers label gzip, zlib and raw deflate streams loosely, so the first bytes decide."""
    if data.startswith(_GZIP_MAGIC):
        return zlib.MAX_WBITS + 16
    is_zlib = len(data) > 1 and data[0] & 0x0F == 8 and int.from_bytes(data[:2]) % 31 == 0
    return zlib.MAX_WBITS if is_zlib else -zlib.MAX_WBITS
