"""What a mirror remembers between runs, in an SQLite file in its folder.

A file is the mirror's own only if it is named here, and it is named here before it is written.
Each page is committed as it comes, so the next run finishes the work of one that was killed.
"""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from spiderkit import StateError

NAME = ".spiderkit-mirror.db"
FORMAT = 1
MAX_CONTENT = 900_000_000  # SQLite refuses a row of a billion bytes

_APPLICATION_ID = int.from_bytes(b"spkm")
_SCHEMA = f"""
BEGIN;
CREATE TABLE urls (
    key TEXT PRIMARY KEY,
    name TEXT,                        -- of its file, once one is chosen
    mime TEXT,                        -- of its latest content; NULL if it has none
    named_for TEXT,                   -- the type that the name was chosen for
    redirect TEXT,                    -- the key of its target, with any fragment
    gone INTEGER NOT NULL DEFAULT 0,
    depth INTEGER NOT NULL DEFAULT 0
);
-- The template of a page or style sheet stays. Any other body waits here until it is written.
CREATE TABLE contents (key TEXT PRIMARY KEY, is_template INTEGER NOT NULL, content BLOB NOT NULL);
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {FORMAT};
COMMIT;
"""
_DELETE_CONTENT = "DELETE FROM contents WHERE key = ?"


class Row(NamedTuple):
    key: str
    name: str | None
    mime: str | None
    named_for: str | None
    redirect: str | None
    gone: bool


class Content(NamedTuple):
    is_template: bool
    data: bytes


class Manifest:
    """Owns the queries. Each method that writes is one transaction."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._db = database

    def rows(self) -> list[Row]:
        """Every URL: the least deep first, then in the order in which they came."""
        query = f"SELECT {', '.join(Row._fields)} FROM urls ORDER BY depth, rowid"
        return [Row(*row) for row in self._db.execute(query)]

    def name_of(self, key: str, mime: str) -> str | None:
        query = "SELECT name FROM urls WHERE key = ? AND named_for = ?"
        row = self._db.execute(query, (key, mime)).fetchone()
        return row[0] if row else None

    def content_of(self, key: str) -> Content | None:
        query = "SELECT is_template, content FROM contents WHERE key = ?"
        row = self._db.execute(query, (key,)).fetchone()
        return Content(*row) if row else None

    def has_content(self, key: str) -> bool:
        return bool(self._db.execute("SELECT 1 FROM contents WHERE key = ?", (key,)).fetchone())

    def put_content(self, key: str, mime: str, depth: int, content: Content | None) -> None:
        """Record a page. No `content` means that its file is up to date."""
        with self._db:
            self._db.execute(
                "INSERT INTO urls (key, mime, depth) VALUES (?, ?, ?) ON CONFLICT (key) DO UPDATE"
                " SET mime = excluded.mime, redirect = NULL, gone = 0",
                (key, mime, depth),
            )
            if content is None:
                self._db.execute(_DELETE_CONTENT, (key,))
            elif content != self.content_of(key):
                self._db.execute("REPLACE INTO contents VALUES (?, ?, ?)", (key, *content))

    def put_redirect(self, key: str, target: str, depth: int, *, gone: bool) -> None:
        with self._db:
            self._db.execute(
                "INSERT INTO urls (key, redirect, gone, depth) VALUES (?, ?, ?, ?)"
                " ON CONFLICT (key) DO UPDATE"
                " SET redirect = excluded.redirect, gone = excluded.gone",
                (key, target, gone, depth),
            )

    def put_gone(self, key: str) -> None:
        with self._db:
            self._db.execute("UPDATE urls SET gone = 1, redirect = NULL WHERE key = ?", (key,))

    def put_names(self, names: Iterable[tuple[str, str]]) -> None:
        with self._db:
            self._db.executemany(
                "UPDATE urls SET name = ?, named_for = mime WHERE key = ?",
                ((name, key) for key, name in names),
            )

    def drop_content(self, key: str) -> None:
        with self._db:
            self._db.execute(_DELETE_CONTENT, (key,))

    def drop_file(self, key: str) -> None:
        """Forget the URL's file and content, but not where it redirects."""
        with self._db:
            self._db.execute(_DELETE_CONTENT, (key,))
            self._db.execute("DELETE FROM urls WHERE key = ? AND redirect IS NULL", (key,))
            self._db.execute(
                "UPDATE urls SET name = NULL, mime = NULL, named_for = NULL WHERE key = ?", (key,)
            )


@contextmanager
def open_manifest(folder: Path) -> Iterator[Manifest]:
    """The folder's manifest, locked against other runs."""
    path = folder / NAME
    if path.is_symlink():
        raise StateError(f"{path} is a symbolic link, which a mirror does not follow")
    try:
        with closing(sqlite3.connect(path, timeout=0)) as database:
            _prepare(database, path)
            yield Manifest(database)
    except sqlite3.Error as error:
        busy = getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY
        cause = "another mirror is being written to this folder" if busy else error
        raise StateError(f"cannot use {path}: {cause}") from error


def _prepare(database: sqlite3.Connection, path: Path) -> None:
    database.execute("PRAGMA locking_mode = EXCLUSIVE")
    [(application,)] = database.execute("PRAGMA application_id")
    [(version,)] = database.execute("PRAGMA user_version")
    is_new = not database.execute("SELECT 1 FROM sqlite_master").fetchall()
    if not is_new and application != _APPLICATION_ID:
        raise StateError(f"{path} is not the manifest of a mirror")
    if not is_new and version != FORMAT:
        raise StateError(f"{path} is in format {version}, and this spiderkit reads only {FORMAT}")
    database.executescript(
        "PRAGMA auto_vacuum = FULL; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
        + (_SCHEMA if is_new else "BEGIN EXCLUSIVE; COMMIT;")
    )
