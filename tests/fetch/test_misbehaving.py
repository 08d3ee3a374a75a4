"""Each thing that a server does wrong ends in a response, with a named reason if it failed."""

import gzip
import tracemalloc
import zlib
from collections import Counter

import pytest

import spiderkit
from spiderkit import FetchContext, HttpxFetcher
from tests.fetch.servers import NotTLS, get, kind, reply

pytestmark = pytest.mark.anyio

OK = b"HTTP/1.1 200 OK\r\n"
CHUNKED = OK + b"Transfer-Encoding: chunked\r\n\r\n"
GZIP = "Content-Encoding: gzip"
TEA = b"<p>tea</p>"
MIB = 2**20


def closing(data):
    return lambda call: call.hang_up(data)


def endless(start, again, pause=0):
    return lambda call: (call.send(start), call.repeat(again, pause))


def bomb(gigabytes):
    return gzip.compress(bytes(MIB)) * 1024 * gigabytes


SLOW = {
    "stalls": lambda call: None,
    "stalls in the body": OK + b"Content-Length: 9\r\n\r\nabc",
    "drips the head": endless(OK, b"x", 0.02),
    "drips the body": endless(OK + b"\r\n", b"x", 0.02),
    "drips 1xx": endless(b"", b"HTTP/1.1 102 Processing\r\n\r\n", 0.02),
}
BROKEN = {
    "resets": (lambda call: call.reset(), "network"),
    "resets in the body": (lambda call: (call.send(OK + b"\r\nabc"), call.reset()), "network"),
    "says nothing": (closing(b""), "network"),
    "closes in the head": (closing(OK + b"Content-"), "network"),
    "is short": (closing(OK + b"Content-Length: 900\r\n\r\n" + b"x" * 300), "incomplete"),
    "has no last chunk": (closing(CHUNKED + b"3\r\nabc\r\n"), "incomplete"),
    "never ends": (endless(OK + b"\r\n", b"x" * 65536), "too_large"),
    "never ends its chunks": (endless(CHUNKED, b"ffff\r\n" + b"x" * 65535 + b"\r\n"), "too_large"),
    "declares too much": (
        OK + b"Content-Type: video/mp4\r\nContent-Length: 9999999999\r\n\r\n",
        "too_large",
    ),
    "inflates to a gigabyte": (lambda call: reply(bomb(1), GZIP), "too_large"),
    "inflates twice": (lambda call: reply(gzip.compress(bomb(2)), GZIP, GZIP), "too_large"),
    "has endless 1xx": (endless(b"", b"HTTP/1.1 100 Continue\r\n\r\n" * 99), "protocol"),
    "has endless headers": (endless(OK, b"X: y\r\n" * 999), "protocol"),
    "has an endless header": (endless(OK, b"x" * 9999), "protocol"),
    "has endless blank lines": (endless(b"", b"\r\n" * 9999), "protocol"),
    "has endless trailers": (endless(CHUNKED + b"0\r\n", b"X: y\r\n" * 999), "protocol"),
    "has an endless chunk line": (endless(CHUNKED + b"1;", b"x" * 999), "protocol"),
    "is not HTTP": (b"SSH-2.0-server\r\n", "protocol"),
    "has no status": (b"HTTP/1.1 OK\r\n\r\n", "protocol"),
    "switches protocols": (b"HTTP/1.1 101 Switching\r\n\r\n", "protocol"),
    "has two lengths": (reply(b"abc", "Content-Length: 2"), "protocol"),
    "has a bad chunk size": (CHUNKED + b"-1\r\nabc\r\n", "protocol"),
    "overruns a chunk": (CHUNKED + b"2\r\nabc\r\n0\r\n\r\n", "protocol"),
    "has an odd transfer coding": (OK + b"Transfer-Encoding: gzip, chunked\r\n\r\n", "protocol"),
    "is not the gzip it claims": (reply(b"\xff" + TEA, GZIP), "decoding"),
    "cuts its gzip short": (reply(gzip.compress(TEA)[:-9], GZIP), "incomplete"),
    "is not the Brotli it claims": (reply(b"\xff" * 9, "Content-Encoding: br"), "decoding"),
    "stacks codings": (reply(TEA, *[GZIP] * 9), "decoding"),
}
SLOPPY = {
    "bare LF": b"HTTP/1.1 200 OK\nContent-Length: 10\n\n" + TEA,
    "no reason": b"HTTP/1.1 200\r\nContent-Length: 10\r\n\r\n" + TEA,
    "loose status line": b"\r\n http/1.1  200  OK\r\nContent-Length : 10 \r\n\r\n" + TEA,
    "1xx first": b"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 103 Hints\r\nA: b\r\n\r\n" + reply(TEA),
    "HTTP/1.0": closing(b"HTTP/1.0 200 OK\r\n\r\n" + TEA),
    "an unknown transfer coding": reply(TEA, "Transfer-Encoding: binary"),
    "a length twice": reply(TEA, "Content-Length: 10"),
    "a length that is no number": closing(OK + b"Content-Length: ten\r\n\r\n" + TEA),
    "more than its length": reply(TEA) + b"more",
    "a 100 kB header": reply(TEA, "X: " + "y" * 100_000),
    "length and chunks": CHUNKED[:-2] + b"Content-Length: 3\r\n\r\na\r\n" + TEA + b"\r\n0\r\n\r\n",
    "loose chunks": CHUNKED + b"3 \n<p>\n07;x=y\r\ntea</p>\r\n0\r\nTrailer: z\r\n\r\n",
    "no end to its trailers": closing(CHUNKED + b"A\r\n" + TEA + b"\r\n0\r\n"),
    "x-gzip": reply(gzip.compress(TEA), "Content-Encoding: X-GZIP"),
    "two gzip members": reply(gzip.compress(TEA[:4]) + gzip.compress(TEA[4:]), GZIP),
    "padded gzip": reply(gzip.compress(TEA) + b"\n\0", GZIP),
    "gzip twice": reply(gzip.compress(gzip.compress(TEA)), "Content-Encoding: gzip, gzip"),
    "zlib deflate": reply(zlib.compress(TEA), "Content-Encoding: deflate"),
    "raw deflate": reply(zlib.compress(TEA, wbits=-15), "Content-Encoding: deflate"),
    "a charset for a coding": reply(TEA, "Content-Encoding: utf-8"),
}


