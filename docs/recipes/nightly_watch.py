"""Report what changed on a site since the last run, apart from its menus and sidebars.

Run it each night with a URL and, if you like, a keyword to look out for. It keeps watch.db in the
current folder. With no arguments it watches a demo site for four nights.
"""

import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import spiderkit
from spiderkit.testing import Reply, Site


def watch(url: str, keyword: str, state: Path, delay: float = 1.0) -> None:
    crawl = spiderkit.crawl(url, state=state, refresh=True, delay=delay)
    for page in crawl:
        if page.link.kind in ("link", "header") and page.ok and not page.text:
            continue  # a feed, or a page's JSON twin
        lines = list(details(page, keyword.casefold()))
        if event := event_of(page) or (lines and "modified"):
            print(event, page.url)
            for line in lines:
                print("   ", line)
    if not crawl.stats.ok:  # This is said every night, until the site is back.
        print("down", url)


def event_of(page: spiderkit.Page) -> str | None:
    if page.change == "gone":
        return "gone"
    if page.redirect_to and page.change != "same":
        return "moved" if page.change == "modified" else None
    if not (page.ok or page.redirect_to):
        return "failing" if "status" in page.differences else None
    if page.change == "new":
        return "new"
    if page.previous.get("status") not in (None, *range(200, 400)):
        return "recovered"
    # A file without text, such as an image, is compared byte for byte.
    return "modified" if page.change == "modified" and "text" not in page.differences else None


def details(page: spiderkit.Page, keyword: str) -> Iterator[str]:
    before = page.previous
    now = {
        "status": page.error or page.status,
        "title": page.title,
        "canonical": page.canonical,
        "robots": ", ".join(name for name in ("noindex", "nofollow") if getattr(page, name)),
    }
    for name, value in now.items():
        if name in before:
            yield f"{name}: {before[name] or 'none'} -> {value or 'none'}"
    if page.redirect_to and page.change == "modified":
        yield f"redirects to {page.redirect_to}"
    if "links" in before:
        for link in retargeted(page):
            yield f"link: {link.text} -> {link.url}"
    yield from page.diff().splitlines()
    if keyword and page.ok and (page.change == "new" or "main_text" in before):
        old_text = before.get("main_text", "")
        if keyword in page.main_text.casefold() and keyword not in old_text.casefold():
            yield f"now mentions {keyword}"


def retargeted(page: spiderkit.Page) -> Iterator[spiderkit.Link]:
    """The links of the main text that have old words and a new target."""
    old = {(link.text, link.url) for link in page.previous["links"]}
    old_text = page.previous.get("main_text", page.main_text)
    links = {(link.text, link.url): link for link in page.links if link.text and not link.asset}
    uses = Counter(text for text, _ in links)
    for (text, url), link in links.items():
        if uses[text] > 1 and "main_text" in page.differences:
            continue  # such as "Read more", in a list whose new entries are in the diff
        if (text, url) not in old and text in page.main_text and text in old_text:
            yield link


def demo() -> None:
    menu = '<nav><a href="/kettle">Kettle</a> <a href="/toaster">Toaster</a></nav>'
    pages = {
        "/": '<p>Welcome. See our <a href="/terms">terms</a>, or <a href="/pay">pay</a>.',
        "/kettle": "<h1>Kettle</h1><p>In stock",
        "/toaster": "<p>Sold",
        "/terms": "<title>Terms</title><p>Be kind",
        "/pay": "<p>Cash or card",
    }
    site = Site({path: f"{menu}<main>{body}</main>" for path, body in pages.items()})
    with site.serve(), tempfile.TemporaryDirectory() as folder:

        def night(name: str) -> None:
            print(name, "night")
            watch(site.url("/"), "recall", Path(folder, "watch.db"), delay=0)

        night("First")
        menu = menu.replace("</nav>", ' <a href="/refund">Refunds</a></nav>')
        pages["/"] = pages["/"].replace('"/pay"', '"/refund"')
        pages["/kettle"] = "<h1>Kettle</h1><p>Product recall"
        pages["/terms"] = '<title>Pills</title><meta name="robots" content="noindex"><p>Be kind'
        pages["/refund"] = "<p>Bring your receipt"
        for path, body in pages.items():
            site[path] = f"{menu}<main>{body}</main>"
        del site["/toaster"]
        site["/pay"] = Reply(status=403)
        night("Second")
        site["/pay"] = f"{menu}<main>{pages['/pay']}</main>"
        night("Third")
        for path in pages:
            site[path] = Reply(status=403)
        night("Fourth")


if __name__ == "__main__":
    if len(sys.argv) in (2, 3):
        watch(sys.argv[1], "".join(sys.argv[2:]), Path("watch.db"))
    elif len(sys.argv) == 1:
        demo()
    else:
        sys.exit(__doc__)
