"""Following links from the loop, and handing a page back."""

import json
import logging

import pytest

import spiderkit
from spiderkit import Link, Request, Retry, Scope, UsageError
from spiderkit.testing import Reply, Site, VirtualClock
from tests.crawler.sites import links, redirect


def path(page):
    return "/" + page.url.split("/", 3)[3]


def test_only_what_the_loop_follows_is_fetched():
    home = "<base href=/shop/><a href=a>A</a><a href=b> B\n b</a><a href=never>"
    with Site({"/": home}, default=lambda hit: links("/more")).serve() as site:
        crawl, found = spiderkit.crawl(site.url(), follow=False, delay=0), {}
        for page in crawl:
            found[path(page)] = (page.depth, page.referrer, page.data, page.link.text)
            if page.depth == 0:
                crawl.follow(page, page.links[0], data=1)
                crawl.follow(page, page.css("a")[1], data=(2,))
                crawl.follow(page, ["c#top", None, "mailto:a@b.example", "http://["], data=3)
                crawl.follow(page, Request("d", form={"x": "y"}, data=4))
                crawl.follow(page, None)
                crawl.follow(page, "c")
    assert found == {
        "/": (0, None, None, ""),
        "/shop/a": (1, site.url(), 1, "A"),
        "/shop/b": (1, site.url(), [2], "B b"),
        "/shop/c": (1, site.url(), 3, ""),
        "/shop/d": (1, site.url(), 4, ""),
    }
    assert crawl.stats.skipped == {"invalid": 1, "scheme": 1, "seen": 1}


def test_following_obeys_the_scope_and_earns_no_credentials():
    with Site(default=lambda hit: "x").serve() as site, Site({"/": "x"}).serve() as other:
        scope = Scope(exclude="private", hosts=[other.url()])
        options = {"headers": {"X-Key": "k"}, "max_depth": 1, "delay": 0}
        crawl = spiderkit.crawl(site.url(), follow=False, scope=scope, **options)
        for page in crawl:
            if page.depth == 0:
                with_login = other.url().replace("//", "//user:pw@")
                crawl.follow(page, ["/private", "http://outside.invalid/", with_login])
            else:
                crawl.follow(page, site.url("/deep"))
    assert crawl.stats.skipped == {"exclude": 1, "host": 1, "depth": 1}
    assert [hit.path for hit in other.hits] == ["/robots.txt", "/"]
    assert not any({"x-key", "authorization"} & set(hit.headers) for hit in other.hits)


@pytest.mark.parametrize("target", [5, b"/a", {"url": "/a"}, [["/a"]]])
def test_a_wrong_target_is_named(target):
    with Site({"/": "x"}).serve() as site:
        crawl = spiderkit.crawl(site.url(), delay=0)
        for page in crawl:
            with pytest.raises(UsageError, match="a target must be"):
                crawl.follow(page, target)
    with pytest.raises(UsageError, match="has ended"):
        crawl.follow(page, Link(url="/a"))


@pytest.mark.parametrize("follow", [True, False])
def test_data_that_comes_too_late_gives_one_warning(follow, caplog):
    with Site({"/": links("/a", "/b"), "/a": "a", "/b": "b"}).serve() as site:
        crawl, data = spiderkit.crawl(site.url(), follow=follow, delay=0), []
        for page in crawl:
            crawl.follow(page, page.links, data="context")
            data.append(page.data)
    warnings = [each.message for each in caplog.records if each.levelno == logging.WARNING]
    assert data[1:] == [None if follow else "context"] * 2
    assert ["too late" in each for each in warnings] == ([True] if follow else [])


def scrape(site, state, seeds=None, **options):
    seeds = site.url() if seeds is None else seeds
    crawl = spiderkit.crawl(seeds, state=state, follow=False, refresh=True, delay=0, **options)
    found = []
    for page in crawl:
        for link in page.css("a"):
            crawl.follow(page, link, data=link.text)
        if page.ok and path(page).startswith("/item"):
            found.append((path(page), page.data))
    return sorted(found)


def shop(price):
    items = f"<a href=/item/1>{price}</a><a href=/moved>{price}</a><a href=/item/3>{price}</a>"
    pages = {f"/item/{n}": "<a href=/>home</a><a href=/item/1>again</a>" for n in (1, 2, 3)}
    return {"/": items, "/moved": redirect("/item/2"), **pages}


def test_a_refresh_delivers_the_newest_data_once_however_often_it_is_cut_short(tmp_path):
    with Site().serve() as site:
        for price, limit, seeds in [("10", None, None), ("99", 2, None), ("123", None, [])]:
            for name, reply in shop(price).items():
                site[name] = reply
            runs = range(1 if limit is None else 3)
            found = [scrape(site, tmp_path / "s.db", seeds, max_pages=limit) for _ in runs]
            assert sorted(each for run in found for each in run) == [
                (f"/item/{n}", price) for n in (1, 2, 3)
            ]


