"""The full-text index, in the crawl's own file. A reader makes it, and updates it as it searches.

It is made from the pages alone, so an index of another version is simply made again.
"""

import sqlite3
from collections.abc import Sequence

from spiderkit._sqlite.connection import Connection
from spiderkit._sqlite.store import SELECT_PAGES, page_from
from spiderkit._store.search import Fields, Match, Phrase, content_mark, fields_of, is_searchable

_VERSION = 1
_BATCH_PAGES = 500
_BATCH_BYTES = 8_000_000  # the crawl cannot write during a batch

_SCHEMA = (
    "DROP TRIGGER IF EXISTS search_forget",
    *(f"DROP TABLE IF EXISTS search_{name}" for name in ("state", "pages", "words", "deleted")),
    "CREATE TABLE search_state (version INTEGER NOT NULL, seq INTEGER NOT NULL)",
    f"INSERT INTO search_state VALUES ({_VERSION}, 0)",
    "CREATE TABLE search_pages"
    " (id INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, mark TEXT, url TEXT, shown BLOB)",
    "CREATE VIRTUAL TABLE search_words"
    " USING fts5(title, headings, summary, body, tokenize = 'ascii')",
    "CREATE TABLE search_deleted (key TEXT NOT NULL)",
    "CREATE TRIGGER search_forget AFTER DELETE ON pages"
    " BEGIN INSERT INTO search_deleted VALUES (old.key); END",
)
_PROGRESS = """
SELECT version, seq, (SELECT coalesce(max(seq), 0) FROM pages),
       EXISTS (SELECT 1 FROM search_deleted)
FROM search_state
"""
_SEARCH = """
SELECT url, score, shown
FROM (SELECT rowid, -bm25(search_words, 10, 4, 4, 1) AS score FROM search_words
      WHERE search_words MATCH ? ORDER BY score DESC LIMIT ?) AS best
JOIN search_pages ON id = best.rowid ORDER BY score DESC, id
"""


def search(connection: Connection, phrases: Sequence[Phrase], limit: int) -> list[Match]:
    _update(connection)
    query = " ".join(f'"{" ".join(phrase)}"' for phrase in phrases)  # words hold no quotes
    return list(map(Match._make, connection.execute(_SEARCH, (query, limit))))


def _update(connection: Connection) -> None:
    if _progress(connection) is None:
        with connection.transaction():
            if _progress(connection) is None:  # another reader may have come first
                for statement in _SCHEMA:
                    connection.execute(statement)
    indexed, newest, any_deleted = _progress(connection) or (0, 0, False)
    if any_deleted:
        with connection.transaction():
            gone = "SELECT key FROM search_deleted WHERE key NOT IN (SELECT key FROM pages)"
            for (key,) in connection.execute(gone).fetchall():
                _remove(connection, key)
            connection.execute("DELETE FROM search_deleted")
    while indexed < newest:
        indexed = _index_batch(connection, indexed, newest)


def _progress(connection: Connection) -> tuple[int, int, bool] | None:
    """How far the index and the pages go, and whether any were deleted. None without an index."""
    try:
        version, indexed, newest, any_deleted = connection.execute(_PROGRESS).fetchone()
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode != sqlite3.SQLITE_ERROR:  # anything but a missing table
            raise
        return None
    return (indexed, newest, any_deleted) if version == _VERSION else None


def _index_batch(connection: Connection, after: int, newest: int) -> int:
    """Returns the `seq` that it got to. The parsing is done before the write lock is taken."""
    listing = "SELECT seq FROM pages WHERE seq > ? AND seq <= ? ORDER BY seq LIMIT ?"
    changes: list[tuple[int, str, str | None, str, Fields | None]] = []
    reached, size = newest, 0
    for (reached,) in connection.execute(listing, (after, newest, _BATCH_PAGES)).fetchall():
        for row in connection.execute(f"{SELECT_PAGES} WHERE seq = ?", (reached,)).fetchall():
            page = page_from(row)
            mark = content_mark(page)
            same = "SELECT 1 FROM search_pages WHERE key = ? AND mark = ?"
            if not is_searchable(page):
                changes.append((reached, page.key, mark, page.url, None))
            elif not connection.execute(same, (page.key, mark)).fetchall():
                fields = fields_of(page)
                changes.append((reached, page.key, mark, page.url, fields))
                size += len(fields.body)
        if size > _BATCH_BYTES:
            break
    with connection.transaction():
        for seq, key, mark, url, maybe_fields in changes:
            # A page that was replaced or deleted meanwhile is left to the next update.
            if connection.execute("SELECT 1 FROM pages WHERE seq = ?", (seq,)).fetchall():
                _remove(connection, key)
                if maybe_fields is not None:
                    _insert(connection, key, mark, url, maybe_fields)
        connection.execute("UPDATE search_state SET seq = max(seq, ?)", (reached,))
    return reached


def _insert(connection: Connection, key: str, mark: str | None, url: str, fields: Fields) -> None:
    row = connection.execute(
        "INSERT INTO search_pages (key, mark, url, shown) VALUES (?, ?, ?, ?)",
        (key, mark, url, fields.shown),
    )
    connection.execute(
        "INSERT INTO search_words (rowid, title, headings, summary, body) VALUES (?, ?, ?, ?, ?)",
        (row.lastrowid, fields.title, fields.headings, fields.summary, fields.body),
    )


def _remove(connection: Connection, key: str) -> None:
    row = "SELECT id FROM search_pages WHERE key = ?"
    connection.execute(f"DELETE FROM search_words WHERE rowid = ({row})", (key,))
    connection.execute("DELETE FROM search_pages WHERE key = ?", (key,))
