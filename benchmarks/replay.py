"""Whether pywb replays our archives: each page in Chromium, live and then with the site stopped.

    python benchmarks/replay.py PYWB_BIN STATIC_FOLDER DOCSIFY_FOLDER

PYWB_BIN is the `bin` folder of an environment that has pywb. Each folder holds a site with an
index.html, whose scripts and styles are its own. A page matches if its text, background, font
and number of loaded images are the same.
"""

import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import TimeoutError as NotShown
from playwright.sync_api import sync_playwright

import spiderkit
from spiderkit import export
from spiderkit.browser import BrowserFetcher
from spiderkit.testing import Site

MAX_PAGES = 12
QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
LOOK = """(() => {
    const style = getComputedStyle(document.body);
    const images = [...document.images].filter(image => image.naturalWidth).length;
    return JSON.stringify([document.body.innerText, style.background, style.fontFamily, images])
        .replace(/url\\([^)]*\\)/g, "");
})()"""
SHOWN = """line => [...document.images].every(image => image.complete)
    && [document.body.textContent, ...[...document.images].map(image => image.alt)]
        .some(text => text.replace(/\\s/g, "").includes(line))"""


def archive(url, fetcher, folder):
    """Each set of archives to replay, and the pages to look at."""
    options = {"fetcher": fetcher, "state": folder / "crawl.db", "refresh": True, "delay": 0}
    options["scope"] = spiderkit.Scope(assets=fetcher is None)
    nights = [export.warc(spiderkit.crawl(url, **options), folder / f"{n}.warc.gz") for n in (1, 2)]
    with spiderkit.open(options["state"]) as stored:
        whole = export.warc(stored, folder / "collection.warc.gz")
        pages = sorted((page.url, page.text) for page in stored if page.ok and page.html)
    for each in (*nights, whole):
        size = f"{each.path.stat().st_size:,} bytes"
        print(f"  {each.path.name}: {each.written} written, {each.unchanged} unchanged, {size}")
    return {"nights": nights, "collection": [whole]}, dict(pages[:MAX_PAGES])


@contextmanager
def pywb(programs, folder, collections):
    for name, summaries in collections.items():
        for command in (["init", name], ["add", name, *(each.path for each in summaries)]):
            manager = [programs / "wb-manager", *command]
            subprocess.run(manager, cwd=folder, check=True, capture_output=True)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [programs / "wayback", "-b", "127.0.0.1", "-p", str(port)]
    with subprocess.Popen(command, cwd=folder, **QUIET) as server:
        try:
            while server.poll() is None:
                with suppress(ConnectionError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.terminate()


def show(tab, url, text):
    """How the live page looks once it has the last line that the crawl read, and its images."""
    tab.goto("about:blank")
    tab.goto(url)
    tab.wait_for_function(SHOWN, arg="".join(text.splitlines()[-1].split()), polling=200)
    return tab.evaluate(LOOK)


def replays(tab, url, expected):
    tab.goto("about:blank")
    tab.goto(url)
    frame = tab.wait_for_selector("iframe#replay_iframe").content_frame()
    try:
        check = f"expected => document.body && {LOOK} === expected"
        frame.wait_for_function(check, arg=expected, timeout=40_000, polling=200)
    except NotShown:
        print("  differs:", url)
        return False
    return True


def compare(tab, programs, site, fetcher, folder):
    with Site.from_folder(site).serve() as served:
        collections, urls = archive(served.url("/"), fetcher, folder)
        live = {url: show(tab, url, text) for url, text in urls.items()}
    print(f"  {len(live)} pages, of which {len(set(live.values()))} look different")
    with pywb(programs, folder, collections) as replay:
        for name in collections:  # Without a date, pywb gives the latest record.
            same = sum(replays(tab, f"{replay}/{name}/{url}", live[url]) for url in urls)
            print(f"  {name}: {same} of {len(urls)} pages match", flush=True)


def main(programs, static, docsify):
    with sync_playwright() as playwright:
        only_loopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        chromium = shutil.which("chromium")
        tab = playwright.chromium.launch(executable_path=chromium, args=[only_loopback]).new_page()
        tab.set_default_timeout(90_000)
        browser = BrowserFetcher(capture=True, hash_routes=True)
        for site, fetcher in ((static, None), (docsify, browser)):
            print(site.name, flush=True)
            with TemporaryDirectory() as folder:
                compare(tab, programs, site, fetcher, Path(folder))


if __name__ == "__main__":
    main(*(Path(each).absolute() for each in sys.argv[1:]))
