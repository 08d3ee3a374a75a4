"""Replace the prioritizer: documentation first, and last the folders that keep failing.

Run it with a URL, or with none to crawl a demo site.
"""

import sys
from collections import defaultdict

import spiderkit
from spiderkit import Link, Page
from spiderkit.testing import Site


def folder_of(url: str) -> str:
    return url.partition("?")[0].rpartition("/")[0]


class DocsFirst(spiderkit.Prioritizer):
    def __init__(self) -> None:
        # Sets, because the same page can be observed more than once.
        self.linked: defaultdict[str, set[str]] = defaultdict(set)
        self.broken: set[str] = set()

    def score(self, link: Link) -> float:
        if folder_of(link.url) in self.broken:
            return -100.0
        return 10.0 if "/docs/" in link.url else -link.depth

    def observe(self, page: Page) -> dict[str, float]:
        for url in page.links.targets():
            self.linked[folder_of(url)].add(url)
        folder = folder_of(page.url)
        if page.status == 404 and folder not in self.broken:
            self.broken.add(folder)
            return dict.fromkeys(self.linked[folder], -100.0)  # New scores for URLs that wait.
        return {}


def main(url: str, delay: float) -> None:
    for page in spiderkit.crawl(url, prioritizer=DocsFirst(), delay=delay, max_pages=20):
        print(page.status, page.url)


if __name__ == "__main__":
    if len(sys.argv) > 1:
        main(sys.argv[1], delay=1.0)
    else:
        paths = ["/old/1", "/old/2", "/about", "/contact", "/team", "/docs/install"]
        home = "".join(f'<a href="{path}">{path}</a>' for path in paths)
        site = Site({"/": home}, default=lambda hit: None if "/old/" in hit.path else "<p>A page")
        with site.serve():
            main(site.url("/"), delay=0.05)
