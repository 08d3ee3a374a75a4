"""Frames one HTTP/1.1 response (RFC 9112 6 and 7). No I/O.

h11 would more than double the cost of a request, and refuses heads that browsers read. The tests
compare this reader with it. Ambiguous framing is a failure, and after any doubt about where the
response ends the connection is not used again.
"""

import re
from collections.abc import Callable

from spiderkit._fetch.download import Download
from spiderkit._fetch.failure import FetchError
from spiderkit._fetch.head import Head, not_http, parse_head

MAX_HEAD = 256 * 1024  # shared by 1xx responses, the final head and trailers
MAX_CHUNK_LINE = 4096

_BLANK_LINE = re.compile(rb"\n\r?\n")
_CHUNK_SIZE = re.compile(rb"(\r?\n)?([0-9A-Fa-f]{1,16})[ \t]*+(?:;[^\n]*+)?\r?\n")
_DONE = -1


class ResponseReader:
    """Owns the parsing state of one response, and passes its head and body to a `Download`.

    Attributes:
        reusable: The response has ended, and another request may follow it.
    """

    def __init__(self, method: str, download: Download) -> None:
        self.reusable = False
        self._method = method
        self._download = download
        # A state reads from an offset and returns the next one. It is unbound, to avoid a cycle.
        self._state: Callable[[ResponseReader, bytes, int], int] = ResponseReader._head
        self._buffered = b""  # the start of a head or line whose end has not come
        self._searched = 0  # how much of the data was buffered, and need not be searched again
        self._head_bytes_left = MAX_HEAD
        self._left = 0  # of the body, or of the current chunk
        self._in_chunks = False
        self._after_chunk = False  # so a line end must come before the next size
        self._keep_alive = False

    def feed(self, data: bytes) -> bool:
        """Parse more bytes. Return True once no more are needed."""
        self._searched = len(self._buffered)
        if self._buffered:
            data, self._buffered = self._buffered + data, b""
        at = 0
        while at < len(data):
            at = self._state(self, data, at)
            if at == _DONE:
                return True
        return False

    def feed_eof(self) -> None:
        """The server has closed the connection. Raises unless that ends the response."""
        if self._state is ResponseReader._head:
            raise FetchError("network", "the server closed the connection without a response")
        if self._state not in (ResponseReader._until_close, ResponseReader._trailers):
            missing = "the last chunk" if self._in_chunks else f"the last {self._left} bytes"
            raise FetchError("incomplete", f"the server closed the connection before {missing}")

    def _head(self, data: bytes, at: int) -> int:
        if data[at] in b"\r\n \t":
            self._count_head_bytes(1)
            return at + 1
        if not b"HTTP/".startswith(data[at : at + 5].upper()):
            raise not_http(data[at:])
        blank = _BLANK_LINE.search(data, max(at, self._searched - 2))
        if blank is None:
            return self._buffer_head(data, at)
        self._count_head_bytes(blank.end() - at)
        head = parse_head(data[at : blank.start() + 1], self._download.warnings)
        if head.status == 101:
            raise FetchError("protocol", "the server switched protocols unasked")
        if head.status < 200:
            return blank.end()
        self._download.begin(head)
        has_body = self._choose_framing(head)
        at = blank.end()
        if not has_body:
            return self._end(data, at)
        if self._download.declined:
            # A small body that is already here does not prevent reusing the connection.
            if self._state is ResponseReader._sized_body and self._left == len(data) - at:
                self.reusable = self._keep_alive
            return _DONE
        self._download.expect(self._left)
        return at

    def _choose_framing(self, head: Head) -> bool:
        """Pick the state that reads the body. False if there is no body."""
        get = head.headers.get
        connection = get("connection", "").lower()
        self._keep_alive = "close" not in connection and (
            head.version == "HTTP/1.1" or "keep-alive" in connection
        )
        if head.status in (204, 304) or self._method in ("HEAD", "CONNECT"):
            return False
        length = get("content-length")
        if (coding := get("transfer-encoding")) and _is_chunked(coding):
            self._keep_alive &= length is None
            self._in_chunks = True
            self._state = ResponseReader._chunk_size
            return True
        if length is not None and (size := self._declared_size(length)) is not None:
            self._left = size
            self._state = ResponseReader._sized_body
            return size > 0
        self._state = ResponseReader._until_close
        return True

    def _declared_size(self, length: str) -> int | None:
        if "," in length:
            length, *others = {each.strip() for each in length.split(",")}
            if others:
                raise FetchError("protocol", "the response has conflicting Content-Length headers")
        if length.isdecimal() and len(length) < 20:
            return int(length)
        self._download.warnings.append("ignored a Content-Length that is not a number")
        return None

    def _sized_body(self, data: bytes, at: int) -> int:
        piece = memoryview(data)[at : at + self._left]
        self._download.add(piece)
        self._left -= len(piece)
        at += len(piece)
        if self._left:
            return at
        if not self._in_chunks:
            return self._end(data, at)
        self._state, self._after_chunk = ResponseReader._chunk_size, True
        return at

    def _until_close(self, data: bytes, at: int) -> int:
        self._download.add(data[at:])
        return len(data)

    def _chunk_size(self, data: bytes, at: int) -> int:
        line, after_chunk = _CHUNK_SIZE.match(data, at, at + MAX_CHUNK_LINE), self._after_chunk
        if not line and len(data) - at < MAX_CHUNK_LINE and data.count(b"\n", at) <= after_chunk:
            self._buffered = data[at:]
            return len(data)
        if line is None or bool(line[1]) != after_chunk:
            raise FetchError("protocol", "the body's chunks are malformed")
        self._left = int(line[2], 16)
        self._state = ResponseReader._sized_body if self._left else ResponseReader._trailers
        return line.end()

    def _trailers(self, data: bytes, at: int) -> int:
        end = data.find(b"\n", at) + 1
        if not end:
            return self._buffer_head(data, at)
        self._count_head_bytes(end - at)
        return self._end(data, end) if data[at:end] in (b"\r\n", b"\n") else end

    def _end(self, data: bytes, at: int) -> int:
        if at == len(data):
            self.reusable = self._keep_alive
        elif data[at:].strip():
            self._download.warnings.append("ignored bytes after the declared end of the response")
        return _DONE

    def _buffer_head(self, data: bytes, at: int) -> int:
        self._buffered = data[at:]
        self._count_head_bytes(0)
        return len(data)

    def _count_head_bytes(self, size: int) -> None:
        self._head_bytes_left -= size
        if len(self._buffered) > self._head_bytes_left:
            raise FetchError("protocol", f"the response's headers exceed {MAX_HEAD} bytes")


def _is_chunked(transfer_encoding: str) -> bool:
    codings = {each.strip() for each in transfer_encoding.lower().split(",")}
    # Browsers ignore what they do not know, such as "binary". A compressed body would be garbled.
    if codings & {"br", "compress", "deflate", "gzip", "x-compress", "x-gzip", "zstd"}:
        raise FetchError("protocol", f"unsupported Transfer-Encoding {transfer_encoding[:40]!r}")
    return "chunked" in codings
