"""What a lease costs with 1 and with 10 million URLs queued in PostgreSQL. Needs 5 GB of disk.

Each lease is finished and brings one new link. The cost is the CPU time of the worker and the
server together. The exit status is 1 if the longer queue costs over 1.5 times as much.
"""

import argparse
import asyncio
import sys
import time
from collections.abc import Sequence
from statistics import median

import psycopg
from postgres_setup import Cluster, cpu_seconds, load_average, start_cluster

from spiderkit import Changes, Done, Entry, Link, Pace, Release
from spiderkit.postgres import PostgresState

HOSTS, LEASES, ROUNDS, MOST_RATIO = 1_000, 30_000, 3, 1.5

# A host's rows are spread over the whole table, as they are in a crawl, with ranks at random.
FILL = """
INSERT INTO entries (id, host, rank, visited_at, depth, digest, key, entry)
SELECT nextval('entry_order'), id, random(), '-infinity', 1,
    prefix || substr(sha256(key::bytea), 1, 12), key, '{"link":{"url":"' || key || '","depth":1}}'
FROM (
    SELECT id, prefix, 'http://' || name || '/' || generate_series AS key
    FROM generate_series(%s::int, %s::int),
        (SELECT id, name, substr(sha256(name::bytea), 1, 4) AS prefix FROM hosts OFFSET 0) AS host
    OFFSET 0
) AS new
"""


def new_entry(host: str, path: str) -> Entry:
    url = f"http://{host}/{path}"
    return Entry(key=url, host=host, link=Link(url=url, depth=1), priority=-0.5)


async def fill(cluster: Cluster, size: int) -> None:
    async with PostgresState(cluster.url, crawl=str(size)) as state:
        await state.commit(Changes(add=[new_entry(f"h{n}.test", "") for n in range(HOSTS)]), 0)
    options = f"-c search_path=spiderkit_{size} -c maintenance_work_mem=512MB"
    with psycopg.connect(cluster.url, autocommit=True, options=options) as sql:
        # Building the two large indexes afterwards is several times quicker.
        [(index,)] = sql.execute("SELECT pg_get_indexdef('entries_waiting'::regclass)")
        sql.execute("DROP INDEX entries_waiting; ALTER TABLE entries DROP CONSTRAINT entries_pkey")
        for start in range(1, size // HOSTS, 10):
            sql.execute(FILL, [start, min(start + 9, size // HOSTS - 1)])
        sql.execute(f"{index}; ALTER TABLE entries ADD PRIMARY KEY (digest)")
        sql.execute("UPDATE hosts SET waiting = %s", [size // HOSTS])
        sql.execute("CHECKPOINT")


async def measure(cluster: Cluster, size: int, turn: int) -> tuple[float, float]:
    """Microseconds a lease: of the worker's CPU, and of the server's."""
    before, count = (time.process_time(), cpu_seconds(cluster)), 0
    async with PostgresState(cluster.url, crawl=str(size)) as state:
        out: Sequence[Entry] = []  # As in a crawl, one batch is out while the next is leased.
        while count < LEASES:
            leases = await state.lease(min(64, LEASES - count - len(out)), time.time())
            changes = Changes(
                add=[new_entry(e.host, f"new/{turn}/{count + n}") for n, e in enumerate(out)],
                release=[Release(host=entry.host, pace=Pace()) for entry in out],
                done=[Done(entry=entry) for entry in out],
            )
            await state.commit(changes, time.time())
            count, out = count + len(out), leases.entries
            await asyncio.sleep(0.005)
        status = await state.status()
    if (status.waiting, status.done) != (size, (turn + 1) * LEASES):
        raise SystemExit(f"the queue has not kept its length: {status}")
    worker, server = time.process_time() - before[0], cpu_seconds(cluster) - before[1]
    return worker / LEASES * 1e6, server / LEASES * 1e6


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", nargs=2, type=int, default=[1_000_000, 10_000_000])
    sizes = parser.parse_args().sizes
    # Left on, autovacuum would charge the filling of one table to the leases of either.
    settings = {"fsync": "off", "autovacuum": "off", "wal_level": "minimal", "max_wal_senders": "0"}
    with start_cluster(**settings) as cluster:
        for size in sizes:
            asyncio.run(fill(cluster, size))
            print(f"filled {size:,}", flush=True)
        rounds = [[asyncio.run(measure(cluster, s, turn)) for s in sizes] for turn in range(ROUNDS)]
    costs = []
    for size, runs in zip(sizes, zip(*rounds, strict=True), strict=True):
        worker, server = map(median, zip(*runs, strict=True))
        costs.append(worker + server)
        print(f"{size:>12,} queued: worker {worker:.0f} us, server {server:.0f} us a lease")
    print(f"ratio {costs[1] / costs[0]:.2f}; median of {ROUNDS}; {load_average()}")
    return int(costs[1] > MOST_RATIO * costs[0])


if __name__ == "__main__":
    sys.exit(main())
