"""The full-text index. A reader makes it, and brings it up to date as it searches.

Words are split and folded here, as for every back end, so no parser or locale of the server has a
say. A tsvector keeps too few positions to find every phrase: the index finds the pages that have
all the words, and a phrase is then looked for in their text.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from hashlib import sha256

from spiderkit._records import Page
from spiderkit._store.search import Match, Phrase, content_mark, fields_of, is_searchable
from spiderkit.postgres import _pages
from spiderkit.postgres._database import Connection, execute_rows, one_row
from spiderkit.postgres._schema import digest_of, escape, unescape

_VERSION = 2
_LONGEST_WORD = 200
_PLACES_PER_WORD = 16  # Later ones hardly change ts_rank.
_VECTOR_BYTES = 1_000_000  # PostgreSQL refuses a little more.
_PURGE_AFTER = 200

_LOCK_KEY = "'format'::regclass::oid::int8"
# Every page up to `position` is indexed. 0.1.0 asks for `snapshot` before it rebuilds the index.
_TABLES = f"""
DROP TABLE IF EXISTS search_state, search_pages;
CREATE TABLE search_state (version integer NOT NULL, position bigint NOT NULL, snapshot text);
INSERT INTO search_state VALUES ({_VERSION}, 0);
CREATE TABLE search_pages (
    digest bytea PRIMARY KEY,
    seq bigint NOT NULL,
    mark text NOT NULL,
    words tsvector NOT NULL,
    folded text NOT NULL,
    shown bytea NOT NULL
);
CREATE INDEX search_words ON search_pages USING gin (words);
"""
_IS_CURRENT = f"SELECT FROM search_state WHERE version = {_VERSION}"
# Format 1 has no `writes_after`, so there a worker may yet commit any number.
_PROGRESS = f"""
SELECT position, least({_pages.LAST_NUMBER}, (
    SELECT min(coalesce((to_jsonb(workers) ->> 'writes_after')::int8, 0)) FROM workers
)), {_pages.LAST_NUMBER} FROM search_state
"""
_NOT_INDEXED = """seq > %s AND seq <= %s AND seq IS DISTINCT FROM (
    SELECT seq FROM search_pages WHERE digest = pages.digest
)"""
_RENUMBER_UNCHANGED = """
UPDATE search_pages AS old SET seq = new.seq FROM unnest({}) AS new (digest, seq, mark)
WHERE old.digest = new.digest AND old.mark = new.mark RETURNING old.digest
"""
_INSERT = """
INSERT INTO search_pages SELECT digest, seq, mark, words::tsvector, folded, shown
FROM unnest({}) AS new (digest, seq, mark, words, folded, shown)
"""
_PURGE = """
DELETE FROM search_pages WHERE NOT EXISTS (SELECT FROM pages WHERE digest = search_pages.digest)
"""
_SEARCH = """
SELECT url, ts_rank('{0.1, 0.4, 0.4, 1}', words, %(any)s::tsquery, 1) AS score, shown
FROM search_pages JOIN pages USING (digest)
WHERE words @@ %(all)s::tsquery AND NOT EXISTS (
    SELECT FROM unnest(%(phrases)s::text[]) AS phrase WHERE strpos(folded, phrase) = 0
)
ORDER BY score DESC, pages.seq LIMIT %(limit)s
"""


def search(connection: Connection, phrases: Sequence[Phrase], limit: int) -> list[Match]:
    connection.execute(f"SELECT pg_advisory_lock({_LOCK_KEY})")
    try:
        _update(connection)
    finally:
        if not connection.closed:
            connection.execute(f"SELECT pg_advisory_unlock({_LOCK_KEY})")
    plain = [_ascii(" ".join(phrase)) for phrase in phrases]
    words = [_lexeme(word) for word in dict.fromkeys(" ".join(plain).split())]
    query = {
        "all": " & ".join(words),
        "any": " | ".join(words),
        "phrases": [f" {phrase} " for phrase in plain if " " in phrase],
        "limit": min(limit, 2**62),
    }
    rows = connection.execute(_SEARCH, query).fetchall()
    return [Match(unescape(url), score, shown) for url, score, shown in rows]


def _update(connection: Connection) -> None:
    (exists,) = one_row(connection, "SELECT to_regclass('search_state') IS NOT NULL")
    if not (exists and connection.execute(_IS_CURRENT).rowcount):
        connection.execute(_TABLES)
    after, settled, last = one_row(connection, _PROGRESS)
    count = 0
    while pages := _pages.read_some(connection, _NOT_INDEXED, after, last):
        _index(connection, pages)
        after, count = max(pages), count + len(pages)
    if count >= _PURGE_AFTER:  # Until then, the join keeps deleted pages out of the hits.
        connection.execute(_PURGE)
    if count:  # With nothing new, a search needs no right to write.
        connection.execute("UPDATE search_state SET position = greatest(position, %s)", [settled])


def _index(connection: Connection, pages: Mapping[int, Page]) -> None:
    changed = {digest_of(page.key): page for page in pages.values()}
    wanted = {
        digest_of(page.key): (number, escape(content_mark(page) or ""))
        for number, page in pages.items()
        if is_searchable(page)
    }
    marked = [(digest, number, mark) for digest, (number, mark) in wanted.items() if mark]
    for (digest,) in execute_rows(connection, _RENUMBER_UNCHANGED, "bytea int8 text", marked):
        del changed[digest], wanted[digest]
    rows = [(digest, *labels, *_columns(changed[digest])) for digest, labels in wanted.items()]
    with connection.transaction():
        _pages.delete(connection, "search_pages", [page.key for page in changed.values()])
        execute_rows(connection, _INSERT, "bytea int8 text text text bytea", rows)


def _columns(page: Page) -> tuple[str, str, bytes]:
    fields = fields_of(page)
    texts = [_ascii(text) for text in (fields.title, fields.headings, fields.summary, fields.body)]
    weights: defaultdict[str, list[str]] = defaultdict(list)
    for weight, text in zip("ABCD", texts, strict=True):
        for word in text.split():
            weights[word].append(weight)
    vector, size = [], 0
    for word, found in weights.items():
        # Ranking needs each use of a word and its weight, but not its true position.
        places = [f"{n}{weight}" for n, weight in enumerate(found[:_PLACES_PER_WORD], 1)]
        lexeme = _lexeme(word)
        size += len(lexeme) + 3 + 2 * len(places)
        if size > _VECTOR_BYTES:
            break
        vector.append(f"{lexeme}:{','.join(places)}")
    return " ".join(vector), f" {' | '.join(texts)} ", fields.shown


def _ascii(words: str) -> str:
    """As letters, digits and underscores, which need no quotes and suit any server encoding."""
    return words.encode("unicode_escape").decode().replace("\\", "_")


def _lexeme(word: str) -> str:
    return word if len(word) <= _LONGEST_WORD else sha256(word.encode()).hexdigest()
