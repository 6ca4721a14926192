- title: 1. Unsigned integers keep their sign
  short: true
  setup: |
    CREATE TABLE t(id INT PRIMARY KEY, a TINYINT UNSIGNED, b MEDIUMINT UNSIGNED, c INT UNSIGNED, e BIGINT UNSIGNED, s MEDIUMINT);
    INSERT INTO t VALUES (1,250,16000000,4000000000,18446744073709551614,-7)
  steps: ['INSERT INTO t SELECT 2,a,b,c,e,s FROM t']
  noReads: true
  expect:
    t: |
      {"1": {"id":1, "a":250, "b":16000000, "c":4000000000, "e":18446744073709551614, "s":-7},
       "2": {"id":2, "a":250, "b":16000000, "c":4000000000, "e":18446744073709551614, "s":-7}}

- title: 2. 64-bit integers keep every digit, in keys and in JSON
  setup: |
    CREATE TABLE t(id BIGINT PRIMARY KEY, j JSON);
    INSERT INTO t VALUES (9007199254740992,'{}'),(9007199254740993,'{}')
  steps:
    - UPDATE t SET j='{"ref":9007199254740995}' WHERE id=9007199254740993
    - DELETE FROM t WHERE id=9007199254740992
  expect:
    t: '{"9007199254740993": {"id":9007199254740993, "j":{"ref":9007199254740995}}}'

- title: 3. DECIMAL and FLOAT lose no digits
  setup: |
    CREATE TABLE t(id INT PRIMARY KEY, m DECIMAL(30,10), f FLOAT);
    INSERT INTO t VALUES (1,98765432109876543210.0000000007,1234567.875)
  steps: ['INSERT INTO t VALUES (2,98765432109876543210.0000000007,1234567.875),(3,-0.0000000500,0.1)']
  noReads: true
  expect:
    t: |
      {"1": {"id":1, "m":98765432109876543210.0000000007, "f":1234567.9},
       "2": {"id":2, "m":98765432109876543210.0000000007, "f":1234567.9},
       "3": {"id":3, "m":-0.0000000500, "f":0.1}}

- title: 4. ENUM and SET are labels
  setup: |
    CREATE TABLE t(id INT PRIMARY KEY, e ENUM('new','held (x), late','it''s','1'), s SET('a','b','c','d','e','f','g','h','i'));
    INSERT INTO t VALUES (1,'held (x), late','a,i')
  steps:
    - INSERT INTO t VALUES (2,'held (x), late','a,i'),(3,'it''s',''),(4,'1','i')
    - SET SESSION sql_mode=''; INSERT INTO t VALUES (5,'no such label',NULL)
  noReads: true
  expect:
    t: |
      {"1": {"id":1, "e":"held (x), late", "s":["a","i"]}, "2": {"id":2, "e":"held (x), late", "s":["a","i"]},
       "3": {"id":3, "e":"it's", "s":[]}, "4": {"id":4, "e":"1", "s":["i"]}, "5": {"id":5, "e":"", "s":null}}

- title: Labels that the catalog cannot print come from the row
  setup: |
    CREATE TABLE t(id INT PRIMARY KEY, e ENUM('🌲','why?') COLLATE utf8mb4_bin, s SET('a','🌵') COLLATE utf8mb4_bin);
    INSERT INTO t VALUES (1,1,3)
  steps: ['INSERT INTO t VALUES (2,1,3),(3,2,1)']
  expect:
    t: |
      {"1": {"id":1, "e":"🌲", "s":["a","🌵"]}, "2": {"id":2, "e":"🌲", "s":["a","🌵"]}, "3": {"id":3, "e":"why?", "s":["a"]}}

- title: 5a. Partial JSON updates arrive
  on: [mysql8]
  short: true
  setup: &json |
    CREATE TABLE t(id INT PRIMARY KEY, qty INT, j JSON, k JSON);
    INSERT INTO t VALUES (1,1,JSON_OBJECT('a','a long first value','b','gone','pad',REPEAT('p',30)), '[1]')
  steps:
    - SET SESSION binlog_row_value_options='PARTIAL_JSON'
    - &edit UPDATE t SET qty=2, j=JSON_REMOVE(JSON_SET(j,'$.a','x'),'$.b') WHERE id=1
  expect: &edited
    t: '{"1": {"id":1, "qty":2, "j":{"a":"x", "pad":"pppppppppppppppppppppppppppppp"}, "k":[1]}}'

- title: 5b. JSON that was edited in place is decoded
  setup: *json
  steps: [*edit]
  noReads: true
  expect: *edited

- title: SQL values inside JSON are printed as the server prints them
  on: [mysql8, mysql57]
  setup: |
    CREATE TABLE t(id INT PRIMARY KEY, j JSON);
    INSERT INTO t VALUES (1, JSON_ARRAY(1.50, DATE'2020-02-29', TIME'-11:02:03.5', TIMESTAMP'2020-02-29 01:02:03'))
  steps:
    - INSERT INTO t SELECT 2, j FROM t
    - CREATE TABLE raw(b BLOB); INSERT INTO raw VALUES (X'CAFE'); INSERT INTO t SELECT 3, JSON_ARRAY(b) FROM raw
  expect:
    t: |
      {"1": {"id":1, "j":[1.50, "2020-02-29", "-11:02:03.500000", "2020-02-29 01:02:03.000000"]},
       "2": {"id":2, "j":[1.50, "2020-02-29", "-11:02:03.500000", "2020-02-29 01:02:03.000000"]},
       "3": {"id":3, "j":["base64:type252:yv4="]}}

