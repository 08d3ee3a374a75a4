"""Report what changed on a site since the last run, and which pages newly mention a keyword.

Run it each night with a URL and a keyword. It keeps watch.db in the current folder. With no
arguments it watches a demo site for two nights.
"""

import difflib
import sys
import tempfile
from pathlib import Path

import spiderkit
from spiderkit.testing import Site


def watch(url: str, keyword: str, state: Path, delay: float = 1.0) -> None:
    for page in spiderkit.crawl(url, state=state, refresh=True, delay=delay):
        if page.change == "gone":
            print("gone", page.url)
        elif page.change != "same" and (page.ok or page.change == "modified"):
            print(page.change, page.url)
            before = page.previous_text or ""
            if page.change == "modified":
                diff = difflib.unified_diff(before.splitlines(), page.text.splitlines(), n=0)
                for line in list(diff)[2:]:
                    if not line.startswith("@@"):
                        print("   ", line)
            word = keyword.casefold()
            if word in page.text.casefold() and word not in before.casefold():
                print(f"    now mentions {keyword}")


def demo() -> None:
    home = '<a href="/kettle">Kettle</a> <a href="/toaster">Toaster</a> <a href="/news">News</a>'
    site = Site(
        {"/": home, "/kettle": "<h1>Kettle</h1><p>In stock", "/toaster": "<p>Sold", "/news": "None"}
    )
    with site.serve(), tempfile.TemporaryDirectory() as folder:
        print("First night")
        watch(site.url("/"), "recall", Path(folder, "watch.db"), delay=0)
        site["/kettle"] = '<h1>Kettle</h1><p>Product recall: <a href="/refund">refunds</a>'
        site["/refund"] = "<p>Bring your receipt"
        del site["/toaster"]
        print("Second night")
        watch(site.url("/"), "recall", Path(folder, "watch.db"), delay=0)


if __name__ == "__main__":
    if len(sys.argv) == 3:
        watch(sys.argv[1], sys.argv[2], Path("watch.db"))
    elif len(sys.argv) == 1:
        demo()
    else:
        sys.exit(__doc__)
