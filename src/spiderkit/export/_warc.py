"""WARC 1.1 archives.

A body is written without chunk framing, which the payload digest must not cover (WARC 1.1 5.9),
and the headers are made to agree with it. One that is now untrue gets the prefix `X-Crawler-`.
"""

from base64 import b32encode
from collections import Counter
from collections.abc import Iterable, Iterator
from hashlib import sha1
from io import BytesIO
from itertools import chain, islice
from typing import Any

from spiderkit import Headers, MissingExtra, Page, Response, UsageError, __version__
from spiderkit.export._files import PathLike, creating, file_path, is_gzip, iso_time
from spiderkit.export._pages import NO_BODIES, NOT_STORED, reading, why_no_body
from spiderkit.export._summary import Summary

_INFO = {"software": f"spiderkit/{__version__}", "format": "WARC File Format 1.1"}
_TRUNCATED = {"too_large": "length", "timeout": "time", "incomplete": "disconnect"}
_LOOK_AHEAD = 1000
_CONDITIONS = (b"if-none-match", b"if-modified-since")


def warc(pages: Iterable[Page], path: PathLike) -> Summary:
    """Write a WARC 1.1 archive: a response and a request record, with digests, for each page.

    Redirects and error statuses are archived too. A body that was cut short is marked
    `WARC-Truncated`, and a 304 is written as the 200 response that it confirms, so that the
    archive stands alone. Needs the `warc` extra.

    Args:
        pages: A crawl, a collection or any other iterable of pages.
        path: The file, which is replaced. Each record is compressed if its name ends in `.gz`.

    Raises:
        UsageError: The pages were stored without their bodies.
    """
    file = file_path(path)
    warcio = MissingExtra.load("warcio", "warc")
    written, skipped = 0, Counter[str]()
    with reading(pages) as source:
        archived = _archived(source, skipped)
        opening = _up_to_a_body(archived)
        if skipped[NOT_STORED] and not any(page.response.raw for page in opening):
            raise UsageError(NO_BODIES)
        with creating(file, compress=False) as out:
            writer = warcio.WARCWriter(out, gzip=is_gzip(file), warc_version="1.1")
            info = writer.create_warcinfo_record(file.name, _INFO)
            writer.write_record(info)
            for page in chain(opening, archived):
                _write_exchange(writer, page, info.rec_headers["WARC-Record-ID"])
                written += 1
    return Summary(path=file, written=written, skipped=dict(skipped))


def _archived(pages: Iterable[Page], skipped: Counter[str]) -> Iterator[Page]:
    for page in pages:
        if page.external:
            skipped["external"] += 1
        elif page.status is None:
            skipped["error"] += 1
        elif page.change == "gone":  # A store keeps the old body, never sent with this status.
            skipped["gone"] += 1
        elif reason := why_no_body(page):
            skipped[reason] += 1
        else:
            yield page


def _up_to_a_body(pages: Iterator[Page]) -> list[Page]:
    """Enough pages to tell whether bodies were stored, before an old archive is replaced."""
    opening = []
    for page in islice(pages, _LOOK_AHEAD):
        opening.append(page)
        if page.response.raw:
            break
    return opening


def _write_exchange(writer: Any, page: Page, info_id: str) -> None:
    response = page.response
    shared = {"WARC-Date": iso_time(page.fetched_at), "WARC-Warcinfo-ID": info_id}
    if response.peer:
        shared["WARC-IP-Address"] = response.peer

    def record(kind: str, head: bytes, body: bytes) -> Any:
        digest = b32encode(sha1(body, usedforsecurity=False).digest()).decode()
        fields = {**shared, "WARC-Payload-Digest": f"sha1:{digest}"}
        made = writer.create_warc_record(page.url, kind, warc_headers_dict=fields)
        # Given the HTTP headers apart, warcio would percent-encode any that are not ASCII.
        made.raw_stream, made.length = BytesIO(head + body), len(head) + len(body)
        return made

    answer = record("response", _response_head(response), response.raw)
    if response.error is not None:
        cause = _TRUNCATED.get(response.error.kind, "unspecified")
        answer.rec_headers.add_header("WARC-Truncated", cause)
    writer.write_request_response_pair(
        record("request", _request_head(response), response.request.body), answer
    )


def _request_head(response: Response) -> bytes:
    request = response.request
    authority, _, path = request.url.partition("://")[2].partition("/")
    implied = {"Host": authority.rpartition("@")[2]}
    if request.body:
        implied["Content-Length"] = str(len(request.body))
    if request.content_type:
        implied["Content-Type"] = request.content_type
    headers = Headers(implied).updated(request.headers).raw
    if response.status == 304:
        headers = tuple(header for header in headers if header[0].lower() not in _CONDITIONS)
    return _head(f"{request.method} /{path} HTTP/1.1", headers)


def _response_head(response: Response) -> bytes:
    untrue = {b"transfer-encoding"}
    if response.raw == response.body:  # Any compressed form was not kept.
        untrue.add(b"content-encoding")
    new_length = response.request.method != "HEAD" and response.content_length != len(response.raw)
    if new_length:
        untrue.add(b"content-length")
    headers = [
        (b"X-Crawler-" + name if name.lower() in untrue else name, value)
        for name, value in response.headers.raw
        if not name.lower().startswith(b"set-cookie")  # It can be a login, and archives are shared.
    ]
    if new_length:
        headers.append((b"Content-Length", b"%d" % len(response.raw)))
    # Readers know only the syntax of HTTP/1, so HTTP/2 is written in it.
    version = "HTTP/1.0" if response.version == "HTTP/1.0" else "HTTP/1.1"
    status = "200 OK" if response.status == 304 else f"{response.status} {response.reason}"
    return _head(f"{version} {status}", headers)


def _head(first_line: str, headers: Iterable[tuple[bytes, bytes]]) -> bytes:
    lines = [first_line.encode("latin-1", "replace"), *map(b": ".join, headers), b"", b""]
    return b"\r\n".join(lines)
