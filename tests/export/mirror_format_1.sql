-- A mirror's manifest as format 1 stored it. Never edit this file: every version must open it.
-- The mirror's files are in mirror_format_1.json.
PRAGMA auto_vacuum = 1;
PRAGMA application_id = 1936747373;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE contents (key TEXT PRIMARY KEY, is_template INTEGER NOT NULL, content BLOB NOT NULL);
INSERT INTO "contents" VALUES('http://example.test/',1,X'78018DD0BD0E82301405E0DDA7686AD81AB054400C608C8F41181AB888B102D20EF8F69632181320DDBF737F4E9EC704B10341B851AA3F7B1E8CFCD50B701548E5715C10940794A0E8B8423A5119143382288D56D4BD6BC130CA42ED423D7171A1E00A86199EF4513ED5531761C96BE7C69C6B7C79A7D4047CE6EB4010AC04AAAE9C59AC195B3D54BAA594B828760947CD0075BAB89DEF479C8947FB4C3C9E6DCAA91E3B692AB2A3734B76F6BF28BBCCD4D54F4E7FA201442AD547806C00D446357381D917E630C232');
INSERT INTO "contents" VALUES('http://example.test/a',1,X'78018B8EB6D451300262A58C9292022B7DFDD48AC4DC829C54BD92D4E2127DA5581D8568130B1D0573231C2AD2F3F352C1AA2C0D75140C0DCD7028CB492C492D528A8DE5B24954C8284A4DB3C56E9D5D4E665EB68D7EA21D5E65603B89530AB117AE160012484DE5');
INSERT INTO "contents" VALUES('http://example.test/gone',1,X'78018B8EE5B229B02BCECFCF5348CFCF4B050026F20535');
INSERT INTO "contents" VALUES('http://example.test/caf%C3%A9?q=1',1,X'78018B8EE5B2C94D2D495448CE482C2A4E2DB1552A2D49D3B550D2B7B329B04B4E4C3BBC1200C4CF0BD2');
INSERT INTO "contents" VALUES('http://example.test/doc',1,X'78018B8EE5B229B02BCECFCF53485408707103002A7704E7');
INSERT INTO "contents" VALUES('http://example.test/s.css',1,X'78018B8E3634D7513031D25150CA282929B0D2D74FAD48CC2DC849D52B492D2ED1CFD42BC84B578A8DE52AA84E4A4CCE4E2FCA2FCD4BB12A2DCAD1C0A95AB31600923F1D05');
CREATE TABLE urls (
    key TEXT PRIMARY KEY,
    name TEXT,                        -- of its file, once one is chosen
    mime TEXT,                        -- of its latest content; NULL if it has none
    named_for TEXT,                   -- the type that the name was chosen for
    redirect TEXT,                    -- the key of its target, with any fragment
    gone INTEGER NOT NULL DEFAULT 0,
    depth INTEGER NOT NULL DEFAULT 0
);
INSERT INTO "urls" VALUES('http://example.test/','example.test/index.html','text/html','text/html',NULL,0,0);
INSERT INTO "urls" VALUES('http://example.test/a','example.test/a.html','text/html','text/html',NULL,0,1);
INSERT INTO "urls" VALUES('http://example.test/old',NULL,NULL,NULL,'http://example.test/a#top',1,1);
INSERT INTO "urls" VALUES('http://example.test/gone','example.test/gone.html','text/html','text/html',NULL,1,1);
INSERT INTO "urls" VALUES('http://example.test/caf%C3%A9?q=1','example.test/café@q=1.html','text/html','text/html',NULL,0,1);
INSERT INTO "urls" VALUES('http://example.test/doc','example.test/doc.html','text/html','text/html',NULL,0,1);
INSERT INTO "urls" VALUES('http://example.test/s.css','example.test/s.css','text/css','text/css',NULL,0,1);
INSERT INTO "urls" VALUES('http://example.test/i.png','example.test/i.png','image/png','image/png',NULL,0,2);
COMMIT;
