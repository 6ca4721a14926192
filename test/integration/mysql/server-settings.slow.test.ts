import { beforeAll, expect, it } from 'vitest'
import type { Row } from '../../../src/engine/model/table'
import { privateServer } from '../../cases/private-server'
import { tail, withSource } from '../../faults/tail'
import { describeWith } from '../../rig'

const EVERYWHERE = [
  "sql_mode = 'ANSI_QUOTES'",
  "sql_mode = 'ANSI,NO_BACKSLASH_ESCAPES,PAD_CHAR_TO_FULL_LENGTH,TRADITIONAL'",
  "init_connect = 'SET sql_quote_show_create = 0'",
  'sql_select_limit = 1',
  'max_join_size = 1',
  "time_zone = '+05:30'",
  "init_connect = 'SET NAMES latin1'",
  "init_connect = 'SET character_set_results = binary'",
  "init_connect = 'SET autocommit = 0'",
  "init_connect = 'SET completion_type = CHAIN; START TRANSACTION WITH CONSISTENT SNAPSHOT'",
]
const SERVERS = {
  mariadb: {
    more: 'WITH SYSTEM VERSIONING',
    settings: [
      "sql_mode = 'ORACLE,EMPTY_STRING_IS_NULL'",
      "system_versioning_asof = '2001-01-01'",
      "init_connect = 'SET max_statement_time = 0.1'",
    ],
  },
  mysql8: {
    more: '',
    settings: [
      'show_gipk_in_create_table_and_information_schema = OFF',
      "init_connect = 'SET max_execution_time = 100'",
    ],
  },
}

for (const name of ['mariadb', 'mysql8'] as const) {
  describeWith(`What is read from ${name}`, [name], () => {
    const mysql = privateServer(name)
    const { more, settings } = SERVERS[name]
    const admin = (sql: string): Promise<unknown> =>
      mysql().query(`SET sql_big_selects = 1, sql_mode = '', time_zone = '+00:00'; ${sql}`)
    let usual: unknown

    /** Schemas, rows by query and by log, and whether a session sees what is written after its first read. */
    const read = (): Promise<unknown> =>
      withSource({ ...mysql().spec, user: 'reader' }, async (source) => {
        const tables = await source.describe(['t', 'loose'].map((name) => ({ database: 'd', name })))
        const [table, loose] = tables.map((table) => ({ ...table, rows: 0, bytes: 0 }))
        const { rows } = await source.page({ table: table! }, {}, 9)
        const found = await source.lookup({ table: table! }, ['c'], [["é\\'"], ['']])
        const from = await source.log.visible()
        await admin('INSERT INTO d.loose(v) VALUES (1)')
        const counts = await Promise.all([1, 2, 3].map(() => source.count({ table: loose! })))
        let logged: Row | undefined
        await tail(source.log, loose!, from, (changes) => {
          const change = changes.find(({ kind }) => kind !== 'commit')
          logged = change?.kind === 'row' ? change.after?.slice(-1) : undefined
          return change !== undefined
        })
        await admin('DELETE FROM d.loose')
        const slow = await source.count({ table: table!, where: 'id > 1 OR d.slow()' })
        return { table, loose, rows, found, counts, logged, slow }
      })

    beforeAll(async () => {
      await admin(`CREATE DATABASE d; USE d; CREATE USER reader@'127.0.0.1';
        GRANT SELECT, EXECUTE, REPLICATION CLIENT, REPLICATION SLAVE ON *.* TO reader@'127.0.0.1';
        CREATE FUNCTION slow() RETURNS INT NO SQL RETURN 1 + SLEEP(0.15);
        CREATE TABLE t(id INT PRIMARY KEY, j JSON, \`a"b\` JSON, c CHAR(9), at TIMESTAMP NULL, e ENUM('ü', 'x''y'),
          up INT, twice INT AS (id * 2) VIRTUAL, FOREIGN KEY (up) REFERENCES t(id) ON DELETE SET NULL) ${more};
        INSERT INTO t(id, j, c, at, e) VALUES (1, '[1]', 'é\\\\''', '2020-01-01', 1), (2, '{}', '', NULL, 2);
        ${name === 'mysql8' ? 'SET sql_generate_invisible_primary_key = ON;' : ''} CREATE TABLE loose(v INT)`)
      usual = await read()
    })

    it.for([...EVERYWHERE, ...settings])('is the same with %s', async (setting) => {
      await admin(`SET GLOBAL ${setting}`)
      try {
        expect(await read()).toEqual(usual)
      } finally {
        await admin(`DELETE FROM d.loose; SET GLOBAL ${setting.split(' ')[0]} = DEFAULT`)
      }
    })
  })
}
