"""One TCP connection, carrying one exchange at a time.

The caller must close it if an exchange fails or is cancelled.
"""

import asyncio
from collections.abc import Callable
from typing import cast

from spiderkit._fetch.failure import FetchError, describe
from spiderkit._fetch.reader import ResponseReader
from spiderkit._fetch.tls import TLSLayer


class Connection(asyncio.BufferedProtocol):
    """Owns a socket and its TLS sessions, and feeds received bytes to the current reader.

    Args:
        buffer: Where the socket is read to. It is emptied at once, so connections can share it.
        on_close: Called when the connection closes, for any reason.

    Attributes:
        peer: The server's address. None if the connection leads to a proxy.
    """

    _transport: asyncio.Transport

    def __init__(self, buffer: memoryview, on_close: "Callable[[Connection], None]") -> None:
        self.peer: str | None = None
        self.closed = False
        self._buffer = buffer
        self._on_close = on_close
        self._loop = asyncio.get_running_loop()
        self._layers: list[TLSLayer] = []  # an https proxy's, then the server's
        self._reader: ResponseReader | None = None
        self._waiter: asyncio.Future[Exception | None] | None = None

    @property
    def reusable(self) -> bool:
        """It is open, and the server did not answer before the whole request had left."""
        return not self.closed and not self._transport.get_write_buffer_size()

    async def start_tls(self, layer: TLSLayer) -> None:
        self._layers.append(layer)
        await self.exchange(b"", None)

    async def exchange(self, data: bytes, reader: ResponseReader | None) -> None:
        """Send `data`, and wait until `reader` has its response or, without one, for TLS."""
        if self.closed:
            raise FetchError("network", "the server closed the connection")
        self._reader = reader
        self._waiter = waiter = self._loop.create_future()
        self._write(data)
        if error := await waiter:
            raise error

    def close(self) -> None:
        if not self.closed:
            self.closed = True
            self._transport.abort()
            self._on_close(self)

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)

    def get_buffer(self, sizehint: int) -> memoryview:
        return self._buffer

    def buffer_updated(self, nbytes: int) -> None:
        try:
            self._receive(self._buffer[:nbytes].tobytes())
        except Exception as error:  # This includes one from the caller's `wants_body`.
            self._finish(error)
            self.close()

    def eof_received(self) -> None:
        self.connection_lost(None)

    def connection_lost(self, exc: Exception | None) -> None:
        error = None
        if exc is not None:
            error = FetchError("network", f"the connection broke: {describe(exc)}")
        elif self._reader is None:
            error = FetchError("network", "the server closed the connection in the TLS handshake")
        else:
            try:
                self._reader.feed_eof()
            except FetchError as cut_short:
                error = cut_short
        self._finish(error)
        self.close()

    def _receive(self, data: bytes) -> None:
        for layer in self._layers:
            data = layer.decrypt(data)
        if self._layers:
            self._write(b"")
        if self._reader is not None:
            if self._reader.feed(data):
                self._finish(None)
        elif data:
            raise FetchError("protocol", "the server spoke before it was asked")
        elif self._layers and self._layers[-1].ready:
            self._finish(None)
        if self._layers and (self._layers[0].closed or self._layers[-1].closed):
            self.connection_lost(None)

    def _write(self, data: bytes) -> None:
        for layer in reversed(self._layers):
            data = layer.encrypt(data)
        if data:
            self._transport.write(data)

    def _finish(self, error: Exception | None) -> None:
        # Not set_exception: asyncio would log an exception that a cancelled task never read.
        waiter, self._waiter, self._reader = self._waiter, None, None
        if waiter is not None and not waiter.done():
            waiter.set_result(error)
