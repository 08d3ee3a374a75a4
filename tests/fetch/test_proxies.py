import pytest

from spiderkit import HttpxFetcher, Request, UsageError
from tests.fetch.servers import TRUSTED, SocksServer, get, kind, reply, tunnel_to

pytestmark = pytest.mark.anyio

LOGIN = "ann:secret@127.0.0.1"
BASIC = "Basic YW5uOnNlY3JldA=="


async def test_http_hosts_share_a_connection_to_the_proxy(net):
    proxy = net.serve()
    async with HttpxFetcher(proxy=proxy.url(host=LOGIN)) as fetcher:
        for url in ["http://a.test/?q", "http://b.test:81/"]:
            response = await fetcher.fetch(Request(url), TRUSTED)
            assert (response.body, response.peer, proxy.calls[-1].target) == (b"ok", None, url)
            assert proxy.calls[-1].headers["proxy-authorization"] == BASIC
            assert "proxy-authorization" not in response.request.headers
    assert proxy.connections == 1


@pytest.mark.parametrize("certificate", [None, "127.0.0.1"], ids=["http proxy", "https proxy"])
async def test_https_is_tunnelled_and_verified(net, trusting, certificate):
    server = net.serve(reply(b"x" * 100_000), certificate="a.test")
    proxy = net.serve(tunnel_to(server), certificate=certificate)
    async with HttpxFetcher(proxy=proxy.url(host=LOGIN), verify=trusting) as fetcher:
        for _ in range(2):
            assert len((await fetcher.fetch(Request("https://a.test/p"), TRUSTED)).body) == 100_000
        assert kind(await fetcher.fetch(Request("https://b.test/"), TRUSTED)) == "tls"
    assert [call.target for call in proxy.calls] == ["a.test:443", "b.test:443"]
    assert proxy.calls[0].headers["proxy-authorization"] == BASIC
    assert server.calls[0].target == "/p"
    assert "proxy-authorization" not in server.calls[0].headers


@pytest.mark.parametrize("url", ["http://a.test/", "https://a.test/"])
async def test_a_proxy_that_fails_is_named_without_its_password(net, url):
    refusing = net.serve(reply(status=407)).url(host=LOGIN)
    for proxy in [refusing, f"http://{LOGIN}:1", "http://ann:secret@nowhere.test"]:
        response = await get(url, proxy=proxy)
        assert kind(response) == "proxy"
        assert "secret" not in repr(response)


async def test_socks(net, trusting):
    pytest.importorskip("socksio")
    proxy = net.serve(net.serve(certificate="a.test").port, server_class=SocksServer)
    response = await get(
        "https://a.test/", proxy=f"socks5://127.0.0.1:{proxy.port}", verify=trusting
    )
    assert response.body == b"ok"
    assert b"a.test" in proxy.calls[0]
    assert kind(await get("http://a.test/", proxy="socks5://127.0.0.1:1")) == "proxy"


@pytest.mark.parametrize(
    ("variable", "no_proxy", "host", "proxied"),
    [
        ("HTTP_PROXY", "", "a.test", True),
        ("http_proxy", "", "a.test", True),
        ("ALL_PROXY", "", "a.test", True),
        ("HTTPS_PROXY", "", "a.test", False),
        ("HTTP_PROXY", "", "localhost", False),
        ("HTTP_PROXY", "", "127.0.0.1", False),
        ("HTTP_PROXY", "*", "a.test", False),
        ("HTTP_PROXY", "b.test, A.test", "www.a.test", False),
        ("HTTP_PROXY", ".a.test", "a.test", False),
        ("HTTP_PROXY", "*.a.test", "www.a.test", False),
        ("HTTP_PROXY", "a.test", "aa.test", True),
        ("HTTP_PROXY", "a.test:{port}", "a.test", False),
        ("HTTP_PROXY", "a.test:1", "a.test", True),
        ("HTTP_PROXY", "10.0.0.0/8,fd00::1", "10.1.2.3", False),
        ("HTTP_PROXY", "10.0.0.0/8,[fd00::1]", "[fd00::1]", False),
        ("HTTP_PROXY", "10.0.0.0/8", "192.168.0.1", True),
    ],
)
async def test_the_environment(net, monkeypatch, variable, no_proxy, host, proxied):
    server, proxy = net.serve(reply(b"direct")), net.serve(reply(b"proxied"))
    net.names["*"] = ["127.0.0.1"]
    monkeypatch.setenv(variable, f"127.0.0.1:{proxy.port}")
    monkeypatch.setenv("NO_PROXY", no_proxy.format(port=server.port))
    assert (await get(server.url(host=host))).body == (b"proxied" if proxied else b"direct")
    assert (await get(server.url(host=host), trust_env=False)).body == b"direct"


def test_a_bad_variable_is_named(monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", "gopher://localhost")
    with pytest.raises(UsageError, match="HTTPS_PROXY"):
        HttpxFetcher()
