-- Written by spiderkit 0.1.0, which counted failed URLs as done.
CREATE SCHEMA spiderkit_old;
CREATE TABLE spiderkit_old.entries (
    id bigint NOT NULL,
    host bigint NOT NULL,
    rank double precision NOT NULL,
    due double precision DEFAULT 0 NOT NULL,
    visited_at double precision NOT NULL,
    depth integer NOT NULL,
    digest bytea NOT NULL,
    state text DEFAULT 'waiting'::text NOT NULL,
    key text NOT NULL,
    entry text NOT NULL
);
CREATE SEQUENCE spiderkit_old.entry_order
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
CREATE TABLE spiderkit_old.format (
    version integer NOT NULL
);
CREATE TABLE spiderkit_old.hosts (
    id bigint NOT NULL,
    name text NOT NULL,
    owner bigint DEFAULT 0 NOT NULL,
    changed boolean NOT NULL,
    rank double precision NOT NULL,
    waiting bigint NOT NULL,
    deferred bigint NOT NULL,
    done bigint NOT NULL,
    delay double precision NOT NULL,
    not_before double precision NOT NULL
)
WITH (fillfactor='50');
CREATE TABLE spiderkit_old.notes (
    digest bytea NOT NULL,
    name text NOT NULL,
    value text NOT NULL,
    worker bigint NOT NULL,
    xid xid8 DEFAULT pg_current_xact_id() NOT NULL
);
CREATE SEQUENCE spiderkit_old.page_order
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
CREATE TABLE spiderkit_old.pages (
    seq bigint NOT NULL,
    worker bigint NOT NULL,
    xid xid8 DEFAULT pg_current_xact_id() NOT NULL,
    status integer,
    digest bytea NOT NULL,
    alias bytea,
    key text NOT NULL,
    url text NOT NULL,
    meta text NOT NULL,
    body bytea NOT NULL,
    content bytea NOT NULL
);
ALTER TABLE ONLY spiderkit_old.pages ALTER COLUMN body SET STORAGE EXTERNAL;
ALTER TABLE ONLY spiderkit_old.pages ALTER COLUMN content SET STORAGE EXTERNAL;
CREATE TABLE spiderkit_old.workers (
    epoch bigint NOT NULL,
    worker bigint NOT NULL,
    lease interval NOT NULL,
    seen_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    batch bigint DEFAULT 0 NOT NULL,
    load integer,
    busy boolean DEFAULT true NOT NULL
);
ALTER TABLE spiderkit_old.workers ALTER COLUMN epoch ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME spiderkit_old.workers_epoch_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
INSERT INTO spiderkit_old.entries VALUES (4, -7267050868983626447, 0, 1700000003, 1700000003, 0, '\x9b263fbc699c2a732df77297a0d2ad46', 'done', 'http://example.test/timeout', '{"link":{"url":"http://example.test/timeout","kind":"seed"},"last":{"at":1700000003.0}}');
INSERT INTO spiderkit_old.entries VALUES (1, -7267050868983626447, 0, 1700000003, 1700000003, 0, '\x9b263fbc8aa15b17df8ee26e2f53d244', 'done', 'http://example.test/503', '{"link":{"url":"http://example.test/503","kind":"seed"},"last":{"at":1700000003.0}}');
INSERT INTO spiderkit_old.entries VALUES (3, -7267050868983626447, 0, 0, 1700000000, 0, '\x9b263fbca892f3a5706e3951f95e72a2', 'done', 'http://example.test/404', '{"link":{"url":"http://example.test/404","kind":"seed"},"last":{"at":1700000000.0,"status":404,"seen_at":1700000000.0}}');
INSERT INTO spiderkit_old.entries VALUES (2, -7267050868983626447, 0, 0, 1700000000, 0, '\x9b263fbcb660fe5e59a5960d39e134c5', 'done', 'http://example.test/200', '{"link":{"url":"http://example.test/200","kind":"seed"},"last":{"at":1700000000.0,"status":200,"seen_at":1700000000.0,"first_seen_at":1700000000.0,"checksum":"000000000"}}');
INSERT INTO spiderkit_old.entries VALUES (5, -7267050868983626447, 0, 0, 1700000000, 0, '\x9b263fbcdddeb727d98953ca904122cc', 'done', 'http://example.test/500 POST cce49c794e9660db55f566774e03b6af', '{"link":{"url":"http://example.test/500","kind":"seed","request":{"url":"http://example.test/500","method":"POST","body":"a=1"}},"last":{"at":1700000000.0}}');
INSERT INTO spiderkit_old.format VALUES (1);
INSERT INTO spiderkit_old.hosts VALUES (-7267050868983626447, 'example.test', 0, false, 'Infinity', 0, 0, 5, 0, 1798574490.503358);
INSERT INTO spiderkit_old.notes VALUES ('\x2445a09f35794964be83b330986c135a', 'seed http://example.test', '', 3893067067348408414, '732');
INSERT INTO spiderkit_old.pages VALUES (5, 3893067067348408414, '736', NULL, '\x9b263fbc699c2a732df77297a0d2ad46', NULL, 'http://example.test/timeout', 'http://example.test/timeout', '{"link":{"url":"http://example.test/timeout","kind":"seed"},"fetched_at":1700000003.0,"visit":{"at":1700000003.0},"response":{"request":{"url":"http://example.test/timeout","headers":[["User-Agent","spiderkit/0.1.0"]]},"headers":[],"error":{"kind":"timeout","message":"no answer"}},"document":{},"coding":"identity","parsed":[],"content":[]}', '\x', '\x');
INSERT INTO spiderkit_old.pages VALUES (4, 3893067067348408414, '736', 503, '\x9b263fbc8aa15b17df8ee26e2f53d244', NULL, 'http://example.test/503', 'http://example.test/503', '{"link":{"url":"http://example.test/503","kind":"seed"},"fetched_at":1700000003.0,"visit":{"at":1700000003.0},"response":{"request":{"url":"http://example.test/503","headers":[["User-Agent","spiderkit/0.1.0"]]},"status":503,"headers":[]},"document":{},"coding":"identity","parsed":[],"content":[]}', '\x', '\x');
INSERT INTO spiderkit_old.pages VALUES (2, 3893067067348408414, '736', 404, '\x9b263fbca892f3a5706e3951f95e72a2', NULL, 'http://example.test/404', 'http://example.test/404', '{"link":{"url":"http://example.test/404","kind":"seed"},"fetched_at":1700000000.0,"visit":{"at":1700000000.0,"status":404,"seen_at":1700000000.0},"response":{"request":{"url":"http://example.test/404","headers":[["User-Agent","spiderkit/0.1.0"]]},"status":404,"headers":[]},"document":{},"coding":"identity","parsed":[],"content":[]}', '\x', '\x');
INSERT INTO spiderkit_old.pages VALUES (1, 3893067067348408414, '736', 200, '\x9b263fbcb660fe5e59a5960d39e134c5', NULL, 'http://example.test/200', 'http://example.test/200', '{"link":{"url":"http://example.test/200","kind":"seed"},"fetched_at":1700000000.0,"visit":{"at":1700000000.0,"status":200,"seen_at":1700000000.0,"first_seen_at":1700000000.0,"checksum":"000000000"},"response":{"request":{"url":"http://example.test/200","headers":[["User-Agent","spiderkit/0.1.0"]]},"status":200,"headers":[]},"document":{},"coding":"identity","parsed":[],"content":[]}', '\x', '\x');
INSERT INTO spiderkit_old.pages VALUES (3, 3893067067348408414, '736', 500, '\x9b263fbcdddeb727d98953ca904122cc', '\x9b263fbcc76506e297695967d9a17429', 'http://example.test/500 POST cce49c794e9660db55f566774e03b6af', 'http://example.test/500', '{"link":{"url":"http://example.test/500","kind":"seed","request":{"url":"http://example.test/500","method":"POST","body":"a=1"}},"fetched_at":1700000000.0,"visit":{"at":1700000000.0},"response":{"request":{"url":"http://example.test/500","method":"POST","headers":[["User-Agent","spiderkit/0.1.0"]],"body":"a=1"},"status":500,"headers":[]},"document":{},"coding":"identity","parsed":[],"content":[]}', '\x', '\x');
SELECT pg_catalog.setval('spiderkit_old.entry_order', 5, true);
SELECT pg_catalog.setval('spiderkit_old.page_order', 5, true);
SELECT pg_catalog.setval('spiderkit_old.workers_epoch_seq', 1, true);
ALTER TABLE ONLY spiderkit_old.entries
    ADD CONSTRAINT entries_pkey PRIMARY KEY (digest);
