import pytest

import spiderkit
from spiderkit import Polite, Request, Response, UsageError
from spiderkit.testing import Site, VirtualClock


def test_each_host_keeps_its_own_delay():
    clock = VirtualClock(0)
    site = Site(default="page", clock=clock)
    seeds = [f"http://{host}.test/{n}" for host in ("slow", "fast", "other") for n in range(2)]
    delay = {"slow.test": 600, "fast.test": 0}
    assert all(page.ok for page in spiderkit.crawl(seeds, delay=delay, fetcher=site, clock=clock))
    last = {hit.url.split("/")[2]: hit.at for hit in site.hits}
    assert last == pytest.approx({"slow.test": 1200, "fast.test": 0, "other.test": 2})


@pytest.mark.anyio
@pytest.mark.parametrize(
    ("host", "slots"),
    [
        ("a.test", 2),
        ("www.a.test:81", 2),
        ("api.a.test", 3),
        ("a.test:8080", 4),
        ("xn--bcher-kva.test", 5),
        ("[::1]:81", 6),
        ("aa.test", 7),
    ],
)
async def test_the_closest_name_gives_the_slots(host, slots):
    named = {"A.test": 2, "api.a.test": 3, "a.test:8080": 4, "bücher.test": 5, "[::1]": 6, "*": 7}
    response = Response(request=Request(f"http://{host}/"), status=200)
    assert (await Polite(per_host=named).record(response, 0)).slots == slots


@pytest.mark.parametrize("delay", [{"http://a.test/": 1}, {"*.a.test": 1}, {1: 1}, {"a.test": -1}])
def test_a_bad_mapping_is_refused(delay):
    with pytest.raises(UsageError, match="delay"):
        Polite(delay)
