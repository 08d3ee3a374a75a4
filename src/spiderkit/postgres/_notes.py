"""The `notes` table."""

from collections.abc import Mapping

from spiderkit.postgres._database import Connection, execute_rows, one_row
from spiderkit.postgres._schema import WRITTEN_SINCE, digest_of, escape, unescape

_INSERT = """
INSERT INTO notes (digest, name, value, worker)
SELECT *, %(worker)s FROM unnest({}) AS new (digest, name, value) ORDER BY digest
ON CONFLICT (digest) DO
"""
_REPLACE = """
UPDATE SET value = excluded.value, worker = excluded.worker, xid = excluded.xid
WHERE notes.value <> excluded.value
"""
_OF_OTHERS = """
SELECT pg_current_snapshot()::text,
    ARRAY(SELECT ARRAY[name, value] FROM notes WHERE {} AND worker <> %(worker)s)
"""


def write(connection: Connection, notes: Mapping[str, str], worker: int, *, replace: bool) -> None:
    rows = [(digest_of(name), escape(name), escape(value)) for name, value in notes.items()]
    query = _INSERT + (_REPLACE if replace else "NOTHING")
    execute_rows(connection, query, "bytea text text", rows, worker=worker)


def read_all(connection: Connection) -> dict[str, str]:
    rows = connection.execute("SELECT name, value FROM notes").fetchall()
    return {unescape(name): unescape(value) for name, value in rows}


def read_since(connection: Connection, since: str, worker: int) -> tuple[str, dict[str, str]]:
    """A new snapshot, and the notes that others have written since the given one, if any."""
    query = _OF_OTHERS.format(WRITTEN_SINCE if since else "true")
    snapshot, rows = one_row(connection, query, since=since, worker=worker)
    return snapshot, {unescape(name): unescape(value) for name, value in rows}
