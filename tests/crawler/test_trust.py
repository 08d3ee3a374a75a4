"""Who is sent credentials, and who may have a private address."""

import json

import pytest

import spiderkit
from spiderkit import Document, Link, MemoryFrontier, MemoryStore, Request, Scope
from spiderkit.forms import find_forms
from spiderkit.testing import Site
from tests.crawler.sites import links, redirect, start


@pytest.fixture
def two_sites():
    with Site().serve() as home, Site({"/": "other"}).serve() as other:
        yield home, other


def test_a_private_address_needs_a_host_that_the_caller_named(two_sites):
    home, other = two_sites
    home["/"] = links(other.url())

    def outcome(**options):
        page = list(spiderkit.crawl(home.url(), delay=0, **options))[-1]
        return page.error.kind if page.error else page.status

    assert outcome(scope=Scope(any_host=True)) == "private_address"
    assert other.hits == []
    assert outcome(scope=Scope(hosts=[other.url()])) == 200
    assert outcome(scope=Scope(any_host=True), allow_private=True) == 200


def test_a_seeds_redirect_grants_no_private_address(two_sites):
    home, other = two_sites
    home["/"] = redirect(other.url())
    assert spiderkit.crawl(home.url(), delay=0).run().errors == {"private_address": 1}
    assert other.hits == []


def test_allow_private_false_refuses_seeds_too(two_sites):
    home, _ = two_sites
    (page,) = spiderkit.crawl(home.url(), allow_private=False)
    assert (page.error.kind, home.hits) == ("private_address", [])


def test_credentials_go_to_the_seeds_origin_alone(two_sites):
    home, other = two_sites
    home["/"] = redirect(other.url())
    secrets = {"auth": ("me", "s3cret"), "headers": {"X-Key": "s3cret"}, "cookies": {"s": "s3cret"}}
    seed = Request(home.url(), headers={"X-Once": "s3cret"})
    pages = list(spiderkit.crawl(seed, delay=0, allow_private=True, **secrets))
    names = {"authorization", "x-key", "cookie", "x-once"}
    assert names <= set(home.hits[-1].headers)
    assert other.hits
    assert not any(names & set(hit.headers) for hit in other.hits)
    assert not any(names & set(page.response.request.headers) for page in pages)


def test_new_credentials_are_not_sent_to_an_earlier_runs_seeds(two_sites):
    home, other = two_sites
    frontier = MemoryFrontier()
    spiderkit.crawl(other.url(), frontier=frontier, max_pages=0).run()
    spiderkit.crawl(home.url(), frontier=frontier, delay=0, auth=("me", "pw")).run()
    assert "authorization" in home.hits[-1].headers
    assert "authorization" not in other.hits[-1].headers


def test_a_password_in_a_seed_becomes_basic_auth_for_its_origin():
    site = Site({"/": links("/a", "http://www.example.test/b")})
    pages = list(start(site, "http://me:p%40ss@example.test/"))
    sent = {hit.url: hit.headers.get("authorization") for hit in site.hits}
    assert sent[site.url("/")] == sent[site.url("/a")] == "Basic bWU6cEBzcw=="
    assert sent["http://www.example.test/b"] is None
    assert pages[0].url == site.url()
    assert not any("authorization" in page.response.request.headers for page in pages)


def test_a_user_agent_header_is_the_name_for_robots_txt_too():
    with Site({"/robots.txt": "User-agent: mybot\nDisallow: /"}).serve() as site:
        (page,) = spiderkit.crawl(site.url(), headers={"user-agent": "mybot/1.0"})
    assert (page.error.kind, site.hits[0].headers["user-agent"]) == ("robots", "mybot/1.0")


def test_no_secret_reaches_the_state_file(tmp_path):
    site = Site({"/login": redirect("/home", **{"Set-Cookie": "id=s3cret"}), "/home": "Hello"})
    with site.serve():
        seed = Request(site.url("/login"), form={"password": "s3cret"}, headers={"X-A": "s3cret"})
        options = {"state": tmp_path / "c.db", "headers": {"X-B": "s3cret"}, "delay": 0}
        spiderkit.crawl(seed, **options).run()
    assert site.hits[1].form == {"password": "s3cret"}
    assert all(b"s3cret" not in file.read_bytes() for file in tmp_path.iterdir())
    with spiderkit.open(tmp_path / "c.db") as pages:
        for page in pages:
            request = page.response.request
            assert "s3cret" not in f"{page.headers.raw} {request.headers.raw} {request.body}"


def test_a_resumed_login_needs_its_seed_again():
    site, frontier = Site({"/": "Welcome"}), MemoryFrontier()
    login = Request(site.url(), form={"user": "me", "pass": "pw"})
    start(site, login, frontier=frontier, max_pages=0).run()
    assert start(site, (), frontier=frontier).run().errors == {"credentials": 1}
    assert start(site, login, frontier=frontier).run().ok == 1
    assert site.hits[-1].form == {"user": "me", "pass": "pw"}