ALTER TABLE ONLY spiderkit_old.hosts
    ADD CONSTRAINT hosts_pkey PRIMARY KEY (id);
ALTER TABLE ONLY spiderkit_old.notes
    ADD CONSTRAINT notes_pkey PRIMARY KEY (digest);
ALTER TABLE ONLY spiderkit_old.pages
    ADD CONSTRAINT pages_pkey PRIMARY KEY (digest);
ALTER TABLE ONLY spiderkit_old.workers
    ADD CONSTRAINT workers_pkey PRIMARY KEY (epoch);
CREATE INDEX entries_deferred ON spiderkit_old.entries USING btree (digest) WHERE (state = 'deferred'::text);
CREATE INDEX entries_delayed ON spiderkit_old.entries USING btree (host) WHERE (state = 'delayed'::text);
CREATE INDEX entries_waiting ON spiderkit_old.entries USING btree (host, rank, id) WHERE (state = 'waiting'::text);
CREATE INDEX hosts_owned ON spiderkit_old.hosts USING btree (owner, ((waiting > 0)), rank);
CREATE INDEX notes_xid ON spiderkit_old.notes USING btree (xid);
CREATE INDEX pages_alias ON spiderkit_old.pages USING btree (alias) WHERE (alias IS NOT NULL);
CREATE INDEX pages_seq ON spiderkit_old.pages USING btree (seq);
CREATE INDEX pages_xid ON spiderkit_old.pages USING btree (xid);
