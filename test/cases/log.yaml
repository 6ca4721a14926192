- title: 16. Foreign-key cascades reach the children
  short: true
  tables: [{ from: $db.c }, { from: $db.s }]
  setup: |
    CREATE TABLE p(id INT PRIMARY KEY);
    CREATE TABLE c(id INT PRIMARY KEY, pid INT, FOREIGN KEY(pid) REFERENCES p(id) ON DELETE CASCADE ON UPDATE CASCADE);
    CREATE TABLE s(id INT PRIMARY KEY, cid INT, FOREIGN KEY(cid) REFERENCES c(id) ON DELETE SET NULL);
    INSERT INTO p VALUES (1),(2); INSERT INTO c VALUES (10,1),(20,2); INSERT INTO s VALUES (100,10)
  steps: ['DELETE FROM p WHERE id=1; UPDATE p SET id=3 WHERE id=2']
  expect: { c: '{"20": {"id":20, "pid":3}}', s: '{"100": {"id":100, "cid":null}}' }

- title: A cascade reaches a virtual column that is computed from an excluded foreign key
  on: [mariadb]
  tables: [{ from: $db.c, exclude: [pid] }]
  setup: |
    CREATE TABLE p(id INT PRIMARY KEY);
    CREATE TABLE c(id INT PRIMARY KEY, pid INT, twice INT AS (pid*2) VIRTUAL, FOREIGN KEY(pid) REFERENCES p(id) ON UPDATE CASCADE);
    INSERT INTO p VALUES (1); INSERT INTO c(id,pid) VALUES (10,1)
  steps: ['UPDATE p SET id=3']
  expect: { c: '{"10": {"id":10, "twice":6}}' }

- title: 17. A transaction far larger than a batch arrives whole
  tables: [{ from: $db.t, exclude: [pad] }]
  setup: CREATE TABLE t(id INT PRIMARY KEY, pad LONGBLOB)
  steps:
    ["BEGIN; INSERT INTO t SELECT i,REPEAT('x',1000000) FROM $n WHERE i<=20; INSERT INTO t VALUES (9999,''); COMMIT"]
  noReads: true
  equals: { t: 'SELECT id FROM $db.t' }

- title: 18a. Compressed transactions are decoded
  on: [mysql8]
  short: true
  setup: &text CREATE TABLE t(id INT PRIMARY KEY, v TEXT)
  steps:
    - SET SESSION binlog_transaction_compression=ON; INSERT INTO t VALUES (0,REPEAT('ab',2000))
    - BEGIN; INSERT INTO t SELECT i, REPEAT(MD5(i), 100) FROM $n WHERE i<=1000; DELETE FROM t WHERE id>3; COMMIT
  noReads: true
  equals: { t: 'SELECT * FROM $db.t' }

- title: 18b. Compressed events are decoded
  on: [mariadb]
  alone: true
  setup: *text
  steps:
    - |
      SET @was = @@log_bin_compress; SET GLOBAL log_bin_compress=ON; INSERT INTO t VALUES (9,'gone');
      PREPARE s FROM CONCAT('TRUNCATE t /*', REPEAT('pad', 200), '*/'); EXECUTE s
    - catch up
    - INSERT INTO t VALUES (1,REPEAT('ab',2000)); UPDATE t SET v=CONCAT(v,'c'); SET GLOBAL log_bin_compress=@was
  equals: { t: 'SELECT * FROM $db.t' }

- title: 19a. A write that is logged as a statement arrives
  short: true
  setup: &two CREATE TABLE t(id INT PRIMARY KEY, v INT); INSERT INTO t VALUES (1,1); CREATE TABLE other(id INT)
  steps: ["SET SESSION binlog_format='STATEMENT'; INSERT INTO other VALUES (1); UPDATE t SET v=2"]
  expect: &second { t: '{"1": {"id":1, "v":2}}' }

- title: 19b. A statement that writes elsewhere reads nothing again
  setup: *two
  steps:
    - |
      SET SESSION binlog_format='STATEMENT'; INSERT INTO other SELECT id FROM t;
      UPDATE other SET id=(SELECT MAX(v) FROM t); DELETE FROM other WHERE id IN (SELECT id FROM t)
  noReads: true
  expect: { t: '{"1": {"id":1, "v":1}}' }

