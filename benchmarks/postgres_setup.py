"""What the PostgreSQL benchmarks share: a throwaway cluster, and its CPU time (Linux only)."""

import os
import sys
from contextlib import AbstractContextManager, suppress
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1]))

from tests.postgres import web
from tests.postgres.cluster import Cluster, find_programs, running_cluster

__all__ = ["Cluster", "cpu_seconds", "load_average", "start_cluster", "web"]


def start_cluster(**settings: str) -> AbstractContextManager[Cluster]:
    """With PostgreSQL's default settings, fsync among them, except for those given."""
    programs = find_programs()
    if programs is None:
        raise SystemExit("PostgreSQL's initdb is not installed")
    return running_cluster(programs, **settings)


def cpu_seconds(cluster: Cluster) -> float:
    """Of all the server's processes, running or ended."""
    ticks, server = 0, cluster.pid
    for file in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            fields = file.read_text().rpartition(")")[2].split()
            if server in (int(file.parent.name), int(fields[1])):
                ticks += sum(map(int, fields[11:15]))
    return ticks / os.sysconf("SC_CLK_TCK")


def load_average() -> str:
    return f"load average {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores"
