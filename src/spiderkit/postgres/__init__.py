"""One crawl for many cores and machines, on PostgreSQL. Needs the `postgres` extra."""

from spiderkit.postgres._state import PostgresState
from spiderkit.postgres._workers import run_workers

__all__ = ["PostgresState", "run_workers"]
