"""Keeps the credentials that come with seeds out of the frontier and the store.

A seed's headers, a body that holds a password and a URL's `user:password@` live in memory for
the run. The link carries a hint in their place, so that a resumed crawl can tell that the script
has not given them again.
"""

import re
from base64 import b64encode

from attrs import evolve

from spiderkit._records import Entry, Headers, Link, Request
from spiderkit._records.headers import NO_HEADERS
from spiderkit._urls import origin_of, split_userinfo

WITHHELD = "withheld"  # a hint: "headers", or "body" for both

# A field of a form, a JSON object or a multipart body whose name suggests a credential.
_SECRET_FIELD = re.compile(
    rb"(?:pass(?:word|wd|phrase|code)?|pwd?|secret|(?:access|auth|refresh|api).?(?:token|key)"
    rb"|\b(?:token|pin|otp))\d?(?:%5D|\])?[=\"]",
    re.IGNORECASE,
)


def storable_link(seed: Request) -> Link:
    """The seed, with as much of its request as may be stored."""
    url = split_userinfo(seed.url)[0]
    hints = {WITHHELD: "headers"} if seed.headers.raw else {}
    request = None
    if seed.method != "GET" or seed.body:
        request = evolve(seed, url=url, headers=NO_HEADERS, data=None)
        if _SECRET_FIELD.search(seed.body):
            hints[WITHHELD] = "body"
            request = evolve(request, body=b"")
    return Link(url=url, kind="seed", request=request, data=seed.data, hints=hints)


class Secrets:
    def __init__(self) -> None:
        self._by_key: dict[str, Request] = {}
        self._by_origin: dict[str, Headers] = {}

    def keep(self, entry: Entry, seed: Request) -> None:
        if WITHHELD in entry.link.hints:
            self._by_key[entry.key] = seed
        if login := split_userinfo(seed.url)[1]:
            basic = "Basic " + b64encode(":".join(login).encode()).decode()
            self._by_origin[origin_of(seed.url)] = Headers({"Authorization": basic})

    def pass_on(self, entry: Entry, hop: Entry) -> None:
        if WITHHELD in hop.link.hints and entry.key in self._by_key:
            self._by_key[hop.key] = self._by_key[entry.key]

    def missing(self, entry: Entry) -> str | None:
        """What the entry was queued with, by an earlier run, that this run does not have."""
        withheld: str | None = entry.link.hints.get(WITHHELD)
        return None if entry.key in self._by_key else withheld

    def restore(self, request: Request, entry: Entry | None) -> Request:
        """The request as it is to be sent: the same object if it has no secrets."""
        if self._by_origin and (login := self._by_origin.get(origin_of(request.url))):
            request = evolve(request, headers=request.headers.updated(login))
        if entry is not None and (seed := self._by_key.get(entry.key)):
            body = seed.body if entry.link.hints.get(WITHHELD) == "body" else request.body
            request = evolve(request, headers=request.headers.updated(seed.headers), body=body)
        return request