def test_a_resumed_search_form_needs_nothing():
    site, frontier, store = Site({"/": "Results"}), MemoryFrontier(), MemoryStore()
    seeds = [Request(site.url(), form={"page": n}, data=n) for n in (1, 2, 2)]
    start(site, seeds, frontier=frontier, max_pages=0).run()
    assert [page.data for page in start(site, (), frontier=frontier, store=store)] == [1, 2]
    assert [hit.body for hit in site.hits[1:]] == [b"page=1", b"page=2"]


def test_a_password_is_not_posted_on_to_another_origin():
    site = Site({"/": redirect("http://other.test/", 307)})
    (page,) = start(site, Request(site.url(), form={"password": "pw"}))
    assert page.error.kind == "credentials"


@pytest.mark.parametrize(
    "encode",
    [
        lambda page, key: f"api_key={key}&page={page}",
        lambda page, key: json.dumps({"api_key": key, "page": page}),
        lambda page, key: (
            f'--b\r\nContent-Disposition: form-data; name="api_key"\r\n\r\n{key}\r\n'
            f'--b\r\nContent-Disposition: form-data; name="page"\r\n\r\n{page}\r\n--b--'
        ),
    ],
    ids=["form", "json", "multipart"],
)
def test_bodies_with_a_secret_are_told_apart_by_the_rest_alone(encode):
    def run(key):
        site = Site({"/": "Results"})
        bodies = [encode(page, key).encode() for page in (1, 2)]
        pages = list(start(site, [Request(site.url(), body=body) for body in bodies]))
        assert [hit.body for hit in site.hits[1:]] == bodies
        return [(page.key, page.link, page.response.request.body) for page in pages]

    assert run("s3cret") == run("another")


def test_of_seeds_that_share_a_key_the_first_counts_whole():
    site = Site({"/": ""})
    seeds = [Request(site.url(), headers={"X-User": name}, data=name) for name in "ab"]
    (page,) = start(site, seeds)
    assert (page.data, site.hits[-1].headers["x-user"]) == ("a", "a")


def test_a_shared_key_takes_no_headers_to_another_origin():
    site = Site({"/": ""})
    seeds = ["http://other.test/", Request(site.url(), headers={"X-Key": "s3cret"})]
    start(site, seeds, url_key=lambda url: url.split("/", 3)[3]).run()
    assert not any("x-key" in hit.headers for hit in site.hits)


def test_a_resumed_hop_gets_the_credentials_of_its_seed():
    site, frontier = Site({"/": redirect("/next", 307), "/next": "Welcome"}), MemoryFrontier()
    login = Request(site.url(), form={"password": "pw"}, headers={"X-Key": "k"})
    start(site, login, frontier=frontier, max_pages=1).run()
    assert start(site, login, frontier=frontier).run().ok == 1
    assert (site.hits[-1].form, site.hits[-1].headers["x-key"]) == ({"password": "pw"}, "k")


def test_a_password_in_a_seed_follows_it_to_https():
    site = Site({"http://example.test/": redirect("https://example.test/")})
    start(site, "http://me:pw@example.test/").run()
    assert site.hits[-1].url == "https://example.test/"
    assert "authorization" in site.hits[-1].headers


def test_a_request_does_not_show_the_password_in_its_url():
    assert "s3cret" not in repr(Request("http://me:s3cret@example.test/"))


def test_a_seed_added_on_the_way_gets_none_of_the_crawls_credentials(two_sites):
    home, other = two_sites
    other["/"] = links("/later")
    options = {"frontier": MemoryFrontier(), "delay": 0, "auth": ("me", "pw")}
    crawl = spiderkit.crawl(home.url(), max_pages=3, **options)
    for page in crawl:
        if page.url == home.url():
            crawl.add([other.url(), home.url("/added")])
    spiderkit.crawl(**options).run()
    assert "/later" in other.paths
    assert not any("authorization" in hit.headers for hit in other.hits)
    assert all("authorization" in hit.headers for hit in home.hits)


class GivesLink:
    def __init__(self, link):
        self.link = link

    async def parse(self, response, link):
        return Document(links=[self.link])


def test_the_headers_of_a_parsers_request_stay_with_its_origin():
    site = Site({"/": "home", "/api": redirect("http://other.test/", 307)})
    request = Request(site.url("/api"), form={"q": 1}, headers={"X-Key": "s3cret"})
    parser = GivesLink(Link(url=request.url, request=request))
    start(site, parser=parser, scope=Scope(any_host=True)).run()
    assert [hit.url for hit in site.hits if "x-key" in hit.headers] == [site.url("/api")]


def test_a_parsers_link_with_no_depth_is_no_seed():
    site = Site({"/": "home"})
    crawl = start(site, parser=GivesLink(Link(url="http://other.test/", source=site.url())))
    assert crawl.run().skipped == {"host": 1}


def test_a_password_is_not_stored_whatever_its_field_is_named(tmp_path):
    site = Site({"/": "<form method=post><input type=password name=p></form>"})
    (page,) = start(site)
    start(site, find_forms(page)[0].request({"p": "s3cret"}), state=tmp_path / "c.db").run()
    assert site.hits[-1].form == {"p": "s3cret"}
    with spiderkit.open(tmp_path / "c.db") as pages:
        assert not any(b"s3cret" in page.response.request.body for page in pages)
    assert all(b"s3cret" not in file.read_bytes() for file in tmp_path.iterdir())