- title: 6. Zero and impossible dates are null
  short: true
  setup: |
    SET SESSION sql_mode='ALLOW_INVALID_DATES';
    CREATE TABLE t(id INT PRIMARY KEY, day DATE, seen DATETIME, ts TIMESTAMP NULL, y YEAR);
    INSERT INTO t VALUES (1,'0000-00-00','0000-00-00 00:00:00','0000-00-00 00:00:00',0)
  steps:
    - INSERT INTO t VALUES (2,'0000-00-00','0000-00-00 00:00:00','0000-00-00 00:00:00',0),(3,'2021-06-00','2021-02-30',NULL,NULL)
  expect:
    t: |
      {"1": {"id":1, "day":null, "seen":null, "ts":null, "y":0}, "2": {"id":2, "day":null, "seen":null, "ts":null, "y":0},
       "3": {"id":3, "day":null, "seen":null, "ts":null, "y":null}}

- title: 7. No time zone shifts a value
  setup: |
    SET SESSION time_zone='+00:00';
    CREATE TABLE t(id INT PRIMARY KEY, ts TIMESTAMP(3) NULL, wall DATETIME);
    INSERT INTO t VALUES (1,'2024-11-03 05:30:00.007','2024-03-10 02:30:00')
  steps:
    - INSERT INTO t VALUES (2,'2024-11-03 05:30:00.007','2024-03-10 02:30:00'),(3,'2024-11-03 06:30:00.007','2024-11-03 01:30:00')
  expect:
    t: |
      {"1": {"id":1, "ts":"2024-11-03T05:30:00.007Z", "wall":"2024-03-10T02:30:00"},
       "2": {"id":2, "ts":"2024-11-03T05:30:00.007Z", "wall":"2024-03-10T02:30:00"},
       "3": {"id":3, "ts":"2024-11-03T06:30:00.007Z", "wall":"2024-11-03T01:30:00"}}

- title: 8. Every charset gives its characters
  setup: |
    CREATE TABLE t(id INT PRIMARY KEY, l VARCHAR(9) CHARSET latin1, g VARCHAR(9) CHARSET gbk, u3 TEXT CHARSET utf8mb3, u4 TEXT);
    INSERT INTO t VALUES (1,_latin1 X'80E999',_gbk X'D6D0','ñ',_utf8mb4 X'F09F8CB2')
  steps: ['INSERT INTO t SELECT 2,l,g,u3,u4 FROM t']
  noReads: true
  expect:
    t: |
      {"1": {"id":1, "l":"€é™", "g":"中", "u3":"ñ", "u4":"🌲"}, "2": {"id":2, "l":"€é™", "g":"中", "u3":"ñ", "u4":"🌲"}}

- title: 9. A point in SRID 4326 has its longitude first
  on: [mysql8]
  setup: |
    CREATE TABLE t(id INT PRIMARY KEY, p POINT SRID 4326);
    INSERT INTO t VALUES (1,ST_GeomFromText('POINT(10 60)',4326,'axis-order=lat-long'))
  steps: ['INSERT INTO t SELECT 2,p FROM t']
  expect:
    t: |
      {"1": {"id":1, "p":{"type":"Point", "coordinates":[60,10]}}, "2": {"id":2, "p":{"type":"Point", "coordinates":[60,10]}}}

- title: Generated and invisible columns are copied
  on: [mariadb, mysql8]
  setup: |
    CREATE TABLE t(id INT PRIMARY KEY, a INT, v INT AS (a + 1) VIRTUAL, s INT AS (a * 2) STORED, h INT INVISIBLE DEFAULT 7);
    INSERT INTO t(id, a) VALUES (1,1),(3,3)
  steps: ['INSERT INTO t(id, a) VALUES (2,2); UPDATE t SET a=5 WHERE id=1; DELETE FROM t WHERE id=3']
  equals: { t: 'SELECT id, a, v, s, h FROM $db.t' }

- title: The hidden column of a functional index is passed over
  on: [mysql8]
  setup: CREATE TABLE t(id INT PRIMARY KEY, a INT, j JSON, KEY((a + 1)), KEY((CAST(j->'$' AS UNSIGNED ARRAY))))
  steps: ["INSERT INTO t VALUES (1,1,'[1,2]'); UPDATE t SET a=2"]
  noReads: true
  expect: { t: '{"1": {"id":1, "a":2, "j":[1,2]}}' }

- title: The hidden column of a long unique key is passed over
  on: [mariadb]
  setup: CREATE TABLE t(id INT PRIMARY KEY, body TEXT, UNIQUE(body))
  steps: ["INSERT INTO t VALUES (1,'a'),(2,'b'); DELETE FROM t WHERE id=2"]
  noReads: true
  expect: { t: '{"1": {"id":1, "body":"a"}}' }

- title: A system-versioned table gives its current rows
  on: [mariadb]
  setup: CREATE TABLE t(id INT PRIMARY KEY, v INT) WITH SYSTEM VERSIONING; INSERT INTO t VALUES (1,1),(2,2)
  steps: ['UPDATE t SET v=9 WHERE id=1; DELETE FROM t WHERE id=2; INSERT INTO t VALUES (3,3)']
  expect: { t: '{"1": {"id":1, "v":9}, "3": {"id":3, "v":3}}' }