@pytest.mark.parametrize("name", SLOW)
async def test_one_deadline_covers_a_server_that(net, name):
    assert kind(await get(net.serve(SLOW[name]).url(), timeout=0.1)) == "timeout"


@pytest.mark.parametrize("name", BROKEN)
async def test_the_failure_is_named_when_a_server(net, name):
    answer, expected = BROKEN[name]
    response = await get(net.serve(answer).url(), max_body=2 * MIB)
    assert kind(response) == expected
    assert max(len(response.body), len(response.raw)) <= 2 * MIB


@pytest.mark.parametrize("name", SLOPPY)
async def test_what_a_browser_reads_is_read(net, name):
    response = await get(net.serve(SLOPPY[name]).url())
    assert (response.status, response.body, response.error) == (200, TEA, None)


async def test_odd_header_lines(net):
    lines = ["A: one\r\n\ttwo", "no colon", "bad name: x", ": x", "B:", "C: x\0y\rz"]
    response = await get(net.serve(reply(TEA, *lines)).url())
    assert dict(response.headers) == {"content-length": "10", "a": "one two", "b": "", "c": "x y z"}
    assert response.warnings == ("skipped 3 malformed header line(s)",)


async def test_header_bytes_outside_ascii_are_kept(net):
    server = net.serve(reply(b"", "Content-Type: application/pdf; name=r\xe9sum\xe9.pdf"))
    response = await get(server.url())
    assert response.mime == "application/pdf"
    assert (b"Content-Type", b"application/pdf; name=r\xe9sum\xe9.pdf") in response.headers.raw


async def test_the_bytes_before_a_failure_are_offered(net):
    response = await get(net.serve(BROKEN["is short"][0]).url())
    assert (response.status, response.body) == (200, b"x" * 300)


async def test_the_raw_body_stays_compressed(net):
    packed = gzip.compress(TEA)
    assert (await get(net.serve(reply(packed, GZIP)).url())).raw == packed


