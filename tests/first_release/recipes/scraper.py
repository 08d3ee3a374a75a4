"""Log in, follow a list through its pages, and scrape each item. Needs the `css` extra."""

import spiderkit
from spiderkit import Request
from spiderkit.testing import Hit, Reply, Site


def text_of(page: spiderkit.Page, selector: str) -> str:
    return "".join(page.css(selector)[0].itertext()).strip()


def main(shop: str) -> None:
    # Cookies live in the fetcher, so a second crawl with it is still logged in.
    fetcher = spiderkit.HttpxFetcher()
    login = Request(f"{shop}/login", form={"user": "demo", "password": "demo"})
    *_, landing = spiderkit.crawl(login, fetcher=fetcher, max_depth=0, delay=0.1)
    if not landing.ok:
        raise SystemExit(f"could not log in: {landing.error or landing.status}")

    # Keep to the list and its items. That also keeps the crawl away from "Log out".
    scope = spiderkit.Scope(include=[r"/orders\?page=", r"/order/\d+$"])
    for page in spiderkit.crawl(f"{shop}/orders", fetcher=fetcher, scope=scope, delay=0.1):
        if page.ok and "/order/" in page.url:
            print(text_of(page, "h1"), text_of(page, ".total"), sep=": ")


def demo(hit: Hit) -> str | Reply | None:
    if hit.path == "/login" and hit.form.get("password") == "demo":
        return Reply(status=303, headers={"Location": "/orders", "Set-Cookie": "session=1"})
    if hit.headers.get("cookie") != "session=1":
        return Reply(status=401)
    if hit.path.startswith("/order/"):
        number = int(hit.path.removeprefix("/order/"))
        return f"<h1>Order {number}</h1><p class=total>{number * 7}.50"
    number = int(hit.query.get("page", 1))
    items = "".join(f"<a href=/order/{n}>Order</a>" for n in (2 * number - 1, 2 * number))
    more = f"<a href='?page={number + 1}'>Next</a>" if number < 3 else ""
    return f"{items} {more} <a href=/logout>Log out</a>"


if __name__ == "__main__":
    with Site(default=demo).serve() as site:
        main(site.url(""))
