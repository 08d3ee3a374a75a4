import httpx

import spiderkit
from spiderkit.testing import Reply, Site, VirtualClock


def test_routes_are_matched_from_the_most_exact():
    site = Site({"/a": "path", "/a?x=1": "query", "http://other.test/a": "url"}, default="default")
    seeds = [site.url("/a?y=2"), site.url("/a?x=1"), "http://other.test/a", site.url("/b")]
    pages = spiderkit.crawl(seeds, fetcher=site, clock=VirtualClock())
    assert {page.url: page.text for page in pages} == dict(
        zip(seeds, ["path", "query", "url", "default"], strict=True)
    )


def test_a_served_site_speaks_http_and_logs_it():
    cookies = [("Set-Cookie", "a=1"), ("Set-Cookie", "b=2")]
    site = Site({"/": lambda hit: Reply(hit.form["q"], status=201, headers=cookies)})
    with site.serve(), httpx.Client(trust_env=False) as client:
        response = client.post(site.url("/?n=1"), data={"q": "é"})
    assert (response.status_code, response.text, len(response.cookies)) == (201, "é", 2)
    assert [(hit.method, hit.query) for hit in site.hits] == [("POST", {"n": "1"})]


def test_a_folder_serves_its_files_and_no_others(tmp_path):
    (tmp_path / "www/docs").mkdir(parents=True)
    (tmp_path / "www/docs/index.html").write_text('<a href="..%2F..%2Fsecret.html"></a>')
    (tmp_path / "secret.html").write_text("secret")
    site = Site.from_folder(tmp_path / "www")
    pages = spiderkit.crawl(site.url("/docs"), fetcher=site, delay=0)
    assert [page.status for page in pages] == [301, 200, 404]


def test_weeks_pass_in_no_time():
    clock = VirtualClock(0)
    site = Site(default=lambda hit: f'<a href="/{len(site.hits)}">', clock=clock)
    spiderkit.crawl(site.url(), fetcher=site, clock=clock, delay=3_600, max_pages=365).run()
    assert clock.now() == site.hits[-1].at == (len(site.hits) - 1) * 3_600
