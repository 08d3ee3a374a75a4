"""`RowWriter`: the caller's own rows, each exactly once however often a crawl is interrupted.

- Rows are committed to a database beside the file before `write` returns, and so before the crawl
  counts their page as done.
- A page that repeats has the same key and previous visit. Its rows replace the earlier attempt's.
- The file is only ever replaced whole, from the database, so no reader sees a torn line.
"""

import glob
import json
import logging
import secrets
import sqlite3
import threading
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Self

from spiderkit import Page, StateError, UsageError
from spiderkit.export._files import PathLike, creating, file_path, is_gzip
from spiderkit.export._tables import MAX_CELL, as_json, write_csv

logger = logging.getLogger("spiderkit")

_FORMAT = 1
_SCHEMA = (
    "CREATE TABLE rows (id INTEGER PRIMARY KEY AUTOINCREMENT, visit TEXT, attempt TEXT, row BLOB)",
    "CREATE INDEX rows_by_visit ON rows (visit)",
    "CREATE TABLE file AS SELECT 0 AS last_id",  # the newest row that has been in the file
    f"PRAGMA user_version = {_FORMAT}",
)
_LOCK_SECONDS = 600  # Another process may be rewriting a large file.
_MIN_PAUSE = 1.0
_PAUSE_PER_SECOND_OF_WRITING = 20


class RowWriter:
    """Writes your own rows to JSON Lines or CSV, each exactly once across crashes and resumes.

    Use it as a context manager around the loop. It adds to the rows of earlier runs, which it
    keeps in a database named like the file with `-rows` added. Delete the file to start afresh.

    Args:
        path: A name that ends in `.jsonl`, `.ndjson` or `.csv`, with `.gz` added to compress it.
    """

    def __init__(self, path: PathLike) -> None:
        file = file_path(path)
        suffix = (file.with_suffix("") if is_gzip(file) else file).suffix.lower()
        if suffix not in (".jsonl", ".ndjson", ".csv"):
            raise UsageError(f"path must end in .jsonl, .ndjson or .csv, unlike {file.name!r}")
        self._path = file.absolute()
        self._database_path = Path(f"{file.resolve()}-rows")
        self._is_csv = suffix == ".csv"
        self._lock = threading.Lock()
        self._database: sqlite3.Connection | None = None
        self._timer: threading.Timer | None = None
        self._pause = _MIN_PAUSE
        self._run = ""
        self._latest: tuple[str, str] | None = None

    def __enter__(self) -> Self:
        if self._database is not None:
            raise UsageError("this RowWriter is already open")
        if _has_content(self._path) and not self._database_path.exists():
            raise UsageError(
                f"{self._path} exists without {self._database_path.name}, which records its rows: "
                "put that back, move the file away or choose another name"
            )
        self._database_path.parent.mkdir(parents=True, exist_ok=True)
        with _state_errors(self._database_path):
            self._database = _connect(self._database_path)
        self._run = secrets.token_hex(8)
        return self

    def __exit__(self, *exc_info: object) -> None:
        with self._lock:
            if self._timer is not None:
                self._timer.cancel()
                self._timer = None
            try:
                cut = self._rewrite_file()
            finally:
                if self._database is not None:
                    self._database.close()
                    self._database = None
        if cut:
            logger.warning(
                "%d cells of %s were cut to the %d characters that a spreadsheet holds; "
                "JSON Lines keeps them whole",
                cut,
                self._path,
                MAX_CELL,
            )

    def write(self, page: Page, rows: Mapping[str, Any] | Iterable[Mapping[str, Any]]) -> None:
        """Add one row or many. Call it as often as you like, before asking for the next page.

        Args:
            page: The page that the rows come from.
            rows: A dict, or an iterable of dicts. Their keys may differ.
        """
        if not isinstance(page, Page):
            raise UsageError(f"write takes the page and then its rows, not a {type(page).__name__}")
        is_one = isinstance(rows, Mapping | str | bytes) or not isinstance(rows, Iterable)
        lines = [_line(row) for row in ([rows] if is_one else rows)]
        before = page.previous_visit
        visit = json.dumps([page.key, before and (float(before.at), before.revisits)])
        attempt = f"{self._run} {page.fetched_at!r}"
        with self._lock:
            with self._transaction() as database:
                if self._latest != (visit, attempt):
                    database.execute(
                        "DELETE FROM rows WHERE visit = ? AND attempt != ?", (visit, attempt)
                    )
                database.executemany(
                    "INSERT INTO rows (visit, attempt, row) VALUES (?, ?, ?)",
                    ((visit, attempt, line) for line in lines),
                )
            self._latest = visit, attempt
            if self._timer is None:
                self._timer = threading.Timer(self._pause, self._update_file)
                self._timer.daemon = True
                self._timer.start()

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        if self._database is None:
            raise UsageError("open the writer first: `with RowWriter(path) as rows:`")
        with _state_errors(self._database_path), self._database as database:
            database.rollback()  # Ctrl-C can come just as a transaction begins, and leave it open.
            database.execute("BEGIN IMMEDIATE")
            yield database

    def _update_file(self) -> None:
        with self._lock:
            if self._timer is not threading.current_thread():
                return
            self._timer, started = None, time.monotonic()
            try:
                self._rewrite_file()
            except (OSError, StateError) as error:  # Closing tries again, and raises.
                logger.warning("%s is not up to date: %s", self._path, error)
            seconds = time.monotonic() - started
            self._pause = max(_MIN_PAUSE, seconds * _PAUSE_PER_SECOND_OF_WRITING)

    def _rewrite_file(self) -> int:
        """Return the number of cells that were too long."""
        with self._transaction() as database:
            if not _has_content(self._path):  # Its rows were deleted or moved away with it.
                database.execute("DELETE FROM rows WHERE id <= (SELECT last_id FROM file)")
                self._path.touch()  # or an interrupted first version would be kept
        with self._transaction() as database:
            _remove_temporary_files(self._path)
            cut = 0
            if self._is_csv:
                cut = _write_table(self._path, database)
            else:
                with creating(self._path, compress=is_gzip(self._path)) as file:
                    file.writelines(_lines(database))
            database.execute("UPDATE file SET last_id = (SELECT coalesce(max(id), 0) FROM rows)")
        return cut


