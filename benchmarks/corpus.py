"""The Markdown corpus recipe beside Crawl4AI: the CPU time of each whole process.

Each crawls one site of the docs load and writes a Markdown file for every page. The recipe then
runs again, as it would on a night when nothing has changed.
"""

import argparse
import compileall
import tempfile
from pathlib import Path

from crawl import measure, require_peers
from loads import Load, serve

import spiderkit

SITES = ["python", "postgresql", "sqlite", "git"]  # in the order of the docs load's seeds


def compare(site: str, load: Load) -> None:
    with tempfile.TemporaryDirectory() as ours, tempfile.TemporaryDirectory() as theirs:
        runs = {
            "Crawl4AI": (measure("crawl4ai", load, theirs), theirs),
            "The recipe": (measure("corpus_recipe", load, ours), ours),
            "The recipe, next night": (measure("corpus_recipe", load, ours), ours),
        }
        peer, first, again = (run for run, _ in runs.values())
        print(f"\n{site}\n\n| Run | CPU s | Crawl4AI's CPU / this | Peak MB | Files | Their MB |")
        print("|" + "---|" * 6)
        for name, (run, folder) in runs.items():
            sizes = [file.stat().st_size for file in Path(folder).glob("*.md")]
            ratio = peer.cpu / run.cpu
            figures = f"{run.megabytes:.0f} | {len(sizes)} | {sum(sizes) / 1e6:.1f}"
            print(f"| {name} | {run.cpu:.2f} | {ratio:.1f} | {figures} |")
    different = sorted(peer.pages ^ first.pages)
    print(f"\n{len(different)} pages were fetched by only one of them", *different[:5], sep="\n  ")
    print(f"First night: {first.items}Next night: {again.items}", end="", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sites", nargs="+", choices=SITES, default=SITES)
    arguments = parser.parse_args()
    require_peers(["crawl4ai"])
    compileall.compile_dir(Path(spiderkit.__file__).parent, quiet=1)  # as pip did for Crawl4AI
    with serve("docs") as docs:
        for site in arguments.sites:
            compare(site, Load(docs.folder, [docs.seeds[SITES.index(site)]]))