def test_a_refresh_replaces_the_data_of_a_url_that_had_failed(tmp_path):
    with Site({"/": "<a href=/item>10</a>", "/item": Reply(status=500)}).serve() as site:
        assert scrape(site, tmp_path / "s.db", retry=Retry(attempts=1)) == []
        site["/"], site["/item"] = "<a href=/item>99</a>", "item"
        assert scrape(site, tmp_path / "s.db") == [("/item", "99")]


@pytest.mark.parametrize("bodies", [True, False])
def test_an_unchanged_list_still_leads_to_its_items(bodies, tmp_path):
    def home(hit):
        if "if-none-match" in hit.headers:
            return Reply(status=304)
        return Reply("<base href=/item/><a href=1>10</a>", headers={"ETag": '"1"'})

    with Site({"/": home, "/item/1": "item"}).serve() as site:
        for _ in range(2):
            state = spiderkit.SQLiteState(tmp_path / "s.db", bodies=bodies)
            assert scrape(site, state) == [("/item/1", "10")]


def test_a_paged_api_with_a_bearer_token_resumes(tmp_path):
    def api(hit):
        if hit.headers.get("authorization") != "Bearer s3cret":
            return Reply(status=401)
        number = int(json.loads(hit.body)["token"].removeprefix("page-"))
        return json.dumps({"number": number, "next": number < 4 and f"page-{number + 1}"})

    def ask(token):
        body = json.dumps({"token": token}).encode()
        return Request(site.url(), body=body, headers={"Authorization": "Bearer s3cret"})

    numbers = []
    with Site({"/": api}).serve() as site:
        for _ in range(4):
            crawl = spiderkit.crawl(ask("page-1"), state=tmp_path / "s.db", max_pages=1, delay=0)
            for page in crawl:
                answer = json.loads(page.body)
                numbers.append(answer["number"])
                crawl.follow(page, ask(answer["next"]) if answer["next"] else None)
    assert numbers == [1, 2, 3, 4]
    assert not any(b"s3cret" in file.read_bytes() for file in tmp_path.iterdir())


@pytest.mark.parametrize("field", ["password", "odd"])
def test_a_followed_login_is_not_stored(field, tmp_path):
    with Site({"/": f"<input type=password name={field}>", "/in": "in"}).serve() as site:
        crawl = spiderkit.crawl(site.url(), state=tmp_path / "s.db", delay=0)
        for page in crawl:
            if page.depth == 0:
                crawl.follow(page, Request("/in", form={field: "s3cret"}, headers={"Origin": "x"}))
    assert site.hits[-1].form == {field: "s3cret"}
    assert not any(b"s3cret" in file.read_bytes() for file in tmp_path.iterdir())


def test_a_page_is_not_finished_if_its_links_could_not_be_queued(tmp_path):
    class Broken(spiderkit.prioritizers.BreadthFirst):
        def score(self, link):
            return 1 / (link.depth - 1)

    def run(**options):
        crawl = spiderkit.crawl(site.url(), state=tmp_path / "s.db", follow=False, **options)
        return [(path(page), crawl.follow(page, page.links))[0] for page in crawl]

    with Site({"/": links("/a"), "/a": "a"}).serve() as site:
        with pytest.raises(ZeroDivisionError):
            run(delay=0, prioritizer=Broken())
        assert run(delay=0) == ["/", "/a"]


def test_a_page_that_is_handed_back_is_tried_again_and_replaces_nothing(tmp_path):
    def run(*answers):
        replies = iter(answers)
        site["/"] = lambda hit: next(replies)
        crawl = spiderkit.crawl(site.url(), state=tmp_path / "s.db", refresh=True, clock=clock)
        for page in crawl:
            if page.text == "captcha":
                crawl.retry(page)
        with pytest.raises(UsageError, match="page in hand"):
            crawl.retry(page)
        with spiderkit.open(tmp_path / "s.db") as stored:
            return crawl.stats.complete, page.change, [each.text for each in stored]

    clock = VirtualClock()
    with Site().serve() as site:
        assert run(*["captcha"] * 3) == (False, "new", [])
        assert run("captcha", "good") == (True, "new", ["good"])
        assert run(*["captcha"] * 3) == (False, "modified", ["good"])
        assert run("captcha", "good") == (True, "same", ["good"])
    assert site.hits[-1].headers["cache-control"] == "no-cache"


def test_a_page_that_is_handed_back_before_a_break_replaces_nothing(tmp_path):
    options = {"state": tmp_path / "s.db", "delay": 0}
    with Site({"/": "good"}).serve() as site:
        spiderkit.crawl(site.url(), **options).run()
        site["/"] = "captcha"
        with spiderkit.crawl(site.url(), refresh=True, **options) as crawl:
            for page in crawl:
                crawl.retry(page)
                break
    assert crawl.stats.pending == 1
    with spiderkit.open(tmp_path / "s.db") as stored:
        assert [each.text for each in stored] == ["good"]
