"""How the cost of one page or link changes with ten times as many, and the cost of importing."""

import os
import subprocess
import sys
import time
from statistics import median

from loads import serve

import spiderkit

SMALL = {"hosts": 20, "pages": 50, "links": 40}


def crawl_seconds(**shape):
    times = []
    with serve("wide", **shape) as load:
        for _ in range(3):
            started = time.process_time()
            stats = spiderkit.crawl(load.seeds, delay=0, per_host=8).run()
            times.append(time.process_time() - started)
            assert stats.ok == shape["hosts"] * shape["pages"]
    return median(times)


def import_seconds(statement):
    script = f"import time; t = time.process_time(); {statement}; print(time.process_time() - t)"
    environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": ""}
    command = [sys.executable, "-c", script]
    return median(float(subprocess.check_output(command, env=environment)) for _ in range(9))


def report_growth():
    small = crawl_seconds(**SMALL)
    for name, count in SMALL.items():
        large = crawl_seconds(**{**SMALL, name: 10 * count})
        print(f"Ten times the {name}: {large / (10 * small):.2f} times the CPU time for each")


def report_imports():
    peer = import_seconds("import httpx")
    for statement in ("import spiderkit", "from spiderkit import crawl"):
        ours = import_seconds(statement)
        print(f"{statement}: {ours * 1e3:.0f} ms, {ours / peer:.2f} times import httpx")


if __name__ == "__main__":
    report_growth()
    report_imports()
