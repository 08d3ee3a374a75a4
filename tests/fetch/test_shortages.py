"""This machine's lack of files, ports or threads slows requests, and never fails them."""

import asyncio
import errno
import os
import socket
import ssl
import subprocess
import sys
import threading

import httpx
import pytest

from spiderkit import HttpxFetcher, Request
from spiderkit._fetch import resolver, sockets
from tests.fetch.servers import TRUSTED, get, kind, until

pytestmark = pytest.mark.anyio


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(sockets, "SHORTAGE_PAUSE", 0.001)


def fail_at_first(monkeypatch, owner, name, error, times=3):
    real, errors = getattr(owner, name), [error] * times

    def call(*args, **options):
        if errors:
            raise errors.pop()
        return real(*args, **options)

    monkeypatch.setattr(owner, name, call)


def os_error(code):
    return OSError(code, os.strerror(code))


@pytest.mark.parametrize("code", [errno.EMFILE, errno.ENFILE, errno.ENOBUFS, errno.EADDRNOTAVAIL])
@pytest.mark.parametrize("route", ["one address", "two addresses", "proxy"])
async def test_a_shortage_is_waited_out_with_one_warning(net, monkeypatch, caplog, code, route):
    server = net.serve()
    net.names["a.test"] = ["127.0.0.1", "127.0.0.2"][: 1 + (route == "two addresses")]
    fail_at_first(monkeypatch, asyncio.BaseEventLoop, "create_connection", os_error(code))
    fetcher = HttpxFetcher(proxy=server.url() if route == "proxy" else None)
    response = await fetcher.fetch(Request(server.url(host="a.test"), body=b"once"), TRUSTED)
    assert (response.status, len(server.calls), len(caplog.records)) == (200, 1, 1)


async def test_an_address_family_that_is_missing_is_no_shortage(net, monkeypatch):
    url, error = net.serve().url(), os_error(errno.EADDRNOTAVAIL)
    fail_at_first(monkeypatch, asyncio.BaseEventLoop, "create_connection", error)
    fail_at_first(monkeypatch, socket.socket, "connect", error, times=1)
    assert kind(await get(url)) == "connect"


async def test_a_transport_s_shortage_is_waited_out():
    shortages = [ExceptionGroup("attempts", [os_error(errno.EMFILE)])]

    def answer(request):
        if shortages:
            raise httpx.ConnectError("all attempts failed") from shortages.pop()
        return httpx.Response(200)

    assert (await get("http://a.test/", transport=httpx.MockTransport(answer))).status == 200


async def test_no_thread_for_dns_and_no_file_for_certificates(net, authority, monkeypatch):
    url = net.serve(certificate="localhost").url(host="localhost")
    fail_at_first(monkeypatch, resolver._thread, "start_new_thread", RuntimeError("no thread"))
    fail_at_first(monkeypatch, ssl, "create_default_context", os_error(errno.EMFILE))
    with authority.cert_pem.tempfile() as path:
        monkeypatch.setenv("SSL_CERT_FILE", path)
        assert (await get(url)).status == 200


async def test_the_wait_for_a_dns_thread_is_outside_the_deadline(net, monkeypatch):
    monkeypatch.setattr(resolver, "MAX_LOOKUPS", 1)
    server, answered = net.serve(), threading.Event()
    net.names["slow.test"] = lambda: answered.wait(30) and []
    async with HttpxFetcher(timeout=0.5) as fetcher:
        slow, good = (
            asyncio.create_task(fetcher.fetch(Request(server.url(host=host)), TRUSTED))
            for host in ("slow.test", "localhost")
        )
        assert kind(await slow) == "timeout"
        await asyncio.sleep(0.02)
        assert not good.done()
        answered.set()
        assert (await good).status == 200


async def test_requests_queue_for_sockets_and_may_be_cancelled_there(net, monkeypatch):
    monkeypatch.setattr(sockets, "free_files", lambda: 4)
    server = net.serve(lambda call: None)
    async with HttpxFetcher() as fetcher:
        request = Request(server.url())
        tasks = [asyncio.create_task(fetcher.fetch(request, TRUSTED)) for _ in range(9)]
        await until(lambda: len(server.calls) == 3)
        assert len(net.dialled) == 3
        for task in tasks[:6]:
            task.cancel()
        await until(lambda: len(server.calls) == 6)
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)


async def test_silent_hosts_leave_sockets_for_those_that_have_answered(net, monkeypatch):
    monkeypatch.setattr(sockets, "free_files", lambda: 16)
    good, silent = Request(net.serve().url()), Request(net.serve(lambda call: None).url())
    async with HttpxFetcher() as fetcher:
        await fetcher.fetch(good, TRUSTED)
        tasks = [asyncio.create_task(fetcher.fetch(silent, TRUSTED)) for _ in range(20)]
        await until(lambda: len(net.dialled) > 10)
        assert (await fetcher.fetch(good, TRUSTED)).status == 200
        assert all(task.cancel() for task in tasks)
        await asyncio.wait(tasks)


FULL_TABLE = """
import asyncio, os, resource, sys, spiderkit

async def main():
    crawl = spiderkit.crawl(
        [f"{sys.argv[1]}{n}" for n in range(200)], delay=0, per_host=200, concurrency=200,
        retry=spiderkit.Retry(attempts=1), fetcher=spiderkit.HttpxFetcher(trust_env=False),
    )
    held = [open(os.devnull) for _ in range(40)]
    print(sum([page.ok async for page in crawl]))

resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))
asyncio.run(main())
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on open files")
def test_a_crawl_loses_nothing_when_the_application_holds_most_files(net):
    command = [sys.executable, "-c", FULL_TABLE, net.serve().url("/")]
    result = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert result.stdout == "200\n", result.stderr
