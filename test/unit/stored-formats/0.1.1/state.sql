CREATE TABLE records (kind TEXT, id TEXT, json TEXT NOT NULL, PRIMARY KEY (kind, id));
INSERT INTO records VALUES ('secret', 'mysql root@127.0.0.1:23308 password f141a1711bfcd2ff6498d244e51436fb', '{"stamp":"85412a84-7d58-4e76-9a31-fa9039b633d7","empty":true}');
INSERT INTO records VALUES ('connection', '23727906-261f-4bbd-915b-8972eca631fa', '{"id":"23727906-261f-4bbd-915b-8972eca631fa","name":"Shop","role":"source","spec":{"kind":"mysql","user":"root","host":"127.0.0.1","port":23308}}');
INSERT INTO records VALUES ('draft', 'draft', '{"id":"draft","step":"mapping","task":{"version":1,"name":"next","sources":{"main":{"kind":"mysql","host":"127.0.0.1","port":23308,"user":"root"}},"target":{"kind":"elasticsearch","url":"http://127.0.0.1:29200","leaseIndex":"stored_runs"},"tables":[{"from":"stored_shop.orders","to":"stored_orders","id":["code"],"where":"total > 0"}]},"savedAt":1798796430887}');
INSERT INTO records VALUES ('task', 'shop', '{"version":1,"name":"shop","sources":{"main":{"kind":"mysql","user":"root","host":"127.0.0.1","port":23308}},"target":{"kind":"elasticsearch","url":"http://127.0.0.1:29200","leaseIndex":"stored_runs"},"tables":[{"from":"stored_shop.orders","to":"stored_orders","id":["code"],"where":"total > 0"}]}');
INSERT INTO records VALUES ('rebuilds', 'shop', '[]');
INSERT INTO records VALUES ('control', 'shop', '{"wanted":"stopped","keeper":"app","revision":1,"name":"shop","applied":1,"scheduled":{}}');
INSERT INTO records VALUES ('status', 'shop', '{"name":"shop","state":{"kind":"stopped"},"at":1798796433359,"tables":[{"label":"stored_shop.orders","index":"stored_orders","phase":"following","rowsRead":3,"rowsTotal":3,"rejects":1}],"sources":[{"name":"main","position":"bin.000010:934923090","heardAt":1798796432873}],"read":3,"changes":0,"written":2,"rate":0,"pendingWrites":0,"pendingBytes":0,"rejects":1}');
INSERT INTO records VALUES ('tenure', 'shop', '{"runs":["a4b3016a-170e-4031-a4cd-40b8c0110f85"],"lateUntil":0,"freshUntil":1798796441861}');
INSERT INTO records VALUES ('checkpoint', 'shop', '{"sources":{"main":{"position":"{\"server\":\"777ecd74-05a0-11f2-aca5-02fc00000001\",\"file\":\"bin.000010\",\"offset\":934923090,\"born\":1798791658,\"gtids\":\"777ecd74-05a0-11f2-aca5-02fc00000001:1-56879\"}","time":1798796432873,"tables":{"[\"stored_shop\",\"orders\"]":{"shape":"VisWgMQCmKkeGR-m"}}}},"indices":{"wEqMpEaaTBi-Fi9rvfA5nA":{"name":"stored_orders","feeds":{"main:stored_shop.orders":{"fingerprint":"e715417e5854fb453503155be06902b6371ffee28a3b5ebd72440a7d33f0d8a5","loaded":true,"rowsRead":3}},"sweeps":[]}}}');
INSERT INTO records VALUES ('verification', '20270101-094032-e02e', '{"id":"20270101-094032-e02e","task":"shop","taskHash":"b94b52223296369c","options":{"level":"full"},"state":"finished","startedAt":1798796432923,"command":"millrace verify shop","clean":false,"progress":{"done":3,"total":3},"servers":[{"name":"main","product":"MySQL","version":"8.4.2","position":"bin.000010:934923090"},{"name":"target","product":"OpenSearch","version":"2.19.1-SNAPSHOT"}],"indices":[{"index":"stored_orders","tables":["stored_shop.orders"],"outcome":"differ","owned":true,"compared":2,"missing":1,"different":0,"extra":0,"unverified":0,"sourceCount":3,"targetCount":1,"totals":[{"field":"id","measure":"present","source":3,"target":1,"agree":false},{"field":"id","measure":"sum","source":6,"target":1,"agree":false},{"field":"id","measure":"min","source":1,"target":1,"agree":true},{"field":"id","measure":"max","source":3,"target":1,"agree":false},{"field":"total","measure":"present","source":3,"target":1,"agree":false},{"field":"total","measure":"sum","source":7.5,"target":1.5,"agree":false},{"field":"total","measure":"min","source":1.5,"target":1.5,"agree":true},{"field":"total","measure":"max","source":3.5,"target":1.5,"agree":false}],"ranges":[{"table":"stored_shop.orders","from":"1","to":"3","source":2,"target":1}]}],"rejects":1,"repaired":0,"endedAt":1798796433281}');
CREATE TABLE timeline (n INTEGER PRIMARY KEY, task TEXT NOT NULL, at INTEGER, level TEXT, message TEXT);
INSERT INTO timeline VALUES (1, 'shop', 1798796432044, 'info', 'Started.');
INSERT INTO timeline VALUES (2, 'shop', 1798796432885, 'info', 'Caught up.');
INSERT INTO timeline VALUES (3, 'shop', 1798796433281, 'warning', 'Verified (full): differences or rejects are left.');
INSERT INTO timeline VALUES (4, 'shop', 1798796433360, 'info', 'Stopped.');
INSERT INTO timeline VALUES (5, 'shop', 1798796433362, 'info', 'Handed over.');
CREATE INDEX timeline_by_task ON timeline (task, n);
CREATE TABLE requests (n INTEGER PRIMARY KEY AUTOINCREMENT, task TEXT NOT NULL, json TEXT NOT NULL);
CREATE TABLE rejects (
     task TEXT, identity TEXT, feed TEXT, slot TEXT, id TEXT, sent INTEGER, tick INTEGER,
     indexName TEXT, label TEXT, code TEXT, message TEXT, remedy TEXT, at INTEGER,
     PRIMARY KEY (task, identity, feed, slot, id)) WITHOUT ROWID;
