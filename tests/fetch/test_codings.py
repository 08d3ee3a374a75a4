"""Brotli and zstd have the limits of gzip."""

import gzip
import random
import sys

import brotli
import pytest

import spiderkit
from spiderkit import Retry
from spiderkit.fetchers import Files
from tests.fetch.servers import reply

zstd = pytest.importorskip("compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd")

TEA = random.Random(1).randbytes(40_000) + b"tea " * 200_000
COMPRESS = {
    "br": lambda data: brotli.compress(data, quality=1),
    "zstd": lambda data: zstd.compress(data[:9]) + zstd.compress(data[9:]),
    "gzip": gzip.compress,
    "zstd, br": lambda data: brotli.compress(zstd.compress(data), quality=1),
}


def visit(net, body, coding, fetcher=None):
    url = net.serve(reply(body, f"Content-Encoding: {coding}", "Content-Type: image/png")).url()
    once = {"politeness": spiderkit.Polite(delay=0, robots=False), "retry": Retry(attempts=1)}
    [page] = spiderkit.crawl(url, fetcher=fetcher, **once)
    return page


@pytest.mark.parametrize("coding", COMPRESS)
def test_a_coding_is_undone_within_the_limit(net, coding, tmp_path):
    packed = COMPRESS[coding](TEA)
    page = visit(net, packed, coding, spiderkit.HttpxFetcher(max_body=len(TEA)))
    assert (page.body, page.error, page.warnings) == (TEA, None, ())
    page = visit(net, packed, coding, spiderkit.HttpxFetcher(max_body=100_000))
    assert (page.body, page.error.kind) == (TEA[:100_000], "too_large")
    assert visit(net, packed[:-20], coding).error.kind == "incomplete"
    assert visit(net, b"\xff" * 20, coding).error.kind == "decoding"
    assert visit(net, packed, coding, Files(tmp_path)).file.path.read_bytes() == TEA


def test_without_the_extra_the_failure_names_it(net, monkeypatch):
    monkeypatch.setitem(sys.modules, "brotli", None)
    error = visit(net, COMPRESS["br"](TEA), "br").error
    assert error.kind == "decoding"
    assert "'compression' extra" in error.message


def test_a_wrong_checksum_is_warned_of(net):
    page = visit(net, gzip.compress(TEA)[:-8] + bytes(8), "gzip")
    assert (page.body, page.error) == (TEA, None)
    assert "checksum" in page.warnings[0]
