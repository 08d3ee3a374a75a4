"""How often search puts the right page first, and in the top three.

    python benchmarks/search_quality.py FOLDER

Three of Debian's documentation sites are crawled into FOLDER, unless they are there already.
PostgreSQL's manual is crawled without its index of terms, whose entries are then the queries. The
other two are asked the questions of `search_questions.py`. So is Pagefind, with its defaults and
the same pages, after `npm install pagefind` in FOLDER. Nothing is requested from the network.
"""

import json
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

import html5lib
from search_questions import QUESTIONS

import spiderkit
from spiderkit.testing import Site

DOCS = Path("/usr/share/doc")
MANUAL = "postgresql-doc-15/html"
PAGEFIND = """
import { readFile } from "node:fs/promises";
import { json } from "node:stream/consumers";
import { createIndex, close } from "pagefind";
const { pages, queries, folder } = await json(process.stdin);
const { index } = await createIndex();
for (const [url, content] of pages) await index.addHTMLFile({ url, content });
await index.writeFiles({ outputPath: folder });
await close();
globalThis.fetch = async (path) => new Response(await readFile(String(path).split("?")[0]));
const source = await readFile(`${folder}/pagefind.js`, "base64");
const engine = await import(`data:text/javascript;base64,${source}`);
await engine.options({ basePath: `${folder}/`, baseUrl: "/" });
const answers = [];
for (const query of queries) {
    const best = (await engine.search(query)).results.slice(0, 3);
    answers.push(await Promise.all(best.map(async (hit) => (await hit.data()).url)));
}
console.log(JSON.stringify(answers));
"""


def crawled(name, folder):
    state, root = folder / f"{name.partition('/')[0]}.db", DOCS / name
    if not state.exists():
        files = (file for file in root.rglob("*.html") if file.name != "bookindex.html")
        site = Site({f"/{f.relative_to(root)}": f.read_text(errors="replace") for f in files})
        spiderkit.crawl(site.url("/index.html"), fetcher=site, state=state, delay=0).run()
    return spiderkit.open(state)


def terms():
    """Each main entry that has a link of its own, with the pages that it names."""
    markup = (DOCS / MANUAL / "bookindex.html").read_text()
    tree = html5lib.parse(markup, namespaceHTMLElements=False)
    for entry in tree.iterfind(".//div[@class='indexdiv']/dl/dt"):
        if links := entry.findall("a[@class='indexterm']"):
            yield entry.text.strip(", \n"), {name_of(link.get("href")) for link in links}


def name_of(url):
    return urlsplit(url).path.lstrip("/").removesuffix(".html")


def ours(collection, queries):
    return [[hit.url for hit in collection.search(query, limit=3)] for query in queries]


def pagefind(collection, queries, folder):
    pages = [(urlsplit(page.url).path, page.html) for page in collection if page.ok and page.html]
    job = {"pages": pages, "queries": queries, "folder": str(folder)}
    command = ["node", "--input-type=module", "-e", PAGEFIND]
    output = subprocess.check_output(command, input=json.dumps(job).encode(), cwd=folder.parent)
    return json.loads(output)


def report(label, answers, right):
    pairs = list(zip(answers, right, strict=True))
    first, three = (
        sum(any(name_of(url) in names for url in urls[:top]) for urls, names in pairs)
        for top in (1, 3)
    )
    count = len(pairs)
    print(
        f"{label}: of {count}, first {first} ({first / count:.1%}),"
        f" top three {three} ({three / count:.1%})"
    )


def main(folder):
    folder.mkdir(exist_ok=True)
    for name, questions in QUESTIONS.items():
        queries, right = list(questions), [names.split() for names in questions.values()]
        with crawled(name, folder) as collection:
            report(f"{name}, spiderkit", ours(collection, queries), right)
            if (folder / "node_modules/pagefind").exists():
                report(f"{name}, Pagefind", pagefind(collection, queries, folder / name), right)
    queries, right = zip(*terms(), strict=True)
    with crawled(MANUAL, folder) as collection:
        report("Terms of PostgreSQL's index", ours(collection, queries), right)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
