-- A dump of a file that the server of commit 4985d13 wrote. It had no migrations.
BEGIN TRANSACTION;
CREATE TABLE deleted_threads (thread TEXT PRIMARY KEY);
INSERT INTO "deleted_threads" VALUES('gone');
CREATE TABLE messages (
    thread TEXT NOT NULL,
    id TEXT NOT NULL,
    position INTEGER NOT NULL,
    role TEXT,
    json TEXT,
    PRIMARY KEY (thread, id)
  );
INSERT INTO "messages" VALUES('t','u1',0,'user','{"id":"u1","role":"user","parts":[{"type":"text","text":"Hi"}]}');
INSERT INTO "messages" VALUES('t','e3d73534-d1b3-476a-8319-83a8222e3bb3',1,'assistant','{"id":"e3d73534-d1b3-476a-8319-83a8222e3bb3","role":"assistant","parts":[{"type":"step-start"},{"type":"reasoning","id":"reasoning","text":"Hm","state":"done"},{"type":"text","text":"Héllo\u0000 \ud83d","state":"done"},{"type":"source-url","sourceId":"673138e7-8030-4032-836b-739071e43a69","url":"https://example.com/","title":"A"}]}');
INSERT INTO "messages" VALUES('t','u2',2,'user','{"id":"u2","role":"user","parts":[{"type":"text","text":"Tea?"}]}');
INSERT INTO "messages" VALUES('t','u3',4,'user','{"id":"u3","role":"user","parts":[{"type":"text","text":"Well?"}]}');
INSERT INTO "messages" VALUES('t','a2',3,'assistant','{"id":"a2","role":"assistant","parts":[{"type":"text","text":"Lea"}],"metadata":{"replykeep":{"outcome":"stopped"}}}');
INSERT INTO "messages" VALUES('t','a3',5,'assistant',NULL);
INSERT INTO "messages" VALUES('t','unborn',6,NULL,NULL);
INSERT INTO "messages" VALUES('other','u1',0,'user','{"id":"u1","role":"user","parts":[{"type":"text","text":"Elsewhere"}]}');
CREATE INDEX messages_in_order ON messages (thread, position);
COMMIT;
