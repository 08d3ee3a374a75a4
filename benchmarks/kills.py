"""Kill one crawl again and again at random moments, and check that it loses nothing.

    python benchmarks/kills.py [--kills 50] [--seed 1]

The same script is started until it finishes. A fifth of the kills fall while it starts up, and the
rest soon after a random number of pages. Exits with 1 if a page is missing or wrong.
"""

import argparse
import random
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import closing
from pathlib import Path

import spiderkit
from spiderkit.testing import Site

# A page reaches the caller when its line is written. The pause lets commits keep up.
CRAWL = """
import sys, time, spiderkit
url, state, log, pause = sys.argv[1:]
with open(log, "a", buffering=1) as lines:
    print("starting", flush=True)
    crawl = spiderkit.crawl(url, state=state, delay=0, per_host=8)
    for page in crawl:
        time.sleep(float(pause))
        lines.write(page.url + "\\n")
        print("page", flush=True)
if float(pause):
    print("finished", flush=True)
    time.sleep(60)  # until it is killed
"""
PAUSE = 0.005


def body_of(number, pages):
    """A tree, so that a link that is lost cuts off pages."""
    children = [child for child in range(3 * number + 1, 3 * number + 4) if child < pages]
    links = "".join(f'<a href="/{child}">{child}</a>' for child in children)
    return f'<title>{number}</title>{links}<a href="/0">home</a><p>' + f"word{number} " * 300


def run_and_kill(command, rng):
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        if rng.random() < 0.2:
            time.sleep(rng.uniform(0, 0.3))
        else:
            for _ in range(rng.randint(1, 200)):
                if not process.stdout.readline().startswith(b"page"):
                    break
            time.sleep(rng.uniform(0, 0.05))
        if process.poll() is not None:
            sys.exit(f"the crawl ended by itself, with exit status {process.returncode}")
        process.kill()


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    rng = random.Random(options.seed)
    pages = 200 + 80 * options.kills
    bodies = {f"/{number}": body_of(number, pages) for number in range(pages)}
    site = Site(bodies, log=False)
    with site.serve(), tempfile.TemporaryDirectory() as folder:
        state, log = Path(folder, "crawl.db"), Path(folder, "delivered.txt")
        command = [sys.executable, "-c", CRAWL, site.url("/0"), str(state), str(log)]
        for _ in range(options.kills):
            run_and_kill([*command, str(PAUSE)], rng)
        before = len(set(log.read_text().split()))
        subprocess.run([*command, "0"], check=True, stdout=subprocess.DEVNULL)

        wanted = {site.url(path): body.encode() for path, body in bodies.items()}
        delivered = Counter(log.read_text().split())
        with spiderkit.open(state) as collection:
            stored = sum(wanted.get(page.url) == page.body for page in collection)
            rows, pending = len(collection), collection.pending
        with closing(sqlite3.connect(state)) as connection:
            integrity = connection.execute("PRAGMA integrity_check").fetchone()[0]

    reached = len(wanted.keys() & delivered.keys())
    print(f"{options.kills} kills of a crawl of {pages} pages; {before} were crawled by then")
    print(f"stored with the right body: {stored}; reached the caller: {reached}")
    print(f"repeats: {delivered.total() - reached}; pending: {pending}; integrity: {integrity}")
    sys.exit(not (stored == rows == reached == pages and not pending and integrity == "ok"))


if __name__ == "__main__":
    main()
