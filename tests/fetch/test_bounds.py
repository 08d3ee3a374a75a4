"""What the fetcher remembers stays bounded over 100,000 hosts. No socket or thread is used."""

import asyncio
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from spiderkit import HttpxFetcher, Request
from tests.fetch.servers import TRUSTED, reply

ANSWER = reply(b"", "Set-Cookie: s=7")


class FakeTransport:
    open = 0

    def __init__(self, protocol):
        FakeTransport.open += 1
        self.protocol = protocol
        protocol.connection_made(self)

    def write(self, data):
        self.protocol.get_buffer(-1)[: len(ANSWER)] = ANSWER
        self.protocol.buffer_updated(len(ANSWER))

    def get_write_buffer_size(self):
        return 0

    def abort(self):
        FakeTransport.open -= 1
        self.protocol = None


@pytest.fixture
def instant_network(net, monkeypatch):
    async def connect(loop, factory, host, port):
        protocol = factory()
        return FakeTransport(protocol), protocol

    def run_now(loop, executor, function, *args):
        assert isinstance(executor, ThreadPoolExecutor)
        done = loop.create_future()
        done.set_result(function(*args))
        return done

    monkeypatch.setattr(asyncio.BaseEventLoop, "create_connection", connect)
    monkeypatch.setattr(asyncio.BaseEventLoop, "run_in_executor", run_now)
    monkeypatch.setattr("socket.getaddrinfo", lambda *_, **__: [(2, 1, 6, "", ("10.0.0.1", 0))])


def test_memory_and_connections_level_off(instant_network):
    async def visit(fetcher, numbers):
        for number in numbers:
            response = await fetcher.fetch(Request(f"http://site{number}.test/"), TRUSTED)
            assert response.status == 200
            if number % 100 == 0:
                await asyncio.sleep(0)
        return sys.getallocatedblocks()

    async def main():
        async with HttpxFetcher() as fetcher:
            early = await visit(fetcher, range(25_000))
            late = await visit(fetcher, range(25_000, 100_000))
            assert 0 < FakeTransport.open <= 512
        assert FakeTransport.open == 0
        assert late - early < 10_000  # one object for each host would make 75,000

    asyncio.run(main())
