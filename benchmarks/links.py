"""Links with their anchor text, beside html5lib, on real pages.

    python benchmarks/links.py [--every N]

The pages are every Nth of Debian's documentation sites and, if SPIDERKIT_TEST_DATA is set, its
`pages` folder. html5lib is spared decoding and resolving URLs. Both must find the same title and
the same `<a>` targets on each page. Nothing is requested.
"""

import argparse
import os
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

import html5lib

import spiderkit

SITES = ("python3.11/html", "postgresql-doc-15/html", "sqlite3", "git-doc")
URL = "https://docs.example.org/folder/page.html"
XHTML = "{http://www.w3.org/1999/xhtml}"
ROUNDS = 3

Found = tuple[str | None, list[tuple[str, str]]]


def with_html5lib(html: str) -> tuple[Found, str]:
    tree = html5lib.parse(html)
    title, base = tree.find(f".//{XHTML}title"), tree.find(f".//{XHTML}base[@href]")
    links = [
        (anchor.attrib["href"], " ".join("".join(anchor.itertext()).split()))
        for anchor in tree.iterfind(".//{*}a[@href]")
    ]
    words = None if title is None else " ".join((title.text or "").split())
    return (words, links), "" if base is None else base.attrib["href"]


def with_anchor_text(body: bytes) -> Found:
    document = spiderkit.parse(body, url=URL)
    return document.title, [(link.url, link.text) for link in document.links if link.kind == "a"]


def targets_only(body: bytes) -> object:
    return spiderkit.parse(body, url=URL).links.targets()


def with_page_text(body: bytes) -> object:
    return spiderkit.parse(body, url=URL).text


def cpu_seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def agrees(body: bytes, found: Found, base: str, encoding: str | None) -> bool:
    # Queries are written in the page's encoding, so a page in that encoding resolves the hrefs.
    hrefs = (href.replace("&", "&amp;").replace('"', "&quot;") for href, _ in found[1])
    markup = "".join(f'<a href="{href}">' for href in hrefs).encode("ascii", "xmlcharrefreplace")
    url = URL
    with suppress(spiderkit.InvalidURL):
        url = spiderkit.normalize_url(base, URL)
    expected = spiderkit.parse(markup, url=url, content_type=f"text/html; charset={encoding}")
    title, links = with_anchor_text(body)
    return title == found[0] and {url for url, _ in links} == {each.url for each in expected.links}


def compare(name: str, paths: list[Path]) -> bool:
    ours = {"links with text": with_anchor_text, "targets": targets_only, "text": with_page_text}
    seconds = dict.fromkeys(["html5lib", *ours], 0.0)
    size = differing = 0
    for path in paths:
        body = path.read_bytes()
        size += len(body)
        document = spiderkit.parse(body, url=URL)
        html = document.html or ""
        if not agrees(body, *with_html5lib(html), document.encoding):
            differing += 1
            print("differs:", path)
        works: dict[str, Callable[[], object]] = {"html5lib": partial(with_html5lib, html)}
        works |= {label: partial(work, body) for label, work in ours.items()}
        for label, work in works.items():
            seconds[label] += min(cpu_seconds(work) for _ in range(ROUNDS))
    print(f"{name}: {len(paths):,} pages, {size / 1e6:.1f} MB, {differing} differ")
    for label, spent in seconds.items():
        print(f"  {label:16}{size / 1e6 / spent:7.1f} MB/s{seconds['html5lib'] / spent:7.1f}x")
    return not differing


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--every", type=int, default=20, metavar="N")
    every = options.parse_args().every
    docs = [page for site in SITES for page in sorted(Path("/usr/share/doc", site).rglob("*.html"))]
    loads = {"Debian documentation": docs[::every]}
    if data := os.environ.get("SPIDERKIT_TEST_DATA"):
        loads["Pages from the web"] = sorted(Path(data, "pages").glob("*.html"))
    results = [compare(name, paths) for name, paths in loads.items() if paths]
    if not results:
        sys.exit("no pages: install Debian's python3.11-doc, or set SPIDERKIT_TEST_DATA")
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
