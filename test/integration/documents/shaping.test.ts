import { expect, it } from 'vitest'
import { describeWith } from '../../rig'
import { openSite, verified } from './site'

describeWith('shaped documents', ['mariadb', 'opensearch'], (sql, search) => {
  it("merge Baidu's data views, member by member", async () => {
    const { db, run, replicate, documents } = await openSite(
      sql,
      search,
      `
      CREATE TABLE tbl_name (pk_id INT PRIMARY KEY, name VARCHAR(9), note VARCHAR(9));
      CREATE TABLE tbl_age (pk_id INT PRIMARY KEY, age INT, note VARCHAR(9));
      CREATE TABLE tbl_address (id INT PRIMARY KEY, pk_id INT NOT NULL UNIQUE, address VARCHAR(9));
      CREATE TABLE a (user_id INT, name VARCHAR(9), x INT, PRIMARY KEY (user_id, name));
      CREATE TABLE b (name VARCHAR(9), user_id INT, y INT, PRIMARY KEY (name, user_id));
      INSERT INTO tbl_name VALUES (1, 'Ann', 'n'), (2, 'Bo', NULL);
      INSERT INTO tbl_age VALUES (1, 30, 'a'), (3, 50, NULL);
      INSERT INTO tbl_address VALUES (7, 1, 'Oslo'), (8, 3, 'Rome');
      INSERT INTO a VALUES (1, 'abc', 1); INSERT INTO b VALUES ('ABC', 1, 2)`,
    )
    const renames = { tbl_name: 'view', tbl_age: 'view', tbl_address: 'view', a: 'view2', b: 'view2' }
    const replication = replicate({
      tables: [{ from: `${db}.tbl_name` }, { from: `${db}.*`, exclude: ['id'] }],
      naming: { tables: Object.fromEntries(Object.entries(renames).map(([from, to]) => [`${db}.${from}`, to])) },
      views: `${db}_view[pk_id]; ${db}_view2[user_id,name]`,
    })
    await replication.clean()
    expect(await documents(`${db}_view`)).toEqual({
      1: { pk_id: 1, name: 'Ann', note: 'n', age: 30, tbl_age_note: 'a', address: 'Oslo' },
      2: { pk_id: 2, name: 'Bo', note: null },
      3: { pk_id: 3, age: 50, tbl_age_note: null, address: 'Rome' },
    })
    expect(await documents(`${db}_view2`)).toEqual({ '1_abc': { user_id: 1, name: 'abc', x: 1, y: 2 } })

    await run('DELETE FROM tbl_name; UPDATE tbl_address SET pk_id = 4 WHERE id = 8; DELETE FROM a')
    await replication.clean()
    expect(await documents(`${db}_view`)).toEqual({
      1: { pk_id: 1, age: 30, tbl_age_note: 'a', address: 'Oslo' },
      3: { pk_id: 3, age: 50, tbl_age_note: null },
      4: { pk_id: 4, address: 'Rome' },
    })
    expect(await documents(`${db}_view2`)).toEqual({ '1_ABC': { user_id: 1, name: 'ABC', y: 2 } })

    await run("INSERT INTO a VALUES (1, 'Abc', 5); TRUNCATE tbl_age")
    await verified(replication)
    expect(await documents(`${db}_view`)).toEqual({
      1: { pk_id: 1, address: 'Oslo' },
      4: { pk_id: 4, address: 'Rome' },
    })
    expect(await documents(`${db}_view2`)).toEqual({ '1_Abc': { user_id: 1, name: 'Abc', x: 5, y: 2 } })
  })

  it('keep shards apart, pick up a new one, and empty only a truncated one', async () => {
    const { db, run, replicate, documents } = await openSite(
      sql,
      search,
      `
      CREATE TABLE my_table_0 (id INT PRIMARY KEY, v INT, memo TEXT); CREATE TABLE my_table_1 LIKE my_table_0;
      INSERT INTO my_table_0 VALUES (1, 10, 'm'), (123456, 20, 'm'); INSERT INTO my_table_1 VALUES (1, 11, 'm')`,
    )
    const replication = replicate({ tables: [{ from: `${db}.my_table_*`, to: db, exclude: ['memo'] }] })
    await replication.clean()
    await run(
      `DELETE FROM my_table_0 WHERE id = 1; CREATE TABLE my_table_2 LIKE my_table_0; INSERT INTO my_table_2 VALUES (1, 12, 'm')`,
    )
    await replication.clean()
    const kept = { '123456-my_table_0': { id: 123456, v: 20 }, '1-my_table_2': { id: 1, v: 12 } }
    expect(await documents()).toEqual({ ...kept, '1-my_table_1': { id: 1, v: 11 } })
    await run('TRUNCATE my_table_1')
    await verified(replication)
    expect(await documents()).toEqual(kept)
  })

  it('follow a row from shard to shard under an id that omits the table, and reject a clash', async () => {
    const { db, run, replicate, documents } = await openSite(
      sql,
      search,
      `
      CREATE TABLE t_0 (id INT PRIMARY KEY, v INT); CREATE TABLE t_1 LIKE t_0;
      INSERT INTO t_0 VALUES (1, 0), (2, 0); INSERT INTO t_1 VALUES (3, 1)`,
    )
    const replication = replicate({ tables: [{ from: `${db}.t_*`, to: db, id: ['id'] }] })
    await replication.clean()
    await run('BEGIN; INSERT INTO t_1 VALUES (1, 1); DELETE FROM t_0 WHERE id = 1; COMMIT')
    await replication.clean()
    await run('INSERT INTO t_1 VALUES (2, 1)')
    await replication.caughtUp()
    expect(replication.state.rejects.list(0, 5)).toMatchObject([{ key: '2', code: 'id-collision' }])
    await run('DELETE FROM t_1 WHERE id = 2')
    await verified(replication)
    expect(await documents()).toEqual({ 1: { id: 1, v: 1 }, 2: { id: 2, v: 0 }, 3: { id: 3, v: 1 } })
  })

  it("obey a filter as the server means it, and in PolarDB's comma form", async () => {
    const { db, run, replicate, documents } = await openSite(
      sql,
      search,
      `
      CREATE TABLE t (id INT PRIMARY KEY, state VARCHAR(9) COLLATE utf8mb4_general_ci, qty INT,
        createtime DATETIME DEFAULT '2018-03-01 00:00:01');
      INSERT INTO t (id, state, qty) VALUES (1, 'open', 1), (2, 'shut', 1)`,
    )
    const replication = replicate({
      tables: [
        { from: `${db}.t`, to: db, where: "state='open' AND qty<>0", include: ['qty'] },
        {
          from: `${db}.t`,
          to: `${db}_polar`,
          where: "state=open,qty!=null,createtime>'2018-03-01 00:00:00'",
          include: ['createtime'],
          fields: { createtime: { format: 'epoch_millis' } },
        },
      ],
    })
    await replication.clean()
    await run(`UPDATE t SET state = IF(id = 1, 'shut', 'open');
      INSERT INTO t (id, state, qty) VALUES (3, 'shut', 1), (4, 'OPEN', 1), (5, 'open', NULL);
      UPDATE t SET createtime = '2018-03-01' WHERE id = 2`)
    await verified(replication)
    expect(await documents()).toEqual({ 2: { qty: 1 }, 4: { qty: 1 } })
    expect(await documents(`${db}_polar`)).toEqual({ 4: { createtime: 1519862401000 } })
  })

  it('drop the old document when a value in the id changes', async () => {
    const { db, run, replicate, documents } = await openSite(
      sql,
      search,
      `
      CREATE TABLE t (a VARCHAR(300), b VARCHAR(20), v INT, PRIMARY KEY (a, b));
      INSERT INTO t VALUES ('x_y', 'z', 1), ('x', 'y_z', 2), (REPEAT('界', 200), 'p', 3), (REPEAT('界', 200), 'q', 4)`,
    )
    const rule = { from: `${db}.t`, include: ['v'] }
    const replication = replicate({
      tables: [
        { ...rule, to: db },
        { ...rule, to: `${db}_v`, id: ['v', 'b'], separator: '$' },
      ],
    })
    await replication.clean()
    await run("DELETE FROM t WHERE b IN ('p', 'y_z'); UPDATE t SET a = 'X_Y', v = 9 WHERE b = 'z'")
    await verified(replication)
    expect(Object.entries(await documents()).sort()).toEqual([
      ['X\\_Y_z', { v: 9 }],
      [expect.stringMatching(/^sha256-/), { v: 4 }],
    ])
    expect(await documents(`${db}_v`)).toEqual({ '9$z': { v: 9 }, '4$q': { v: 4 } })
  })

  it('come from custom code, whose throw is a reject until the row is mended', async () => {
    const { db, run, replicate, documents } = await openSite(
      sql,
      search,
      `
      CREATE TABLE t (id INT PRIMARY KEY, tags VARCHAR(20)); INSERT INTO t VALUES (1, 'a,b,c'), (2, 'd'), (3, NULL)`,
    )
    const code = "(row) => row.tags === '' ? null : row.tags.split(',').map((tag) => ({ tag }))"
    const replication = replicate({ tables: [{ from: `${db}.t`, to: db, code }] })
    await replication.caughtUp()
    expect(replication.state.rejects.list(0, 5)).toMatchObject([{ key: '3', code: 'transform-failed' }])
    await run("UPDATE t SET tags = ELT(id, 'z', '', 'e')")
    await verified(replication)
    expect(await documents()).toEqual({ '1_0': { tag: 'z' }, '3_0': { tag: 'e' } })
  })

  it('are written in the date formats of an existing mapping', async () => {
    const { db, replicate, documents } = await openSite(
      sql,
      search,
      `
      CREATE TABLE t (id INT PRIMARY KEY, a DATETIME, b DATETIME, c DATE);
      INSERT INTO t VALUES (1, '2024-01-05 13:04:05', '2024-01-05 13:04:05', '2024-01-05')`,
    )
    const formats = { a: 'yyyy-MM-dd HH:mm:ss||epoch_millis', b: "yyyy-MM-dd'T'HH:mm:ssZZZZZ", c: 'basic_date' }
    const properties = Object.fromEntries(
      Object.entries(formats).map(([name, format]) => [name, { type: 'date', format }]),
    )
    await search.request('PUT', db, { mappings: { properties } })
    await replicate({ tables: [{ from: `${db}.t`, to: db }], timeZone: 'Asia/Shanghai' }).clean()
    expect(await documents()).toEqual({
      1: { id: 1, a: '2024-01-05 13:04:05', b: '2024-01-05T13:04:05+08:00', c: '20240105' },
    })
  })

  it('count the equal rows of a table without a key', async () => {
    const { db, run, replicate, documents } = await openSite(
      sql,
      search,
      `
      CREATE TABLE t (tag VARCHAR(9), v INT, UNIQUE KEY (tag)); INSERT INTO t VALUES (NULL, 1), (NULL, 1), (NULL, 1), ('k', 2)`,
    )
    const replication = replicate({ tables: [{ from: `${db}.t`, to: db }] })
    const values = async () =>
      Object.values(await documents())
        .map(({ v }) => v)
        .sort()
    await replication.clean()
    expect(await values()).toEqual([1, 1, 1, 2])
    await run("DELETE FROM t WHERE tag IS NULL LIMIT 1; UPDATE t SET v = 3 WHERE tag = 'k'")
    await verified(replication)
    expect(await values()).toEqual([1, 1, 3])
  })

  it("come from LTS's list of queries, and an id that two of them give is a reject", async () => {
    const { db, replicate, documents } = await openSite(
      sql,
      search,
      `
      CREATE TABLE test (id INT PRIMARY KEY, title VARCHAR(9)); INSERT INTO test VALUES (7, 'a'), (8, 'b'), (9, 'c')`,
    )
    const replication = replicate({
      tables: [
        {
          querySql: ['id < 8', 'id >= 8', 'id = 9'].map((where) => `select id, title from ${db}.test where ${where}`),
          to: db,
          id: "{{ concat('idg', id) }}",
          include: [],
          fields: { col1: { value: '{{ concat(title, id) }}' } },
        },
      ],
    })
    await replication.caughtUp()
    expect(await documents()).toEqual({ idg7: { col1: 'a7' }, idg8: { col1: 'b8' }, idg9: { col1: 'c9' } })
    expect(replication.state.rejects.list(0, 5)).toMatchObject([{ code: 'id-collision' }])
  })
})
