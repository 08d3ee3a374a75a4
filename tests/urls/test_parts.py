import pytest

from spiderkit._urls import (
    host_of,
    hostname_of,
    origin_of,
    path_and_query,
    split_userinfo,
)


@pytest.mark.parametrize("scheme", ["http", "https"])
@pytest.mark.parametrize(
    ("userinfo", "credentials"),
    [("", None), ("u@", ("u", "")), (":p@", ("", "p")), ("%C3%A9%40:p%3A%2F@", ("é@", "p:/"))],
)
@pytest.mark.parametrize(
    ("host", "name"),
    [("h", "h"), ("h:81", "h"), ("[::1]", "[::1]"), ("[::1]:0", "[::1]")],
)
def test_parts(scheme, userinfo, credentials, host, name):
    for target in ("/", "/@a:1/b?c=http://d@e/"):
        url = f"{scheme}://{userinfo}{host}{target}"
        assert host_of(url) == host
        assert hostname_of(url) == name
        assert origin_of(url) == f"{scheme}://{host}"
        assert path_and_query(url) == target
        assert split_userinfo(url) == (f"{scheme}://{host}{target}", credentials)
