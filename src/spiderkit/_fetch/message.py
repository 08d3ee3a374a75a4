"""A request as it goes on the wire, secrets included."""

from base64 import b64encode
from typing import TypeAlias

from spiderkit._urls import host_of, normalize_url, path_and_query, split_host, split_userinfo

RawHeader: TypeAlias = tuple[bytes, bytes]


class Destination:
    """The parts of a URL that a request needs. Raises `InvalidURL`.

    Attributes:
        url: The normalized URL, without user name and password.
        host: The host name, with the port unless that is the default.
        hostname: The name or address alone, without brackets.
        authorization: Basic credentials made from the URL's user name and password, if any.
    """

    __slots__ = ("authorization", "host", "hostname", "origin", "port", "secure", "target", "url")

    def __init__(self, url: str) -> None:
        url, login = split_userinfo(normalize_url(url))
        self.url = url
        self.secure = url.startswith("https:")
        self.host = host_of(url)
        self.target = path_and_query(url)
        self.origin = ("https://" if self.secure else "http://") + self.host
        hostname, port = split_host(self.host)
        self.hostname = hostname.strip("[]")
        self.port = port if port is not None else 443 if self.secure else 80
        self.authorization = basic(*login) if login else None


class Message:
    """What a sender is asked to send. `headers` is keyed by lower-case name."""

    __slots__ = ("body", "headers", "method", "to")

    def __init__(
        self, method: str, to: Destination, headers: dict[bytes, RawHeader], body: bytes = b""
    ) -> None:
        self.method = method
        self.to = to
        self.headers = headers
        self.body = body

    def set(self, name: bytes, value: bytes) -> None:
        self.headers[name.lower()] = (name, value)

    def encode(self, target: str, *extra: RawHeader) -> bytes:
        """As HTTP/1.1. `Headers` and `normalize_url` have kept line breaks out of every part."""
        start = f"{self.method} {target} HTTP/1.1".encode("ascii")
        lines = map(b": ".join, (*self.headers.values(), *extra))
        return b"\r\n".join((start, *lines, b"", self.body))


def basic(user: str, password: str) -> bytes:
    """The value of an Authorization header (RFC 7617)."""
    return b"Basic " + b64encode(f"{user}:{password}".encode())
