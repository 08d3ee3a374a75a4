-- A crawl as format 1 stored it, by pg_dump --inserts. Never edit this file: every version must open it.
SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE SCHEMA spiderkit_old;
SET default_tablespace = '';
SET default_table_access_method = heap;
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
CREATE TABLE spiderkit_old.search_pages (
    digest bytea NOT NULL,
    mark text NOT NULL,
    words tsvector NOT NULL,
    folded text NOT NULL,
    shown bytea NOT NULL
);
CREATE TABLE spiderkit_old.search_state (
    version integer NOT NULL,
    snapshot pg_snapshot NOT NULL
);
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
INSERT INTO spiderkit_old.entries VALUES (1, -7267050868983626447, 0, 0, 1700000000, 0, '\x9b263fbcde7dda06ed6add3d36532fdf', 'done', 'http://example.test/', '{"link":{"url":"http://example.test/","kind":"seed","data":{"id":7}},"last":{"at":1700000000.0,"status":200,"seen_at":1700000000.0,"first_seen_at":1700000000.0,"checksum":"93691720ff"}}');
INSERT INTO spiderkit_old.entries VALUES (6, 2693902437866420394, 1, 0, '-Infinity', 1, '\x2562a9fec949dc9e40b0a541a25a15cb', 'waiting', 'http://down.test/', '{"link":{"url":"http://down.test/","text":"http://down.test/","source":"http://example.test/","depth":1,"line":1}}');
INSERT INTO spiderkit_old.entries VALUES (4, -7267050868983626447, 1, 0, 1700000000, 1, '\x9b263fbc2033ef13b63f9e71d9c55189', 'done', 'http://example.test/copy-2', '{"link":{"url":"http://example.test/copy-2","text":"/copy-2","source":"http://example.test/","depth":1,"line":1},"last":{"at":1700000000.0,"status":200,"seen_at":1700000000.0,"first_seen_at":1700000000.0,"checksum":"f974314ee"}}');
INSERT INTO spiderkit_old.entries VALUES (5, -7267050868983626447, 1, 0, 1700000000, 1, '\x9b263fbc640b85247e9aa4f6f5555b46', 'done', 'http://example.test/gone', '{"link":{"url":"http://example.test/gone","text":"/gone","source":"http://example.test/","depth":1,"line":1},"last":{"at":1700000000.0,"status":404,"seen_at":1700000000.0}}');
INSERT INTO spiderkit_old.entries VALUES (2, -7267050868983626447, 1, 0, 1700000000, 1, '\x9b263fbc86323b93e94ba224a3e0ec2e', 'done', 'http://example.test/old', '{"link":{"url":"http://example.test/old","text":"/old","source":"http://example.test/","depth":1,"line":1},"last":{"at":1700000000.0,"status":301,"seen_at":1700000000.0,"first_seen_at":1700000000.0,"checksum":"f1b6126817"}}');
INSERT INTO spiderkit_old.entries VALUES (3, -7267050868983626447, 1, 0, 1700000000, 1, '\x9b263fbcb9bc7dc2612eab5e2112aaf8', 'done', 'http://example.test/copy-1', '{"link":{"url":"http://example.test/copy-1","text":"/copy-1","source":"http://example.test/","depth":1,"line":1},"last":{"at":1700000000.0,"status":200,"seen_at":1700000000.0,"first_seen_at":1700000000.0,"checksum":"f974314ee"}}');
INSERT INTO spiderkit_old.entries VALUES (10, -7267050868983626447, 2, 0, '-Infinity', 2, '\x9b263fbc9e282ad3c73979a2aeb55812', 'waiting', 'http://example.test/last', '{"link":{"url":"http://example.test/last","text":"/last","source":"http://example.test/deep","depth":2,"line":1}}');
INSERT INTO spiderkit_old.entries VALUES (9, -7267050868983626447, 2, 0, '-Infinity', 2, '\x9b263fbce8c7eb79d65f936c6bc12555', 'waiting', 'http://example.test/later', '{"link":{"url":"http://example.test/later","text":"/later","source":"http://example.test/deep","depth":2,"line":1}}');
INSERT INTO spiderkit_old.entries VALUES (7, -7267050868983626447, 1, 0, 1700000000, 1, '\x9b263fbc9063076176cc0e469100e296', 'done', 'http://example.test/deep', '{"link":{"url":"http://example.test/deep","text":"/deep","source":"http://example.test/","depth":1,"line":1},"last":{"at":1700000000.0,"status":200,"seen_at":1700000000.0,"first_seen_at":1700000000.0,"checksum":"b2a671a136"}}');
INSERT INTO spiderkit_old.entries VALUES (8, -7267050868983626447, 1, 0, 1700000000, 1, '\x9b263fbcf9dab28656669ebc35872807', 'done', 'http://example.test/new', '{"link":{"url":"http://example.test/new","text":"/old","kind":"redirect","source":"http://example.test/old","depth":1},"last":{"at":1700000000.0,"status":200,"seen_at":1700000000.0,"first_seen_at":1700000000.0,"checksum":"6fadfd1221"}}');
INSERT INTO spiderkit_old.format VALUES (1);
INSERT INTO spiderkit_old.hosts VALUES (-7267050868983626447, 'example.test', 0, false, 2, 2, 0, 7, 0, 1798565643.587908);
INSERT INTO spiderkit_old.hosts VALUES (2693902437866420394, 'down.test', 0, false, 1, 1, 0, 0, 0, 1798565644.0796437);
INSERT INTO spiderkit_old.notes VALUES ('\x2445a09f35794964be83b330986c135a', 'seed http://example.test', '', 141766061180431696, '20734');
INSERT INTO spiderkit_old.notes VALUES ('\x5f161c915f161c9149882e0e10124bc5', 'scope', '{\"hosts\": [\"down.test\"], \"domains\": [], \"any_host\": false, \"include\": [], \"exclude\": [[\"/private\", 32]], \"assets\": false, \"external\": \"skip\", \"max_pages_per_host\": null, \"obey_nofollow\": true}', 141766061180431696, '20734');
INSERT INTO spiderkit_old.pages VALUES (1, 141766061180431696, '20739', 200, '\x9b263fbcde7dda06ed6add3d36532fdf', NULL, 'http://example.test/', 'http://example.test/', '{"link":{"url":"http://example.test/","kind":"seed","data":{"id":7}},"fetched_at":1700000000.0,"visit":{"at":1700000000.0,"status":200,"seen_at":1700000000.0,"first_seen_at":1700000000.0,"checksum":"93691720ff"},"response":{"request":{"url":"http://example.test/","headers":[["User-Agent","spiderkit/0.1.0"]]},"status":200,"headers":[["Content-Type","text/html"],["Content-Length","255"],["ETag","\"1\""]]},"document":{"title":"Tea","encoding":"utf-8"},"coding":"zlib","parsed":["links","text","headings","anchors","html"],"content":[]}', '\x78016dcd410ec2201005d0ab10f63a69976664eb05bc00915f69d200c189c6dbcb589bd8ea86f9fc1706965126b8333cd31c3976ee54816444cb7633ec4dac188e96f214acd393c97ff7975c9ebbaed11cfe69bf68bfd16b4e68a6632d51a41c88427ea4bde02664dd4fb57e4101286d978e8d943adebde8479ff4f617f92e5045', '\x');
INSERT INTO spiderkit_old.pages VALUES (4, 141766061180431696, '20746', 200, '\x9b263fbc2033ef13b63f9e71d9c55189', NULL, 'http://example.test/copy-2', 'http://example.test/copy-2', '{"link":{"url":"http://example.test/copy-2","text":"/copy-2","source":"http://example.test/","depth":1,"line":1},"fetched_at":1700000000.0,"visit":{"at":1700000000.0,"status":200,"seen_at":1700000000.0,"first_seen_at":1700000000.0,"checksum":"f974314ee"},"duplicate_of":"http://example.test/copy-1","response":{"request":{"url":"http://example.test/copy-2","headers":[["User-Agent","spiderkit/0.1.0"]]},"status":200,"headers":[["Content-Type","text/html"],["Content-Length","14"]]},"document":{"encoding":"utf-8"},"coding":"zlib","parsed":["links","text","headings","anchors","html"],"content":[]}', '\x78010bc94855284ecc4d5528cf2f4a290600257c0537', '\x');
INSERT INTO spiderkit_old.pages VALUES (5, 141766061180431696, '20746', 404, '\x9b263fbc640b85247e9aa4f6f5555b46', NULL, 'http://example.test/gone', 'http://example.test/gone', '{"link":{"url":"http://example.test/gone","text":"/gone","source":"http://example.test/","depth":1,"line":1},"fetched_at":1700000000.0,"visit":{"at":1700000000.0,"status":404,"seen_at":1700000000.0},"response":{"request":{"url":"http://example.test/gone","headers":[["User-Agent","spiderkit/0.1.0"]]},"status":404,"headers":[["Content-Type","text/html"],["Content-Length","0"]]},"document":{},"coding":"identity","parsed":[],"content":[]}', '\x', '\x');
INSERT INTO spiderkit_old.pages VALUES (2, 141766061180431696, '20746', 301, '\x9b263fbc86323b93e94ba224a3e0ec2e', NULL, 'http://example.test/old', 'http://example.test/old', '{"link":{"url":"http://example.test/old","text":"/old","source":"http://example.test/","depth":1,"line":1},"fetched_at":1700000000.0,"visit":{"at":1700000000.0,"status":301,"seen_at":1700000000.0,"first_seen_at":1700000000.0,"checksum":"f1b6126817"},"response":{"request":{"url":"http://example.test/old","headers":[["User-Agent","spiderkit/0.1.0"]]},"status":301,"headers":[["Content-Type","text/html"],["Content-Length","0"],["Location","/new"]]},"document":{},"coding":"identity","parsed":[],"content":["links"]}', '\x', '\x7801758d410ac3301003ffa273a8e975bf527208b1204bb68eb1376dc0f8ef35941e7bd4a0911a4cd35e210dafc534421e0d67310836f72c21f05a9ed97873560f896f4c705e3e0ae1b038d2ae6968288c5ab8fa20f538cbca3f135f2932fb06b9f77982a6dff5dcfb07eca030ed');
INSERT INTO spiderkit_old.pages VALUES (3, 141766061180431696, '20746', 200, '\x9b263fbcb9bc7dc2612eab5e2112aaf8', NULL, 'http://example.test/copy-1', 'http://example.test/copy-1', '{"link":{"url":"http://example.test/copy-1","text":"/copy-1","source":"http://example.test/","depth":1,"line":1},"fetched_at":1700000000.0,"visit":{"at":1700000000.0,"status":200,"seen_at":1700000000.0,"first_seen_at":1700000000.0,"checksum":"f974314ee"},"response":{"request":{"url":"http://example.test/copy-1","headers":[["User-Agent","spiderkit/0.1.0"]]},"status":200,"headers":[["Content-Type","text/html"],["Content-Length","14"]]},"document":{"encoding":"utf-8"},"coding":"zlib","parsed":["links","text","headings","anchors","html"],"content":[]}', '\x78010bc94855284ecc4d5528cf2f4a290600257c0537', '\x');
INSERT INTO spiderkit_old.pages VALUES (6, 141766061180431696, '20750', 200, '\x9b263fbc9063076176cc0e469100e296', NULL, 'http://example.test/deep', 'http://example.test/deep', '{"link":{"url":"http://example.test/deep","text":"/deep","source":"http://example.test/","depth":1,"line":1},"fetched_at":1700000000.0,"visit":{"at":1700000000.0,"status":200,"seen_at":1700000000.0,"first_seen_at":1700000000.0,"checksum":"b2a671a136"},"response":{"request":{"url":"http://example.test/deep","headers":[["User-Agent","spiderkit/0.1.0"]]},"status":200,"headers":[["Content-Type","text/html"],["Content-Length","54"]]},"document":{"encoding":"utf-8"},"coding":"zlib","parsed":["links","text","headings","anchors","html"],"content":[]}', '\x7801b34954c8284a4db355d2cf492c492d52b283d036fa89760a364872c52560a9e212b00c00d7aa10eb', '\x');
INSERT INTO spiderkit_old.pages VALUES (7, 141766061180431696, '20750', 200, '\x9b263fbcf9dab28656669ebc35872807', NULL, 'http://example.test/new', 'http://example.test/new', '{"link":{"url":"http://example.test/new","text":"/old","kind":"redirect","source":"http://example.test/old","depth":1},"fetched_at":1700000000.0,"visit":{"at":1700000000.0,"status":200,"seen_at":1700000000.0,"first_seen_at":1700000000.0,"checksum":"6fadfd1221"},"response":{"request":{"url":"http://example.test/new","headers":[["User-Agent","spiderkit/0.1.0"]]},"status":200,"headers":[["Content-Type","text/html"],["Content-Length","33"]]},"document":{"title":"Th\u00e9 noir","encoding":"utf-8"},"coding":"zlib","parsed":["links","text","headings","anchors","html"],"content":[]}', '\x7801b329c92cc949b50bc938bc52212f3fb3c8461f22e09493989cad50929a0800dbdc0c9f', '\x');
INSERT INTO spiderkit_old.search_pages VALUES ('\x9b263fbcde7dda06ed6add3d36532fdf', '93691720ff http://example.test/', '''1'':1 ''2'':1 ''copy'':1,2 ''deep'':1 ''down'':1 ''gone'':1 ''green'':1B,2 ''http'':1 ''old'':1 ''private'':1 ''tea'':1A,2B,3 ''test'':1', ' tea | green tea |  | green tea old copy 1 copy 2 gone http down test deep private ', '\x78010b494d64702f4a4dcd5328494d54d0cfcf4951d04fce2fa8d43584d2460afae9f979a90a1925250556fafa29f9e5797a25a9c525fa0afa29a9a9050afa054599658925a90068771841');
INSERT INTO spiderkit_old.search_pages VALUES ('\x9b263fbcb9bc7dc2612eab5e2112aaf8', 'f974314ee http://example.test/copy-1', '''same'':1 ''the'':1 ''words'':1', '  |  |  | the same words ', '\x78016308c94855284ecc4d5528cf2f4a290600257d0537');
INSERT INTO spiderkit_old.search_pages VALUES ('\x9b263fbc2033ef13b63f9e71d9c55189', 'f974314ee http://example.test/copy-2', '''same'':1 ''the'':1 ''words'':1', '  |  |  | the same words ', '\x78016308c94855284ecc4d5528cf2f4a290600257d0537');
INSERT INTO spiderkit_old.search_pages VALUES ('\x9b263fbc9063076176cc0e469100e296', 'b2a671a136 http://example.test/deep', '''last'':1 ''later'':1', '  |  |  | later last ', '\x780163d0cf492c492d520052c525001ae1044b');
INSERT INTO spiderkit_old.search_pages VALUES ('\x9b263fbcf9dab28656669ebc35872807', '6fadfd1221 http://example.test/new', '''black'':1 ''noir'':1A ''tea'':1 ''the'':1A', ' the noir |  |  | black tea ', '\x78010bc938bc52212f3fb388c1292731395ba1243511004c440738');
INSERT INTO spiderkit_old.search_state VALUES (1, '20756:20756:');
SELECT pg_catalog.setval('spiderkit_old.entry_order', 10, true);
SELECT pg_catalog.setval('spiderkit_old.page_order', 7, true);
SELECT pg_catalog.setval('spiderkit_old.workers_epoch_seq', 1, true);
ALTER TABLE ONLY spiderkit_old.entries
    ADD CONSTRAINT entries_pkey PRIMARY KEY (digest);
ALTER TABLE ONLY spiderkit_old.hosts
    ADD CONSTRAINT hosts_pkey PRIMARY KEY (id);
ALTER TABLE ONLY spiderkit_old.notes
    ADD CONSTRAINT notes_pkey PRIMARY KEY (digest);
ALTER TABLE ONLY spiderkit_old.pages
    ADD CONSTRAINT pages_pkey PRIMARY KEY (digest);
ALTER TABLE ONLY spiderkit_old.search_pages
    ADD CONSTRAINT search_pages_pkey PRIMARY KEY (digest);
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
CREATE INDEX search_words ON spiderkit_old.search_pages USING gin (words);
