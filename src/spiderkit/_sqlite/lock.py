"""One crawl at a time for each file.

The lock is an exclusive transaction on an empty database beside the file. SQLite makes that work on
every system and within one process, and it ends with its process, however that ends.
"""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from spiderkit._errors import StateError

PATIENCE_SECONDS = 2.0  # The crawl before this one may still be closing.


@contextmanager
def write_lock(path: Path) -> Iterator[None]:
    lock = Path(f"{path}-lock")
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        before = _identity(lock)
        with closing(sqlite3.connect(lock, timeout=0, isolation_level=None)) as connection:
            if before is None:
                continue  # It has just been made, and must be identified before it is opened.
            # Its holder removes the file, and a lock on a removed file would keep nobody out.
            if _try_lock(connection) and _identity(lock) == before:
                try:
                    yield
                finally:
                    with suppress(OSError):  # Windows cannot remove an open file.
                        lock.unlink()
                return
        if time.monotonic() > deadline:
            raise StateError(
                f"another crawl is writing to {path}; wait for it, or read with spiderkit.open"
            )
        time.sleep(0.02)


def _identity(path: Path) -> int | None:
    try:
        return path.stat().st_ino
    except FileNotFoundError:
        return None


def _try_lock(connection: sqlite3.Connection) -> bool:
    try:
        connection.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
    except sqlite3.OperationalError as error:
        if error.sqlite_errorname != "SQLITE_BUSY":
            raise
        return False
    return True
