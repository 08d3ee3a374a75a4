import os
import ssl

import pytest
import trustme

from tests.fetch.servers import FakeNetwork


@pytest.fixture(scope="session")
def authority():
    return trustme.CA()


@pytest.fixture(scope="session")
def trusting(authority):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    authority.configure_trust(context)
    return context


@pytest.fixture(autouse=True)
def net(monkeypatch, authority):
    """Every test here runs on the fake network, so none can reach anything but its own servers."""
    for name in list(os.environ):
        if name.lower().endswith("_proxy") or name.startswith("SSL_CERT_"):
            monkeypatch.delenv(name)
    network = FakeNetwork(monkeypatch, authority)
    yield network
    for server in network.servers:
        server.stop()
