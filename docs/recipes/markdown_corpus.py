"""Keep a site as Markdown files in corpus/, one a page. Needs the `css` extra and PyYAML.

Run it each night with a URL. It keeps corpus.db in the current folder. With no arguments it reads a
demo site for two nights.
"""

import math
import re
import sys
import tempfile
from collections import Counter
from hashlib import sha256
from pathlib import Path
from urllib.parse import unquote

import yaml

import spiderkit
from spiderkit.testing import Site


def file_name(url: str) -> str:
    # The words are only a hint. The digest keeps the name unique, on any file system.
    words = re.findall("[a-z0-9]+", unquote(url.split("/", 3)[3]).lower())
    return f"{'-'.join(words)[:80] or 'index'}-{sha256(url.encode()).hexdigest()[:16]}.md"


def front_matter(page: spiderkit.Page) -> str:
    fields = {"url": page.url, "title": page.title, "language": page.language}
    # Always quoted, so that no reader takes a title such as "no" or "1e3" for anything but text.
    style = {"default_style": '"', "allow_unicode": True, "width": math.inf}
    lines = [f"{name}: {yaml.safe_dump(text, **style)}" for name, text in fields.items() if text]
    return f"---\n{''.join(lines)}---\n\n"


def reason_to_leave_out(page: spiderkit.Page, seen: set[bytes]) -> str | None:
    if not page.ok:
        return page.error.kind if page.error else f"status {page.status}"
    if page.html is None:
        return "not HTML"
    if page.noindex:
        return "noindex"
    if not page.markdown:
        return "empty"
    content = page.markdown.replace(f"{page.url}#", "#")  # each copy links to its own headings
    digest = sha256(f"{page.title}\n{content}".encode()).digest()
    if digest in seen:
        return "duplicate"
    seen.add(digest)
    return None


def write_files(collection: spiderkit.Collection, folder: Path) -> Counter[str]:
    """Make the folder agree with the stored crawl, however the last attempt ended."""
    folder.mkdir(parents=True, exist_ok=True)
    counts, seen = Counter(), set()
    # Of pages that are the same, the one with the shortest URL is kept, night after night.
    for url in sorted((page.url for page in collection), key=lambda url: (len(url), url)):
        page, file = collection.get(url), folder / file_name(url)
        if reason := reason_to_leave_out(page, seen):
            counts["removed" if file.exists() else f"left out ({reason})"] += 1
            file.unlink(missing_ok=True)
            continue
        content = f"{front_matter(page)}{page.markdown}\n".encode()
        if file.exists() and file.read_bytes() == content:
            counts["unchanged"] += 1
        else:
            partial = folder / ".partial"  # a kill must not leave half a page under its name
            partial.write_bytes(content)
            partial.replace(file)
            counts["written"] += 1
    return counts


def update(url: str, folder: Path, state: Path, **options) -> bool:
    """Crawl, write the files, and say whether the whole site could be read."""
    stats = spiderkit.crawl(url, state=state, refresh=True, **options).run()
    with spiderkit.open(state) as collection:
        counts = write_files(collection, folder)
    print(", ".join(f"{count} {outcome}" for outcome, count in sorted(counts.items())))
    if not stats.complete or not stats.ok:
        print(f"Pages that could not be read keep their files.\n{stats}")
        return False
    return True


def demo() -> None:
    menu = '<html lang="en"><nav><a href="/brew">Brewing</a> <a href="/sale">Sale</a></nav>'
    site = Site(
        {
            "/": f'{menu}<title>Tea</title><h1>Thé</h1><p>How to <a href="brew">brew</a> it.',
            "/brew": f"{menu}<title>Brewing</title><main><ol><li>Boil<li>Steep</ol></main>",
            "/sale": f"{menu}<title>Sale</title><p>Half price today",
        }
    )
    with site.serve(), tempfile.TemporaryDirectory() as temporary:
        folder, state = Path(temporary, "corpus"), Path(temporary, "corpus.db")
        update(site.url("/"), folder, state, delay=0)
        site["/brew"] = f"{menu}<title>Brewing</title><main><ol><li>Boil<li>Wait<li>Steep</ol>"
        del site["/sale"]
        update(site.url("/"), folder, state, delay=0)
        print((folder / file_name(site.url("/"))).read_text(encoding="utf-8"), end="")


if __name__ == "__main__":
    if len(sys.argv) > 1:
        sys.exit(not update(sys.argv[1], Path("corpus"), Path("corpus.db")))
    demo()