- title: A statement's trigger calls a procedure that writes through a view
  setup: *two
  steps:
    - |
      CREATE VIEW w AS SELECT * FROM t; CREATE PROCEDURE bump() UPDATE w SET v=v+1;
      CREATE TRIGGER fire AFTER INSERT ON other FOR EACH ROW CALL bump();
      SET SESSION binlog_format='STATEMENT'; INSERT INTO other VALUES (1)
  expect: *second

- title: A stored function writes from a SELECT
  setup: *two
  steps:
    - CREATE FUNCTION bump() RETURNS INT DETERMINISTIC BEGIN UPDATE t SET v=v+1; RETURN 1; END
    - SET SESSION binlog_format='STATEMENT'; SELECT bump()
  expect: *second

- title: A statement's trigger was dropped before the task got there
  alone: true
  setup: *two
  steps:
    - stop
    - |
      CREATE TRIGGER fire AFTER INSERT ON other FOR EACH ROW UPDATE t SET v=2;
      SET SESSION binlog_format='STATEMENT'; INSERT INTO other VALUES (1); DROP TRIGGER fire
  expect: *second

- title: LOAD DATA that is logged as a statement arrives
  on: [mariadb]
  alone: true
  setup: *two
  steps:
    - SELECT 1, 2 INTO OUTFILE './$db.tsv'
    - SET SESSION binlog_format='STATEMENT'; LOAD DATA INFILE './$db.tsv' REPLACE INTO TABLE t
  expect: *second

- title: Reduced row images are completed
  short: true
  setup: CREATE TABLE t(id INT PRIMARY KEY, a INT DEFAULT 7, b TEXT); INSERT INTO t VALUES (1,1,'one'),(2,2,'two'),(3,3,'x')
  steps:
    - SET SESSION binlog_row_image='MINIMAL'
    - UPDATE t SET a=9 WHERE id=1; UPDATE t SET id=20 WHERE id=2; INSERT INTO t(id) VALUES (4); DELETE FROM t WHERE id=3
    - SET SESSION binlog_row_image='NOBLOB'; UPDATE t SET a=8 WHERE id=20
  equals: { t: 'SELECT * FROM $db.t' }

- title: A REPLACE with a reduced image takes an embedded row from its old parent
  tables: &family [{ from: $db.p, embed: [{ as: c, from: $db.c, match: { pid: id }, many: true, include: [id] }] }]
  setup: |
    CREATE TABLE p(id INT PRIMARY KEY); CREATE TABLE c(id INT PRIMARY KEY, v INT, pid INT DEFAULT 2);
    INSERT INTO p VALUES (1),(2); INSERT INTO c VALUES (10,0,1)
  steps: ["SET SESSION binlog_row_image='MINIMAL'; REPLACE INTO c SET id=10, v=1"]
  expect: &moved { p: '{"1": {"id":1, "c":[]}, "2": {"id":2, "c":[{"id":10}]}}' }

- title: A REPLACE with a reduced image may give a row the default key
  setup: CREATE TABLE t(id INT PRIMARY KEY DEFAULT 9, u INT UNIQUE); INSERT INTO t VALUES (1,1)
  steps: ["SET SESSION binlog_row_image='MINIMAL'; REPLACE INTO t SET u=1"]
  expect: { t: '{"9": {"id":9, "u":1}}' }

- title: A row that is joined by a virtual column leaves its old parent
  tables: *family
  setup: |
    CREATE TABLE p(id INT PRIMARY KEY); INSERT INTO p VALUES (1),(2);
    CREATE TABLE c(id INT PRIMARY KEY, größe INT, half INT AS (größe-1) VIRTUAL, pid INT AS (half-1) VIRTUAL);
    INSERT INTO c(id,größe) VALUES (10,3)
  steps: ['UPDATE c SET größe=4']
  expect: *moved

- title: A cascade moves a row that is joined by a virtual column
  on: [mariadb]
  tables: *family
  setup: |
    CREATE TABLE p(id INT PRIMARY KEY); CREATE TABLE g(id INT PRIMARY KEY);
    CREATE TABLE c(id INT PRIMARY KEY, gid INT, pid INT AS (gid-1) VIRTUAL, FOREIGN KEY(gid) REFERENCES g(id) ON UPDATE CASCADE);
    INSERT INTO p VALUES (1),(2); INSERT INTO g VALUES (2); INSERT INTO c(id,gid) VALUES (10,2)
  steps: ['UPDATE g SET id=3']
  expect: *moved

