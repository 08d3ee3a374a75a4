"""The address guard. Names resolve, and addresses connect, only on the fake network."""

import httpx
import pytest

from spiderkit import HttpxFetcher, Request
from spiderkit._fetch import resolver
from tests.fetch.servers import GUARDED, PUBLIC, TRUSTED, get, kind, reply

pytestmark = pytest.mark.anyio

PRIVATE_ADDRESSES = """
    127.0.0.1 127.9.9.9 0.0.0.0 0.1.2.3 10.0.0.1 172.16.0.1 192.168.1.1 169.254.169.254 100.64.0.1
    100.100.100.200 168.63.129.16 192.0.0.192 198.18.0.1 224.0.0.1 240.0.0.1 255.255.255.255
    :: ::1 fe80::1 fec0::1 fd00:ec2::254 ff0e::1 ::ffff:127.0.0.1 ::ffff:100.64.0.1 ::127.0.0.1
    ::ffff:0:a00:1 64:ff9b::a00:1 64:ff9b:1::1 2002:7f00:1:: 2001:0:5db8:d822::1 2001:db8::1
""".split()  # noqa: SIM905
PUBLIC_ADDRESSES = [PUBLIC, "2606:2800::1", f"::ffff:{PUBLIC}", f"64:ff9b::{PUBLIC}", "2002:5db8::"]


@pytest.mark.parametrize("address", PRIVATE_ADDRESSES)
async def test_a_private_address_is_never_dialled(net, address):
    net.names["inside.test"] = [address]
    for host in ["inside.test", f"[{address}]" if ":" in address else address]:
        assert kind(await get(f"http://{host}/", GUARDED)) == "private_address"
    assert net.dialled == []


@pytest.mark.parametrize("host", ["2130706433", "0x7f.1", "0177.0.0.1", "127.1", "LOCALHOST", "0"])
async def test_other_spellings_of_loopback(net, host):
    assert kind(await get(f"http://{host}/", GUARDED)) == "private_address"
    assert net.dialled == []


@pytest.mark.parametrize("address", PUBLIC_ADDRESSES)
async def test_only_the_public_address_of_a_name_is_dialled(net, address):
    net.names["mixed.test"] = ["10.0.0.1", address]
    assert (await get(net.serve().url(host="mixed.test"), GUARDED)).status == 200
    assert net.dialled == [address]


async def test_a_name_that_turns_private_is_refused(net, monkeypatch):
    monkeypatch.setattr(resolver, "LIFETIME", 0)
    answers = [["127.0.0.1"], [PUBLIC]]
    net.names["turncoat.test"] = answers.pop
    request = Request(net.serve(reply(b"", "Connection: close")).url(host="turncoat.test"))
    async with HttpxFetcher() as fetcher:
        assert (await fetcher.fetch(request, GUARDED)).status == 200
        assert kind(await fetcher.fetch(request, GUARDED)) == "private_address"
    assert net.dialled == [PUBLIC]


async def test_a_kept_connection_grants_nothing(net):
    server = net.serve()
    async with HttpxFetcher() as fetcher:
        assert (await fetcher.fetch(Request(server.url()), TRUSTED)).status == 200
        assert kind(await fetcher.fetch(Request(server.url()), GUARDED)) == "private_address"
    assert len(server.calls) == 1


@pytest.mark.parametrize("host", ["10.0.0.1", "[::1]", "localhost", "a.localhost.", "inside.test"])
@pytest.mark.parametrize("through", ["proxy", "transport"])
async def test_it_also_guards_what_others_connect(net, host, through):
    net.names["inside.test"] = [PUBLIC, "10.0.0.1"]
    way = net.serve().url() if through == "proxy" else httpx.AsyncHTTPTransport(verify=False)
    assert kind(await get(f"http://{host}/", GUARDED, **{through: way})) == "private_address"
    assert net.dialled == []


async def test_a_private_proxy_may_serve_a_name_that_only_it_knows(net):
    assert (await get("http://unknown.test/", GUARDED, proxy=net.serve().url())).status == 200
