"""Crawl behind a login form. This site ends the session after every second page."""

import spiderkit
from spiderkit.fetchers import Login
from spiderkit.testing import Hit, Reply, Site


def crawl_as_member(url: str) -> None:
    login = Login(f"{url}login", {"User": "ann", "Password": "open sesame"})
    for page in spiderkit.crawl(url, fetcher=login, delay=0):
        print(page.status, page.text)
    print(login.logins, "logins")


FORM = '<form method="post">User <input name="u"> Password <input name="p" type="password"></form>'
LINKS = '<a href="/1">One</a> <a href="/2">Two</a> <a href="/logout">Log out</a>'
pages_left = 0


def answer(hit: Hit) -> Reply:
    global pages_left
    if hit.form == {"u": "ann", "p": "open sesame"}:
        pages_left = 2
        return Reply("Welcome", headers={"Set-Cookie": "session=1"})
    if hit.path == "/login":
        return Reply(FORM)
    if not pages_left or hit.headers.get("Cookie") != "session=1":
        return Reply(status=302, headers={"Location": "/login"})
    pages_left -= 1
    return Reply(LINKS if hit.path == "/" else f"Report {hit.path[1:]}")


with Site(dict.fromkeys(["/", "/1", "/2", "/login"], answer)).serve() as site:
    crawl_as_member(site.url("/"))
