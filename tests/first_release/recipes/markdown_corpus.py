"""A site as Markdown files in corpus/, one a page, for retrieval. Needs `pip install markdownify`.

Run it with a URL, or with none for a demo site.
"""

import json
import re
import sys
from hashlib import sha256
from pathlib import Path

from bs4 import BeautifulSoup
from markdownify import MarkdownConverter

import spiderkit
from spiderkit.testing import Site


def to_markdown(page: spiderkit.Page) -> str:
    # Away from its site, only an absolute link still leads somewhere.
    html = spiderkit.rewrite_links(page, lambda link: f"{link.url}#{link.fragment}".rstrip("#"))
    soup = BeautifulSoup(html, "html5lib")
    for clutter in soup.select("nav, footer, script, style, template, [role=navigation]"):
        clutter.extract()
    content = soup.select_one("main, [role=main]") or soup.body or soup
    return MarkdownConverter(heading_style="atx").convert_soup(content).strip()


def build(url: str, folder: Path, *, delay: float = 1.0) -> None:
    folder.mkdir(exist_ok=True)
    for page in spiderkit.crawl(url, delay=delay, duplicates="exact"):
        if not page.ok or page.html is None or page.noindex or page.duplicate_of:
            continue
        # The title is only a hint in the name, which the URL's digest keeps unique.
        hint = re.sub("[^a-z0-9]+", "-", (page.title or "").lower())[:60].strip("-") or "page"
        file = folder / f"{hint}-{sha256(page.url.encode()).hexdigest()[:12]}.md"
        front = f"---\nurl: {json.dumps(page.url)}\ntitle: {json.dumps(page.title)}\n---\n\n"
        file.write_text(front + to_markdown(page) + "\n", encoding="utf-8")
        print(file.name, page.url)


if __name__ == "__main__":
    if len(sys.argv) > 1:
        build(sys.argv[1], Path("corpus"))
    else:
        menu = '<nav><a href="/">Menu</a></nav>'
        site = Site(
            {
                "/": f'<title>Tea</title>{menu}<h1>Thé</h1><p>How to <a href="brew">brew</a> it.',
                "/brew": f"<title>Brewing</title>{menu}<main><ol><li>Boil<li>Steep</ol></main>",
            }
        )
        with site.serve():
            build(site.url("/"), Path("corpus"), delay=0)
