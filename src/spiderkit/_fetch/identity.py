"""The headers of a request: the defaults, the caller's secrets and the cookies."""

import re
from collections.abc import Mapping
from time import time

from spiderkit._errors import UsageError
from spiderkit._fetch.cookies import CookieJar
from spiderkit._fetch.decoding import ACCEPT_ENCODING
from spiderkit._fetch.message import Destination, Message, RawHeader, basic
from spiderkit._records import Headers, HeadersLike, Request
from spiderkit._version import __version__

_DEFAULTS = {
    b"user-agent": (b"User-Agent", b"spiderkit/" + __version__.encode("ascii")),
    b"accept": (b"Accept", b"text/html,application/xhtml+xml,*/*;q=0.8"),
    b"accept-encoding": (b"Accept-Encoding", ACCEPT_ENCODING),
}
# Copied from a browser, as headers often are, these would break framing or decoding.
_OURS_ALONE = {b"accept-encoding", b"content-length", b"transfer-encoding"}
# A response shows only these of its request. Any other header may be a secret of the caller's.
_SHOWN = _OURS_ALONE | {
    b"accept",
    b"accept-language",
    b"content-type",
    b"host",
    b"if-modified-since",
    b"if-none-match",
    b"origin",
    b"range",
    b"referer",
    b"user-agent",
}
_COOKIE_NAME = re.compile(r"[\x21-\x3a\x3c\x3e-\x7e]+")
_COOKIE_VALUE = re.compile(r"[\x20-\x3a\x3c-\x7e\x80-\xff]*")


class Identity:
    """All that a fetcher says about itself. It outlives any one crawl."""

    def __init__(
        self, headers: HeadersLike | None, cookies: object, login: tuple[str, str] | None
    ) -> None:
        if isinstance(headers, str | bytes) or not hasattr(headers or (), "__iter__"):
            raise UsageError("headers must be a mapping, or pairs of name and value")
        given = Headers(headers or ())
        self._jar = None if cookies is False else CookieJar()
        self._cookies = _split_cookies(given.get("cookie", "")) | _checked_cookies(cookies)
        self._headers = {
            name.lower(): (name, value)
            for name, value in given.raw
            if name.lower() not in _OURS_ALONE and name.lower() != b"cookie"
        }
        if login is not None:
            self._headers[b"authorization"] = (b"Authorization", basic(*login))

    def compose(
        self, request: Request, to: Destination, send_credentials: bool
    ) -> tuple[Message, Request]:
        """What to send, as yet without cookies, and what the response may show of it."""
        headers = {b"host": (b"Host", to.host.encode("ascii")), **_DEFAULTS}
        own: dict[bytes, RawHeader] = {}
        for header in request.headers.raw:
            if (name := header[0].lower()) not in _OURS_ALONE:
                own[name] = header
        if request.content_type is not None:
            own[b"content-type"] = (b"Content-Type", request.content_type.encode("latin-1"))
        if request.body or request.method in ("POST", "PUT", "PATCH"):
            own[b"content-length"] = (b"Content-Length", b"%d" % len(request.body))
        headers |= own
        hidden = headers.keys() - _SHOWN
        if send_credentials:
            for name, header in self._headers.items():
                if name == b"user-agent":  # no secret, and every request of a crawl has one
                    headers[name] = header
                elif name not in own:
                    headers[name] = header
                    hidden.add(name)
            if to.authorization and b"authorization" not in headers:
                headers[b"authorization"] = (b"Authorization", to.authorization)
                hidden.add(b"authorization")
        visible = [h for name, h in headers.items() if name not in hidden]
        shown = Request(
            to.url,
            method=request.method,
            headers=Headers.from_raw(visible),
            body=request.body,
            content_type=request.content_type,
            data=request.data,
        )
        return Message(request.method, to, headers, request.body), shown

    def add_cookies(self, message: Message, send_credentials: bool) -> None:
        """Of one name, the request's own cookie beats the jar's, which beats the caller's."""
        initial = self._cookies if send_credentials else {}
        if not self._jar and not initial:
            return
        stored = self._jar.matching(message.to, time()) if self._jar else []
        own = _split_cookies(message.headers.get(b"cookie", (b"", b""))[1].decode("latin-1"))
        pairs = [*own.items(), *((c.name, c.value) for c in stored if c.name not in own)]
        taken = {name for name, _ in pairs}
        pairs += [pair for pair in initial.items() if pair[0] not in taken]
        if pairs:
            message.set(b"Cookie", "; ".join(map("=".join, pairs)).encode("latin-1"))

    def keep_cookies(self, headers: Headers, source: Destination) -> None:
        if self._jar is not None and "set-cookie" in headers:
            for set_cookie in headers.get_all("set-cookie"):
                self._jar.store(set_cookie, source, time())


def _split_cookies(header: str) -> dict[str, str]:
    parts = (each.strip().partition("=") for each in header.split(";"))
    return {name: value for name, _, value in parts if name}


def _checked_cookies(cookies: object) -> dict[str, str]:
    if cookies is None or isinstance(cookies, bool):
        return {}
    if not isinstance(cookies, Mapping):
        raise UsageError("cookies must be a mapping of name to value, or False")
    for name, value in cookies.items():
        if not isinstance(name, str) or not _COOKIE_NAME.fullmatch(name):
            raise UsageError("cookies: a name must be ASCII text without spaces, '=' or ';'")
        if not isinstance(value, str) or not _COOKIE_VALUE.fullmatch(value):
            raise UsageError(f"cookies: the value of {name!r} must be Latin-1 text without ';'")
    return dict(cookies)