@pytest.mark.parametrize("headers", [(), (GZIP,)])
@pytest.mark.parametrize(("size", "expected"), [(999, None), (1000, None), (1001, "too_large")])
async def test_max_body_is_exact(net, headers, size, expected):
    body = b"x" * size
    server = net.serve(reply(gzip.compress(body) if headers else body, *headers))
    response = await get(server.url(), max_body=1000)
    assert (kind(response), response.body) == (expected, body[:1000])


@pytest.mark.parametrize(
    ("mime", "kept"), [("text/plain", b"abc"), ("text/html", b"abc"), ("image/png", b"")]
)
async def test_the_start_of_an_overlong_text_is_kept(net, mime, kept):
    response = await get(net.serve(reply(b"abcdef", f"Content-Type: {mime}")).url(), max_body=3)
    assert (kind(response), response.body) == ("too_large", kept)


@pytest.mark.parametrize(
    ("mime", "limit"),
    [("text/html", 16), ("application/xhtml+xml", 16), ("text/xml", 50), ("application/gzip", 50)],
)
async def test_default_limits_leave_room_for_sitemaps(net, mime, limit):
    response = await get(net.serve(reply(bomb(1), GZIP, f"Content-Type: {mime}")).url())
    assert (kind(response), len(response.body)) == ("too_large", limit * MIB)


@pytest.mark.parametrize("name", ["never ends", "inflates to a gigabyte"])
async def test_memory_stays_near_the_limit(net, name):
    server = net.serve(BROKEN[name][0])
    tracemalloc.start()
    try:
        response = await get(server.url())
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert len(response.body) == 16 * MIB
    assert peak < 48 * MIB


async def test_a_declined_body_is_not_waited_for(net):
    server = net.serve(OK + b"Content-Type: video/mp4\r\nContent-Length: 9999999999\r\n\r\n")
    seen = []
    response = await get(server.url(), FetchContext(allow_private=True, wants_body=seen.append))
    assert (response.declined, response.body, response.error) == (True, b"", None)
    assert [(each.mime, each.content_length) for each in seen] == [("video/mp4", 9999999999)]


@pytest.mark.parametrize("error", [KeyError, TimeoutError, OSError])
async def test_an_exception_in_wants_body_reaches_the_caller(net, error):
    def wants_body(response):
        raise error

    with pytest.raises(error):
        await get(net.serve().url(), FetchContext(allow_private=True, wants_body=wants_body))


def crawl_beside_a_good_host(net, urls, **options):
    """The error kind of each URL. The good host's chain of pages must be crawled whole."""
    good = net.serve(
        lambda call: reply(b'<a href="/%d">' % min(len(good.calls), 5), "Content-Type: text/html")
    )
    pages = list(
        spiderkit.crawl(
            [*urls, good.url()],
            fetcher=HttpxFetcher(**options),
            delay=0,
            retry=spiderkit.Retry(attempts=1),
        )
    )
    assert Counter(page.url for page in pages).most_common(1)[0][1] == 1
    assert any(page.ok for page in pages if page.url == good.url("/5"))
    return {page.url: kind(page) for page in pages if page.url in urls}


def but_for_robots(answer):
    def choose(call):
        if call.target == "/robots.txt":
            return reply(status=404)
        return answer(call) if callable(answer) else answer

    return choose


@pytest.mark.parametrize(
    ("faults", "timeout"),
    [(BROKEN.values(), 90), ([(answer, "timeout") for answer in SLOW.values()], 3)],
    ids=["broken", "slow"],
)
def test_in_a_crawl_each_fault_is_a_page_and_other_hosts_go_on(net, faults, timeout):
    expected = {net.serve(but_for_robots(answer)).url(): name for answer, name in faults}
    assert crawl_beside_a_good_host(net, expected, timeout=timeout, max_body=2 * MIB) == expected


def test_in_a_crawl_a_host_that_cannot_be_reached_is_a_page(net):
    not_tls = net.serve(reply(), server_class=NotTLS)
    expected = {
        net.serve(certificate="127.0.0.1").url(): "tls",
        not_tls.url().replace("http:", "https:"): "tls",
        "http://nowhere.test/": "dns",
        "http://127.0.0.1:1/": "connect",
    }
    assert crawl_beside_a_good_host(net, expected) == expected
