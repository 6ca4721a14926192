- title: 13. An online schema change swaps the table, and a restart knows it
  short: true
  setup: CREATE TABLE t(id INT PRIMARY KEY, v VARCHAR(9)); INSERT INTO t VALUES (1,'a')
  steps:
    - |
      CREATE TABLE t_next LIKE t; ALTER TABLE t_next ADD w INT DEFAULT 5 AFTER id;
      INSERT INTO t_next(id,v) SELECT id,v FROM t;
      RENAME /* swap */ TABLE t TO t_prev, t_next TO t; DROP TABLE t_prev
    - stop
    - start
    - INSERT INTO t VALUES (2,6,'b')
  expect: { t: '{"1": {"id":1, "w":5, "v":"a"}, "2": {"id":2, "w":6, "v":"b"}}' }

- title: 14. Old rows are not read with today's columns
  short: true
  setup: CREATE TABLE t(id INT PRIMARY KEY, colour VARCHAR(9), shape VARCHAR(9))
  steps:
    - stop
    - |
      INSERT INTO t VALUES (1,'red','cube');
      ALTER TABLE t ADD finish VARCHAR(9) AFTER id; INSERT INTO t VALUES (2,'matt','blue','ball');
      ALTER TABLE t DROP colour; INSERT INTO t VALUES (3,'gloss','cone')
  expect:
    t: |
      {"1": {"id":1, "finish":null, "shape":"cube"}, "2": {"id":2, "finish":"matt", "shape":"ball"},
       "3": {"id":3, "finish":"gloss", "shape":"cone"}}

- title: Columns that are swapped and swapped back while the task is stopped keep their values
  setup: CREATE TABLE t(id INT PRIMARY KEY, a INT, b INT)
  steps:
    - stop
    - ALTER TABLE t MODIFY a INT AFTER b; INSERT INTO t(id,a,b) VALUES (1,10,20); ALTER TABLE t MODIFY b INT AFTER a
  expect: { t: '{"1": {"id":1, "a":10, "b":20}}' }

- title: Added, renamed and modified columns reach every document
  setup: CREATE TABLE t(id INT PRIMARY KEY, a INT, e ENUM('x','y')); INSERT INTO t VALUES (1,1,'y')
  steps:
    - ALTER TABLE t ADD c INT NOT NULL DEFAULT 4, CHANGE a b INT, MODIFY e ENUM('w','x','y')
    - INSERT INTO t VALUES (2,2,'w',5)
  equals: { t: 'SELECT * FROM $db.t' }

- title: 15a. TRUNCATE removes the documents
  short: true
  setup: CREATE TABLE t(id INT PRIMARY KEY, v INT); INSERT INTO t VALUES (1,1),(2,2)
  steps: ['INSERT INTO t VALUES (3,3); TRUNCATE t; INSERT INTO t VALUES (1,9)']
  expect: { t: '{"1": {"id":1, "v":9}}' }

- title: 15b. Partitions are truncated and dropped
  setup: |
    CREATE TABLE t(id INT PRIMARY KEY, v INT) PARTITION BY RANGE(id)
      (PARTITION p0 VALUES LESS THAN (10), PARTITION p1 VALUES LESS THAN (20), PARTITION p2 VALUES LESS THAN (30));
    INSERT INTO t VALUES (1,1),(11,11),(21,21)
  steps:
    - INSERT INTO t VALUES (3,3); ALTER TABLE t TRUNCATE PARTITION p0; INSERT INTO t VALUES (1,9)
    - catch up
    - ALTER TABLE t DROP PARTITION p1
  expect: { t: '{"1": {"id":1, "v":9}, "21": {"id":21, "v":21}}' }

- title: A partition that is reorganised without one of its values loses those rows
  setup: |
    CREATE TABLE t(id INT PRIMARY KEY) PARTITION BY LIST(id) (PARTITION a VALUES IN (1), PARTITION b VALUES IN (2,3));
    INSERT INTO t VALUES (1),(2),(3)
  steps:
    - ALTER TABLE t REORGANIZE PARTITION b INTO (PARTITION b VALUES IN (2))
  expect: { t: '{"1": {"id":1}, "2": {"id":2}}' }

- title: A partition that is rebuilt loses the rows that fit none
  on: [mysql8]
  setup: |
    CREATE TABLE x(id INT PRIMARY KEY); CREATE TABLE t LIKE x; INSERT INTO x VALUES (1),(7);
    ALTER TABLE t PARTITION BY LIST(id) (PARTITION a VALUES IN (1));
    ALTER TABLE t EXCHANGE PARTITION a WITH TABLE x WITHOUT VALIDATION
  steps:
    - ALTER TABLE t REBUILD PARTITION a
  expect: { t: '{"1": {"id":1}}' }

- title: A table is exchanged with another's partition
  tables: [{ from: $db.loose }]
  setup: |
    CREATE TABLE loose(id INT PRIMARY KEY, v INT); CREATE TABLE t LIKE loose;
    ALTER TABLE t PARTITION BY RANGE(id) (PARTITION p0 VALUES LESS THAN (10));
    INSERT INTO t VALUES (1,1); INSERT INTO loose VALUES (2,2)
  steps:
    - ALTER TABLE t EXCHANGE PARTITION p0 WITH TABLE loose
  expect: { loose: '{"1": {"id":1, "v":1}}' }

- title: DDL is recognised through comments, quoting, another default database and another charset
  tables: [{ from: $db.t*, to: $db_t, id: [id] }]
  setup: CREATE TABLE `tê` (id INT PRIMARY KEY); INSERT INTO `tê` VALUES (1),(2)
  steps:
    - USE mysql; SET sql_mode='ANSI_QUOTES'; SET NAMES latin1
    - SET @ddl = CONCAT('/* x */ /*!50000 TRUNCATE */ TABLE "$db" . "t', _latin1 X'EA', '"'); PREPARE s FROM @ddl; EXECUTE s
  expect: { t: '{}' }

- title: Harmless DDL reads nothing again
  setup: CREATE TABLE t(id INT PRIMARY KEY, v INT, KEY old(v)); INSERT INTO t VALUES (1,1)
  steps:
    - |
      ALTER TABLE t ADD INDEX both_columns(v, id), COMMENT = 'drop table t', ALTER v SET DEFAULT 3;
      ANALYZE TABLE t; OPTIMIZE TABLE t; DROP INDEX old ON t; CREATE INDEX fresh ON t(v);
      CREATE TABLE IF NOT EXISTS t(id INT); CREATE TABLE t2 LIKE t; TRUNCATE t2; INSERT INTO t(id) VALUES (2)
  noReads: true
  expect: { t: '{"1": {"id":1, "v":1}, "2": {"id":2, "v":3}}' }

- title: A table that is dropped and made again from a query holds the new rows
  on: [mariadb, mysql8]
  setup: CREATE TABLE t(id INT PRIMARY KEY, v INT); INSERT INTO t VALUES (1,1),(2,2)
  steps:
    - stop
    - DROP TABLE t; CREATE TABLE t(id INT PRIMARY KEY, v INT) SELECT 2 AS id, 7 AS v; INSERT INTO t VALUES (3,3)
  equals: { t: 'SELECT * FROM $db.t' }
