"""normalize_url beside w3lib and ada-url, on the distinct (href, base) pairs of real pages.

    pip install w3lib ada-url && python benchmarks/urls.py

The pages are Debian's documentation sites and, if SPIDERKIT_TEST_DATA is set, its `pages` folder.
Nothing is requested.
"""

import html
import os
import random
import re
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from urllib.parse import urljoin

import ada_url
from w3lib.url import canonicalize_url

from spiderkit import normalize_url, url_key

SITES = ("python3.11/html", "postgresql-doc-15/html", "sqlite3", "git-doc")
SAMPLE = 30_000
ROUNDS = 5
HREF = re.compile(r"""<a\s[^>]*?href=["']([^"']*)""", re.IGNORECASE)

CONTENDERS: dict[str, Callable[[str, str], str]] = {
    "w3lib": lambda href, base: canonicalize_url(urljoin(base, href)),
    "ada-url": lambda href, base: ada_url.join_url(base, href),
    "normalize_url": lambda href, base: normalize_url(href, base),
    "url_key of it": lambda href, base: url_key(normalize_url(href, base)),
}


def pairs_in(folders: Iterable[Path]) -> list[tuple[str, str]]:
    pairs = {
        (html.unescape(href), f"https://docs.example.org/{page.relative_to(folder).as_posix()}")
        for folder in folders
        for page in folder.rglob("*.html")
        for href in HREF.findall(page.read_text("utf-8", "replace"))
    }
    return random.Random(0).sample(sorted(pairs), min(SAMPLE, len(pairs)))


def pairs_a_second(resolve: Callable[[str, str], str], pairs: list[tuple[str, str]]) -> float:
    start = time.process_time()
    for href, base in pairs:
        try:  # noqa: SIM105 (suppress() would cost as much as the work)
            resolve(href, base)
        except ValueError:
            pass
    return len(pairs) / (time.process_time() - start)


def main() -> None:
    loads = {"Debian's documentation": pairs_in(Path("/usr/share/doc", site) for site in SITES)}
    if data := os.environ.get("SPIDERKIT_TEST_DATA"):
        loads["Pages from the web"] = pairs_in([Path(data, "pages")])
    for title, pairs in loads.items():
        print(f"{title}: {len(pairs):,} pairs")
        best = dict.fromkeys(CONTENDERS, 0.0)
        for _ in range(ROUNDS if pairs else 0):
            for name, resolve in CONTENDERS.items():
                best[name] = max(best[name], pairs_a_second(resolve, pairs))
        for name, rate in best.items():
            if rate:
                print(f"  {name:14} {rate:10,.0f} a CPU-second {rate / best['w3lib']:5.1f}x")


if __name__ == "__main__":
    main()