def _connect(path: Path) -> sqlite3.Connection:
    database = sqlite3.connect(
        path, timeout=_LOCK_SECONDS, isolation_level=None, check_same_thread=False
    )
    try:
        with database:
            database.execute("BEGIN IMMEDIATE")
            (version,) = database.execute("PRAGMA user_version").fetchone()
            if version > _FORMAT:
                raise StateError(f"{path} was written by a newer version of spiderkit")
            if version == 0:
                for statement in _SCHEMA:
                    database.execute(statement)
        with suppress(sqlite3.OperationalError):  # Only for speed, and refused while others write.
            database.execute("PRAGMA journal_mode = WAL")
        database.execute("PRAGMA synchronous = NORMAL")
    except BaseException:
        database.close()
        raise
    return database


@contextmanager
def _state_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        raise StateError(f"cannot keep rows in {path}: {error}") from error


def _has_content(path: Path) -> bool:
    return path.exists() and path.stat().st_size > 0


def _remove_temporary_files(path: Path) -> None:
    """Delete what a killed process was writing."""
    path = path.resolve()
    if len(path.name) < 40:  # A longer name is cut short there, and could be another file's.
        for temporary in path.parent.glob(f".{glob.escape(path.name)}.{'[0-9a-f]' * 8}.tmp"):
            temporary.unlink()


def _line(row: object) -> bytes:
    if not isinstance(row, Mapping):
        raise UsageError(f"a row must be a dict, not a {type(row).__name__}")
    return as_json(row).encode(errors="backslashreplace") + b"\n"


def _lines(database: sqlite3.Connection) -> Iterator[bytes]:
    return (line for (line,) in database.execute("SELECT row FROM rows ORDER BY id"))


def _write_table(path: Path, database: sqlite3.Connection) -> int:
    """Write CSV with a column for every key. Return the number of cells that were too long."""
    columns: dict[str, object] = {}
    cut = 0
    for line in _lines(database):
        row = json.loads(line)
        columns.update(row)
        if len(line) > MAX_CELL:
            cut += sum(
                len(str(cell).encode("utf-16-le", "replace")) > 2 * MAX_CELL
                for cell in row.values()
            )
    rows = ([row.get(name) for name in columns] for row in map(json.loads, _lines(database)))
    write_csv(path, "utf-8-sig", columns, rows)
    return cut
