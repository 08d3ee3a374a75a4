"""A redirect is a link: this makes it one, as WHATWG Fetch would follow it."""

from attrs import evolve

from spiderkit._crawler.secrets import WITHHELD
from spiderkit._errors import InvalidURL
from spiderkit._records import Document, Entry, Failure, Response
from spiderkit._urls import normalize_url, origin_of

MAX_HOPS = 20


def read_redirect(response: Response, location: str, entry: Entry) -> Document:
    """A document whose one link is the next hop, or whose error says why there is none."""
    try:
        url = normalize_url(location, response.url)
    except InvalidURL:
        message = f"it redirects to {location[:200]!r}, which is not an http or https URL"
        return Document(error=Failure(kind="invalid_redirect", message=message))
    link = entry.link
    hints = dict(link.hints)
    request = link.request
    if request and response.status not in (307, 308) and request.method != "HEAD":
        request = None
        if hints.get(WITHHELD) == "body":
            hints[WITHHELD] = "headers"
    if origin_of(url) not in _same_or_secured(link.url) and hints.pop(WITHHELD, None) == "body":
        message = f"it asks for the credentials to be sent on to {origin_of(url)}"
        return Document(error=Failure(kind="credentials", message=message))
    hop = evolve(
        link,
        url=url,
        fragment=location.partition("#")[2],
        kind="redirect",
        source=link.url,
        line=None,
        request=request and evolve(request, url=url),
        hints=hints,
    )
    if len(entry.chain) >= MAX_HOPS:
        message = f"it still redirects after {MAX_HOPS} hops"
        return Document(links=[hop], error=Failure(kind="too_many_redirects", message=message))
    return Document(links=[hop])


def _same_or_secured(url: str) -> tuple[str, str]:
    origin = origin_of(url)
    return origin, origin.replace("http://", "https://", 1)