- title: A cascade brings a row into a filter on a virtual column
  on: [mariadb]
  tables: [{ from: $db.t, where: orphan = 1 }]
  setup: |
    CREATE TABLE g(id INT PRIMARY KEY); INSERT INTO g VALUES (1);
    CREATE TABLE t(id INT PRIMARY KEY, gid INT, orphan INT AS (gid IS NULL) VIRTUAL, FOREIGN KEY(gid) REFERENCES g(id) ON DELETE SET NULL);
    INSERT INTO t(id,gid) VALUES (10,1)
  steps: ['DELETE FROM g']
  expect: { t: '{"10": {"id":10, "gid":null, "orphan":1}}' }

- title: Rows that were logged and then rolled back to a savepoint leave nothing
  on: [mariadb, mysql8]
  alone: true
  mixesEngines: true
  setup: &mixed |
    CREATE TABLE t(id INT PRIMARY KEY, v VARCHAR(500)); INSERT INTO t VALUES (1,'a'),(2,'b');
    CREATE TABLE m(id INT) ENGINE=MyISAM
  steps:
    - |
      BEGIN; INSERT INTO m VALUES (1); INSERT INTO t VALUES (3,'kept'); SAVEPOINT s;
      INSERT INTO t VALUES (4,'undone'); UPDATE t SET v='undone' WHERE id=1; DELETE FROM t WHERE id=2;
      INSERT INTO m VALUES (2); ROLLBACK TO s; COMMIT
  expect: &kept { t: '{"1": {"id":1, "v":"a"}, "2": {"id":2, "v":"b"}, "3": {"id":3, "v":"kept"}}' }

- title: The same holds for more rows than can be held back
  on: [mariadb]
  setup: *mixed
  steps:
    - |
      BEGIN; INSERT INTO t VALUES (3,'kept'); SAVEPOINT s; DELETE FROM t WHERE id=2;
      INSERT INTO t SELECT i+10, REPEAT('x',400) FROM $n WHERE i<=5000; INSERT INTO m VALUES (2); ROLLBACK TO s; COMMIT
  expect: *kept

- title: A transaction that was logged and then rolled back leaves nothing
  on: [mariadb]
  setup: *mixed
  steps:
    - |
      INSERT INTO t VALUES (3,'kept'); SET SESSION binlog_format='MIXED'; CREATE TEMPORARY TABLE scrap(id INT);
      BEGIN; UPDATE t SET v=UUID(); CREATE TEMPORARY TABLE scrap2(id INT); INSERT INTO m VALUES (1); ROLLBACK
  expect: *kept

- title: XA transactions count from their commit, and not at all if rolled back
  alone: true
  setup: *two
  steps:
    - XA START 'a'; UPDATE t SET v=2; XA END 'a'; XA PREPARE 'a'
    - catch up
    - XA COMMIT 'a'; XA START 'b'; DELETE FROM t; XA END 'b'; XA PREPARE 'b'
    - catch up
    - XA ROLLBACK 'b'; XA START 'c'; INSERT INTO t VALUES (2,2); XA END 'c'; XA COMMIT 'c' ONE PHASE
  expect: { t: '{"1": {"id":1, "v":2}, "2": {"id":2, "v":2}}' }

- title: An XA transaction is prepared before a restart and committed after it
  alone: true
  setup: *two
  steps:
    - XA START 'a','branch',7; UPDATE t SET v=2; XA END 'a','branch',7; XA PREPARE 'a','branch',7
    - catch up
    - stop
    - catch up
    - XA COMMIT 'a','branch',7
  expect: *second

- title: An XA transaction was prepared before the task first ran
  alone: true
  setup: |
    CREATE TABLE t(id INT PRIMARY KEY, v INT); INSERT INTO t VALUES (1,1);
    XA START 'early'; UPDATE t SET v=2; XA END 'early'; XA PREPARE 'early'
  steps: ["XA COMMIT 'early'"]
  expect: *second
