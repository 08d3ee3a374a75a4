import gzip
import subprocess
import sys
import zlib
from base64 import b32encode
from hashlib import sha1
from types import SimpleNamespace

import pytest
from warcio import ArchiveIterator

import spiderkit
from spiderkit import export
from spiderkit.testing import Reply, Site, VirtualClock
from tests.export.pages import PNG, anchors, crawl, page
from tests.fetch.servers import Server, reply

HTML = "Content-Type: text/html"
TEXT = b"<p>tea and toast " * 20


def chunked(*chunks, headers=b""):
    body = b"".join(b"%x\r\n%s\r\n" % (len(chunk), chunk) for chunk in (*chunks, b""))
    return b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n" + headers + b"\r\n" + body


# What is sent, and the body that it stands for.
SERVED = {
    "/plain?q=1": (reply(TEXT, HTML, "Set-Cookie: session=hunter2"), TEXT),
    "/2+4": (chunked(b"ab", b"cdef"), b"abcdef"),
    "/3+3": (chunked(b"abc", b"def"), b"abcdef"),
    "/gzip": (reply(gzip.compress(TEXT), HTML, "Content-Encoding: gzip"), TEXT),
    "/both": (chunked(gzip.compress(TEXT), headers=b"Content-Encoding: gzip\r\n"), TEXT),
    "/deflate": (reply(zlib.compress(TEXT), HTML, "Content-Encoding: deflate"), TEXT),
    "/image": (reply(PNG, "Content-Type: image/png; name=r\xe9sum\xe9"), PNG),
    "/empty": (chunked(), b""),
    "/moved": (reply(b"see there", "Location: /gzip", status=301), b"see there"),
    "/missing": (reply(b"no such page", status=404), b"no such page"),
}


@pytest.fixture
def serve():
    servers = []

    def start(answer):
        servers.append(Server(answer))
        return servers[-1]

    yield start
    for server in servers:
        server.stop()


def read(path, kind="response"):
    """The records of one kind by path, with their digests checked."""
    found = {}
    with path.open("rb") as file:
        for record in ArchiveIterator(file, check_digests="raise", verify_http=True):
            body = record.content_stream().read()
            assert record.rec_headers.protocol == "WARC/1.1"
            assert record.rec_headers["WARC-Block-Digest"]
            if record.rec_type == kind:
                target = "/" + record.rec_headers["WARC-Target-URI"].split("/", 3)[3]
                found[target] = SimpleNamespace(
                    warc=record.rec_headers,
                    http=record.http_headers,
                    body=body,
                    size=record.payload_length,
                )
    return found


@pytest.mark.parametrize(("stored", "name"), [(False, "a.warc"), (True, "a.warc.gz")])
def test_every_body_reads_back_as_it_was_served(serve, tmp_path, stored, name):
    server = serve(lambda call: SERVED.get(call.target, SERVED["/missing"])[0])
    path, state = tmp_path / name, tmp_path / "crawl.db"
    pages = spiderkit.crawl(map(server.url, SERVED), delay=0, state=state, auth=("me", "hunter2"))
    if stored:
        pages.run()
        with spiderkit.open(state) as collection:
            summary = export.warc(collection, path)
    else:
        summary = export.warc(pages, path)

    assert (summary.written, summary.skipped) == (len(SERVED), {})
    subprocess.run([sys.executable, "-m", "warcio.cli", "check", path], check=True)
    responses, requests = read(path), read(path, "request")
    assert {p: r.body for p, r in responses.items()} == {p: b for p, (_, b) in SERVED.items()}
    for target, response in responses.items():
        assert response.http["Transfer-Encoding"] is None
        assert int(response.http["Content-Length"]) == response.size
        assert response.warc["WARC-IP-Address"] == "127.0.0.1"
        assert requests[target].warc["WARC-Concurrent-To"] == response.warc["WARC-Record-ID"]
        assert requests[target].http.statusline == f"{target} HTTP/1.1"
        assert "spiderkit" in requests[target].http["User-Agent"]
    digest = "sha1:" + b32encode(sha1(b"abcdef").digest()).decode()
    assert {responses[p].warc["WARC-Payload-Digest"] for p in ("/2+4", "/3+3")} == {digest}
    assert responses["/gzip"].http["Content-Encoding"] == "gzip"
    assert responses["/deflate"].http["Content-Encoding"] == (None if stored else "deflate")

    written = gzip.decompress(path.read_bytes()) if stored else path.read_bytes()
    assert b"name=r\xe9sum\xe9\r\n" in written
    assert b"hunter2" not in written
    assert b"authorization" not in written.lower()


def test_a_partial_body_is_marked(serve, tmp_path):
    def answer(call):
        if call.target == "/robots.txt":
            return reply(b"User-agent: *\nDisallow: /private")
        return call.hang_up(b"HTTP/1.1 200 OK\r\nContent-Length: 900\r\n\r\nhalf")

    seeds = map(serve(answer).url, ["/", "/private"])
    pages = spiderkit.crawl(seeds, delay=0, retry=spiderkit.Retry(attempts=1))
    summary = export.warc(pages, tmp_path / "a.warc")
    [record] = read(summary.path).values()
    assert (record.body, record.warc["WARC-Truncated"]) == (b"half", "disconnect")
    assert (record.http["Content-Length"], record.http["X-Crawler-Content-Length"]) == ("4", "900")
    assert summary.skipped == {"error": 1}


def test_a_post_is_archived_with_its_body_and_date(tmp_path):
    seed = spiderkit.Request("http://example.test/find", form={"q": "tea"})
    pages = spiderkit.crawl(seed, fetcher=Site(default="x"), delay=0, clock=VirtualClock(86_400))
    request = read(export.warc(pages, tmp_path / "a.warc").path, "request")["/find"]
    assert (request.http.protocol, request.body) == ("POST", b"q=tea")
    assert (request.http["Host"], request.http["Content-Length"]) == ("example.test", "5")
    assert request.warc["WARC-Date"] == "1970-01-02T00:00:00Z"


def test_pages_with_no_body_downloaded_are_left_out(tmp_path):
    routes = {"/": anchors("/big", "http://other.test/"), "/big": Reply(PNG, content_type="a/b")}
    scope = spiderkit.Scope(external="check")
    pages = crawl(routes, scope=scope, wants_body=lambda head: head.mime != "a/b")
    summary = export.warc(pages, tmp_path / "a.warc")
    assert (summary.written, summary.skipped) == (1, {"declined": 1, "external": 1})


@pytest.mark.parametrize("write", [export.warc, export.mirror])
def test_a_state_without_bodies_is_refused_in_plain_words(serve, tmp_path, write):
    server = serve(lambda call: SERVED.get(call.target, SERVED["/missing"])[0])
    state = spiderkit.SQLiteState(tmp_path / "crawl.db", bodies=False)
    seeds = [server.url(path) for path in SERVED if path != "/empty"]
    spiderkit.crawl(seeds, delay=0, state=state).run()
    with spiderkit.open(state) as stored:
        with pytest.raises(spiderkit.UsageError, match="bodies=False"):
            write(stored, tmp_path / "out")
        assert not (tmp_path / "out").is_file()
        mixed = write([*stored, page("http://example.test/")], tmp_path / "out")
    assert (mixed.written, sum(mixed.skipped.values())) == (1, len(seeds))


def test_the_missing_extra_is_named(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "warcio", None)
    with pytest.raises(spiderkit.MissingExtra, match="'warc' extra"):
        export.warc([], tmp_path / "a.warc")
