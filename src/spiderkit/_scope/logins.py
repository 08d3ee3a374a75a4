"""Which headers may log a crawl in."""

import re

from spiderkit._records import Headers

_CREDENTIAL = re.compile(
    rb"auth|cookie|key|token|secret|sess|pass|credential|jwt|login|user(?!-agent)", re.IGNORECASE
)


def has_credentials(headers: Headers) -> bool:
    return any(_CREDENTIAL.search(name) for name, _ in headers.raw)
