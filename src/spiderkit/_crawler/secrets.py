"""Keeps a seed's headers, and a body that holds a password, out of the frontier and the store.

They live in memory for the run. The link carries a hint in their place, so that a resumed
crawl can tell that the script has not given them again.
"""

import re

from attrs import evolve

from spiderkit._records import Link, Request
from spiderkit._records.headers import NO_HEADERS

WITHHELD = "withheld"

# A field of a form, a JSON object or a multipart body whose name suggests a credential.
_SECRET_FIELD = re.compile(
    rb"(?:pass(?:word|wd|phrase|code)?|pwd?|secret|(?:access|auth|refresh|api).?(?:token|key)"
    rb"|\b(?:token|pin|otp))\d?(?:%5D|\])?[=\"]",
    re.IGNORECASE,
)


def withhold(link: Link, request: Request) -> Link:
    """The link with as much of the request as may be stored."""
    hints = dict(link.hints)
    if request.headers:
        hints[WITHHELD] = "headers"
    if _SECRET_FIELD.search(request.body):
        hints[WITHHELD] = "body"
        request = evolve(request, body=b"")
    if request.method == "GET" and not request.body:
        return evolve(link, hints=hints)
    return evolve(link, hints=hints, request=evolve(request, headers=NO_HEADERS, data=None))
