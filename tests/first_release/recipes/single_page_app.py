"""Crawl a site that exists only once its scripts have run. Needs the `browser` extra."""

import json
import sys

from playwright.async_api import Page

import spiderkit
from spiderkit.browser import BrowserFetcher
from spiderkit.testing import Site


async def show_more(tab: Page) -> None:
    for button in await tab.get_by_role("button", name="Show more").all():
        await button.click()


def main(url: str, delay: float) -> None:
    fetcher = BrowserFetcher(render="empty", interact=show_more)
    for page in spiderkit.crawl(url, fetcher=fetcher, delay=delay, max_pages=100):
        print(page.status, page.title, page.error or "")


SHELL = """<!doctype html><body><script>
fetch("/api" + location.pathname).then(reply => reply.json()).then(({title, links, more}) => {
    const show = paths => document.body.insertAdjacentHTML(
        "beforeend", paths.map(path => `<a href="${path}">${path}</a>`).join(" "));
    document.title = document.body.textContent = title;
    show(links ?? []);
    if (more) document.body.append(Object.assign(
        document.createElement("button"), {textContent: "Show more", onclick: () => show(more)}));
});
</script>"""

DEMO = {
    "/api/": json.dumps({"title": "Teas", "links": ["/green"], "more": ["/oolong"]}),
    "/api/green": json.dumps({"title": "Green tea"}),
    "/api/oolong": json.dumps({"title": "Oolong"}),
    "/robots.txt": "",
}

if __name__ == "__main__":
    if len(sys.argv) > 1:
        main(sys.argv[1], delay=1.0)
    else:
        with Site(DEMO, default=SHELL).serve() as site:
            main(site.url("/"), delay=0)
