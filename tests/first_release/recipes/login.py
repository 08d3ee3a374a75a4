"""Crawl a password-protected site: by Basic authentication, a bearer token and a login form."""

from base64 import b64encode
from collections.abc import Iterable
from secrets import token_hex

import spiderkit
from spiderkit.forms import find_forms
from spiderkit.testing import Hit, Reply, Site

USER, PASSWORD, TOKEN = "reader", "open sesame", "demo-token"


def with_basic(url: str) -> Iterable[spiderkit.Page]:
    return spiderkit.crawl(url, auth=(USER, PASSWORD), delay=0)


def with_bearer(url: str) -> Iterable[spiderkit.Page]:
    return spiderkit.crawl(url, headers={"Authorization": f"Bearer {TOKEN}"}, delay=0)


def with_form(url: str, login_url: str) -> Iterable[spiderkit.Page]:
    fetcher = spiderkit.HttpxFetcher()  # it keeps the cookies from one crawl to the next

    def visit(seed: str | spiderkit.Request) -> spiderkit.Page:
        """The page that a seed ends at, after any redirects."""
        return list(spiderkit.crawl(seed, fetcher=fetcher, max_depth=0, delay=0))[-1]

    form = next(
        form
        for form in find_forms(visit(login_url))
        if any(field.type == "password" for field in form.fields)
    )
    # The hidden CSRF token goes along by itself.
    landing = visit(form.request({"User name": USER, "Password": PASSWORD}))
    if not landing.ok:
        raise SystemExit(f"could not log in: {landing}")
    return spiderkit.crawl(
        url, fetcher=fetcher, scope=lambda link: "logout" not in link.url, delay=0
    )


def demo_site() -> Site:
    csrf, session = token_hex(), token_hex()
    basic = b64encode(f"{USER}:{PASSWORD}".encode()).decode()

    def login(hit: Hit) -> Reply:
        if hit.method == "GET":
            return Reply(
                f"""<form method="post"><input type="hidden" name="csrf" value="{csrf}">
                <p>User name <input name="u"><p>Password <input name="p" type="password">
                <button>Log in</button></form>""",
                headers={"Set-Cookie": f"csrf={csrf}"},
            )
        has_cookie = f"csrf={csrf}" in hit.headers.get("Cookie", "")
        if not has_cookie or hit.form != {"csrf": csrf, "u": USER, "p": PASSWORD}:
            return Reply("Refused", status=403)
        return Reply(status=303, headers={"Location": "/", "Set-Cookie": f"session={session}"})

    def private(hit: Hit) -> Reply:
        authorized = hit.headers.get("Authorization") in (f"Basic {basic}", f"Bearer {TOKEN}")
        has_session = f"session={session}" in hit.headers.get("Cookie", "")
        if not (authorized or has_session):
            return Reply("Who are you?", status=401)
        return Reply('<a href="/report">Report</a>' + '<a href="/logout">Leave</a>' * has_session)

    return Site({"/login": login, "/": private, "/report": private})


with demo_site().serve() as site:
    home = site.url("/")
    for name, pages in [
        ("anonymous", spiderkit.crawl(home, delay=0)),
        ("basic", with_basic(home)),
        ("bearer", with_bearer(home)),
        ("form", with_form(home, site.url("/login"))),
    ]:
        print(name, *(f"/{page.url.removeprefix(home)}={page.status}" for page in pages))
