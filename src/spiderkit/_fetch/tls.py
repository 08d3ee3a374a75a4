"""TLS over a connection's bytes. No I/O.

asyncio's own TLS transport holds a 256 kB buffer for each connection, and a crawl keeps hundreds.
"""

import os
import ssl
from functools import cached_property

from spiderkit._errors import UsageError
from spiderkit._fetch.failure import FetchError, describe

_RECORD_SIZE = 16 * 1024


class TLSSettings:
    """Owns a fetcher's `SSLContext`. The default authorities load on first use."""

    def __init__(self, verify: object, trust_env: bool) -> None:
        self._trust_env = trust_env
        if isinstance(verify, ssl.SSLContext):
            self.context = verify
        elif isinstance(verify, str | os.PathLike):
            try:
                self.context = _context_trusting(os.fspath(verify))
            except OSError as error:
                raise UsageError(f"verify: cannot read certificates in {verify}: {error}") from None
        elif verify is False:
            self.context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
            self.context.check_hostname = False
            self.context.verify_mode = ssl.CERT_NONE
        elif verify is not True:
            raise UsageError(f"verify must be a bool, a path or an SSLContext, not {verify!r}")

    @cached_property
    def context(self) -> ssl.SSLContext:
        path = self._trust_env and (os.getenv("SSL_CERT_FILE") or os.getenv("SSL_CERT_DIR"))
        try:
            import certifi  # This needs a free file too.

            return _context_trusting(path or certifi.where())
        except OSError as error:
            message = f"cannot read certificates in {path or 'certifi'}: {error}"
            raise FetchError("tls", message) from None


def _context_trusting(path: str) -> ssl.SSLContext:
    if os.path.isdir(path):
        return ssl.create_default_context(capath=path)
    return ssl.create_default_context(cafile=path or os.devnull)


class TLSLayer:
    """The client's end of one TLS session.

    Attributes:
        ready: The handshake is over.
        closed: The server has ended the session.
    """

    def __init__(self, context: ssl.SSLContext, hostname: str) -> None:
        self.ready = self.closed = False
        self._incoming, self._outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
        name = hostname.rstrip(".").encode("ascii")
        try:
            self._session = context.wrap_bio(self._incoming, self._outgoing, server_hostname=name)
        except (ValueError, ssl.SSLError) as error:
            raise FetchError("tls", f"{hostname} cannot be verified: {error}") from None
        self.decrypt(b"")  # starts the handshake

    def decrypt(self, data: bytes) -> bytes:
        self._incoming.write(data)
        pieces = []
        try:
            if not self.ready:
                self._session.do_handshake()
                self.ready = True
            while not self.closed:
                pieces.append(self._session.read(_RECORD_SIZE))
                self.closed = not pieces[-1]
        except ssl.SSLWantReadError:
            pass
        except ssl.SSLZeroReturnError:
            self.closed = True
        except ssl.SSLCertVerificationError as error:
            raise FetchError("tls", f"bad certificate: {error.verify_message}") from None
        except ssl.SSLError as error:
            raise FetchError("tls", describe(error)) from None
        return b"".join(pieces)

    def encrypt(self, data: bytes) -> bytes:
        """All that is to be sent, including the session's own messages."""
        if data:
            try:
                self._session.write(data)
            except ssl.SSLError as error:
                raise FetchError("tls", describe(error)) from None
        return self._outgoing.read()
