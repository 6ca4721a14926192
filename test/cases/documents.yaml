- title: 27. One JSON path holds several types, and a term is too long for the index
  tables: [{ from: $db.t, fields: { note: { type: keyword } } }]
  setup: CREATE TABLE t(id INT PRIMARY KEY, j JSON, note TEXT); INSERT INTO t VALUES (1,'{"size":{"w":2}}','a')
  steps:
    - INSERT INTO t VALUES (2,'{"size":"large"}','b'),(3,'[1,"x"]','c'),(4,'5','d')
    - UPDATE t SET note=REPEAT('界',11000) WHERE id=1
  equals: { t: 'SELECT * FROM $db.t' }

- title: 28. An update replaces the whole document
  setup: |
    CREATE TABLE t(id INT PRIMARY KEY, j JSON, a VARCHAR(9), b VARCHAR(9));
    INSERT INTO t VALUES (1,'{"keep":1,"old":2,"in":{"x":1}}','set',NULL)
  steps:
    - UPDATE t SET j='{"keep":3,"in":{}}', a=NULL, b='now'
  expect: { t: '{"1": {"id":1, "j":{"keep":3, "in":{}}, "a":null, "b":"now"}}' }

- title: 31. The filter applies to changes, with the server's own meaning
  short: true
  tables: [{ from: $db.t, where: "state='open' AND qty<>0" }]
  setup: |
    CREATE TABLE t(id INT PRIMARY KEY, state VARCHAR(9) COLLATE utf8mb4_general_ci, qty INT);
    INSERT INTO t VALUES (1,'open',1),(2,'shut',1)
  steps:
    - UPDATE t SET state='shut' WHERE id=1; UPDATE t SET state='open' WHERE id=2
    - INSERT INTO t VALUES (3,'shut',1),(4,'OPEN',1),(5,'open',NULL)
  expect: { t: '{"2": {"id":2, "state":"open", "qty":1}, "4": {"id":4, "state":"OPEN", "qty":1}}' }

- title: 32a. Shards keep their rows apart, and a new one is picked up
  tables: &shards [{ from: $db.sale_*, to: $db_sales, exclude: [memo] }]
  setup: &sales |
    CREATE TABLE sale_0(id INT PRIMARY KEY, v INT, memo TEXT); CREATE TABLE sale_1 LIKE sale_0;
    INSERT INTO sale_0 VALUES (1,10,'m'),(2,20,'m'); INSERT INTO sale_1 VALUES (1,11,'m')
  steps:
    - &grow DELETE FROM sale_0 WHERE id=1; CREATE TABLE sale_2 LIKE sale_0; INSERT INTO sale_2 VALUES (1,12,'m')
  expect:
    sales: '{"2-sale_0": {"id":2, "v":20}, "1-sale_1": {"id":1, "v":11}, "1-sale_2": {"id":1, "v":12}}'

- title: 32b. Truncating one shard removes only its documents
  tables: *shards
  setup: *sales
  steps: [*grow, catch up, TRUNCATE sale_1]
  expect: { sales: '{"2-sale_0": {"id":2, "v":20}, "1-sale_2": {"id":1, "v":12}}' }
