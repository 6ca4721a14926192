- title: 10a. Composite keys never share an id, and are deleted by it
  short: true
  setup: &composite |
    CREATE TABLE t(a VARCHAR(300), b VARCHAR(20), v INT, PRIMARY KEY(a,b));
    INSERT INTO t VALUES ('x_y','z',1),('x','y_z',2),('1','23',3),('12','3',4)
  steps: ["DELETE FROM t WHERE a='x'"]
  sources: { t: 'SELECT * FROM $db.t' }

- title: 10b. A key of over 512 bytes gets a stable id
  setup: *composite
  steps:
    - INSERT INTO t VALUES (REPEAT('界',200),'p',5),(REPEAT('界',200),'q',6),('short','r',7)
    - catch up
    - DELETE FROM t WHERE b='p' OR a='x'
  sources: { t: 'SELECT * FROM $db.t' }

- title: 11b. A changed key moves its document
  setup: CREATE TABLE t(id INT PRIMARY KEY, v INT); INSERT INTO t SELECT i,i FROM $n WHERE i <= 100
  steps: ['UPDATE t SET id=-1 WHERE id=90; UPDATE t SET id=20000 WHERE id=5']
  equals: { t: 'SELECT * FROM $db.t' }

- title: A key that changes only its case moves its document, also under a filter
  tables: [{ from: $db.t, where: v > 0 }]
  setup: CREATE TABLE t(id VARCHAR(9) CHARSET latin1 PRIMARY KEY, v INT); INSERT INTO t VALUES ('abc',1),('é',2)
  steps: ["UPDATE t SET id=UPPER(id); INSERT INTO t VALUES ('x',3); DELETE FROM t WHERE id='X'"]
  expect: { t: '{"ABC": {"id":"ABC", "v":1}, "É": {"id":"É", "v":2}}' }

- title: 12. A table without an identity stays right
  setup: CREATE TABLE t(tag VARCHAR(9), v INT, UNIQUE KEY(tag)); INSERT INTO t VALUES (NULL,1),(NULL,1),('k',2)
  steps: ["DELETE FROM t WHERE tag IS NULL LIMIT 1; UPDATE t SET v=3 WHERE tag='k'"]
  sources: { t: 'SELECT * FROM $db.t' }

- title: A unique key without nulls serves as the identity
  setup: CREATE TABLE t(v INT, id INT NOT NULL, UNIQUE KEY(v), UNIQUE KEY(id)); INSERT INTO t VALUES (NULL,1),(NULL,2)
  steps: ['DELETE FROM t WHERE id=1; INSERT INTO t VALUES (7,3)']
  noReads: true
  equals: { t: 'SELECT * FROM $db.t' }

- title: REPLACE removes the rows that it displaces
  setup: CREATE TABLE t(id INT PRIMARY KEY, u INT, UNIQUE(u)); INSERT INTO t VALUES (1,1),(2,2),(3,3)
  steps: ['REPLACE INTO t VALUES (1,2); REPLACE INTO t VALUES (4,3)']
  expect: { t: '{"1": {"id":1, "u":2}, "4": {"id":4, "u":3}}' }
