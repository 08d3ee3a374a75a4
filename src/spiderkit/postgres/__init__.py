"""One crawl for many cores and machines, on PostgreSQL. Needs the `postgres` extra."""

from spiderkit.postgres._executor import run_workers
from spiderkit.postgres._state import PostgresState

__all__ = ["PostgresState", "run_workers"]
