"""Who is sent credentials, and who may have a private address."""

import pytest

import spiderkit
from spiderkit import MemoryFrontier, MemoryStore, Request, Scope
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
