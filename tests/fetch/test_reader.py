"""The response reader, with h11 as its oracle."""

from itertools import pairwise

import h11
from hypothesis import given, settings
from hypothesis import strategies as st

from spiderkit._fetch.download import Download
from spiderkit._fetch.failure import FetchError
from spiderkit._fetch.reader import ResponseReader

FIELDS = st.lists(
    st.sampled_from(
        [
            b"A: b",
            b"a:c, d",
            b"Empty:",
            b"Padded: \t x  y \t",
            b"Folded: one\r\n  two",
            b"Latin: \xe9",
            b"Connection: close",
            b"Connection: Keep-Alive",
        ]
    ),
    max_size=4,
)
CUTS = st.lists(st.integers(0, 200), max_size=8) | st.just(range(400))


@st.composite
def responses(draw):
    pieces = draw(st.lists(st.binary(min_size=1, max_size=20) | st.just(b"\r\n0\r\n"), max_size=4))
    fields, body = draw(FIELDS), b"".join(pieces)
    framing = draw(st.sampled_from(["length", "chunks", "close"]))
    if framing == "length":
        fields.append(b"Content-Length: %d" % len(body))
    elif framing == "chunks":
        fields.append(b"Transfer-Encoding: chunked")
        size = draw(st.sampled_from([b"%x", b"%04X", b"%x;a=b"]))
        body = b"".join(size % len(piece) + b"\r\n" + piece + b"\r\n" for piece in pieces)
        body += draw(st.sampled_from([b"0\r\n\r\n", b"0\r\nTrailer: x\r\n\r\n"]))
    interim = draw(st.sampled_from([b"", b"HTTP/1.1 103 Hints\r\nLink: x\r\n\r\n"]))
    start = draw(st.sampled_from([b"1.1 200 OK", b"1.1 204 ", b"1.1 304 Same", b"1.1 999 A b"]))
    end = draw(st.sampled_from([b"\r\n", b"\n"]))
    return interim + end.join([b"HTTP/" + start, *fields, b"", body])


def read(data, method="GET", cuts=()):
    """The status, headers and body, or the kind of failure; and whether to keep the connection."""
    download = Download(1000)
    reader = ResponseReader(method, download)
    edges = sorted({0, *cuts, len(data)})
    try:
        if not any(reader.feed(data[a:b]) for a, b in pairwise(edges)):
            reader.feed_eof()
    except FetchError as error:
        return error.failure.kind, False
    return (download.head.status, list(download.head.headers.raw), download.raw), reader.reusable


def read_with_h11(data, method):
    connection = h11.Connection(h11.CLIENT)
    connection.send(h11.Request(method=method, target="/", headers={"Host": "x"}.items()))
    connection.send(h11.EndOfMessage())
    connection.receive_data(data)
    body, closed = b"", False
    while not isinstance(event := connection.next_event(), h11.EndOfMessage):
        if event is h11.NEED_DATA:
            connection.receive_data(b"")
            closed = True
        elif isinstance(event, h11.Response):
            head = event
        elif isinstance(event, h11.Data):
            body += event.data
    reusable = connection.their_state is h11.DONE and not closed and not connection.trailing_data[0]
    return (head.status_code, head.headers.raw_items(), body), reusable


@settings(max_examples=200)
@given(responses(), st.sampled_from(["GET", "HEAD"]), CUTS)
def test_it_reads_what_h11_reads_however_the_bytes_arrive(data, method, cuts):
    expected = read_with_h11(data, method)
    assert read(data, method) == expected
    assert read(data, method, cuts)[0] == expected[0]


@settings(max_examples=200)
@given(responses(), st.integers(0, 150), st.integers(0, 150), st.binary(max_size=4), CUTS)
def test_damage_gives_one_outcome_however_the_bytes_arrive(data, at, removed, added, cuts):
    damaged = data[:at] + added + data[at + removed :]
    assert read(damaged, cuts=cuts)[0] == read(damaged)[0]