INSERT INTO rejects VALUES ('shop', 'wEqMpEaaTBi-Fi9rvfA5nA', 'main:stored_shop.orders', '3', '', 0, 1798796431849003, 'stored_orders', 'stored_shop.orders', 'transform-failed', 'The row has no id, because code is NULL.', 'Give the row a value there, or choose an id that is never NULL.', 1798796432065);
CREATE INDEX rejects_by_id ON rejects (task, identity, id);
CREATE TABLE differences (
     verification TEXT, n INTEGER, indexName TEXT, id TEXT, json TEXT NOT NULL, PRIMARY KEY (verification, n));
INSERT INTO differences VALUES ('20270101-094032-e02e', 1, 'stored_orders', 'b', '{"kind":"missing","index":"stored_orders","id":"b","table":"stored_shop.orders","feed":"main:stored_shop.orders","key":"2"}');
CREATE UNIQUE INDEX differences_by_id ON differences (verification, indexName, id);
CREATE TABLE holders (n INTEGER PRIMARY KEY, task TEXT, identity TEXT, feed TEXT, UNIQUE (task, identity, feed));
INSERT INTO holders VALUES (1, 'shop', 'wEqMpEaaTBi-Fi9rvfA5nA', '');
INSERT INTO holders VALUES (2, 'shop', 'wEqMpEaaTBi-Fi9rvfA5nA', 'main:stored_shop.orders');
CREATE TABLE links (
     scope INTEGER, id TEXT, holder INTEGER, slot TEXT, live INTEGER, PRIMARY KEY (scope, id)) WITHOUT ROWID;
INSERT INTO links VALUES (1, 'a', 2, '1', 1);
INSERT INTO links VALUES (1, 'b', 2, '2', 1);
CREATE INDEX links_by_slot ON links (holder, slot);
PRAGMA user_version = 2;
