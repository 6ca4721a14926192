import { afterAll, beforeAll, expect, it } from 'vitest'
import type { Finding } from '../../../src/engine/errors/finding'
import type { SourceSpecOf } from '../../../src/engine/model/task'
import { connector } from '../../../src/engine/sources/mysql'
import { privateServer } from '../../cases/private-server'
import { idsSince, withSource } from '../../faults/tail'
import { describeWith } from '../../rig'

const TABLES = `CREATE TABLE p(id INT PRIMARY KEY);
  CREATE TABLE t(id INT PRIMARY KEY, p INT, j JSON, FOREIGN KEY(p) REFERENCES p(id) ON DELETE SET NULL)`

function check(spec: SourceSpecOf<'mysql'>, database: string, where?: string): Promise<Finding[]> {
  return withSource(spec, async (source) => {
    const selections = (await source.describe([{ database, name: 't' }])).map((table) => ({ table, where }))
    return source.check({ name: 'main', follow: true, selections, queries: [], estimatedSeconds: 7200 })
  })
}

const faults = (findings: Finding[]): string[] =>
  findings.filter(({ level }) => level === 'error' || level === 'warning').map(({ id }) => id)

for (const name of ['mariadb', 'mysql8', 'mysql57'] as const) {
  describeWith(`A user of ${name} with few rights`, [name], (mysql) => {
    const password = "100% o'dd"
    let database: string
    const spec = (): SourceSpecOf<'mysql'> => ({ ...mysql.spec, user: database, password })
    beforeAll(async () => {
      database = await mysql.createDatabase('rights')
      await mysql.query(
        `USE ${database}; ${TABLES}; CREATE USER ?@? IDENTIFIED BY ?; GRANT SELECT ON ${database}.* TO ?@?`,
        [database, mysql.host, password, database, mysql.host],
      )
    })
    afterAll(() => Promise.all([mysql.query('DROP USER ?@?', [database, mysql.host]), mysql.dropDatabase(database)]))

    it('is told of a wrong password at the login hop', async () => {
      const { hops } = await connector.test({ ...spec(), password: 'wrong' })
      expect(hops.filter(({ level }) => level === 'error').map(({ id }) => id)).toEqual(['login'])
    })

    it('sees JSON columns and the rules of foreign keys', async () => {
      const [table] = await withSource(spec(), (source) => source.describe([{ database, name: 't' }]))
      expect(table).toMatchObject({
        columns: [{}, {}, { kind: 'json' }],
        foreignKeys: [{ onDelete: 'set', onUpdate: 'none' }],
      })
    })

    it('gets all findings at once, and a GRANT that lets it follow', async () => {
      const findings = await check(spec(), database, 'nope = 1')
      expect(faults(findings)).toEqual(['replication-rights', 'filter'])
      await mysql.query(findings.find(({ id }) => id === 'replication-rights')!.fix!)
      expect(faults(await check(spec(), database))).toEqual([])

      await withSource(spec(), async (source) => {
        const [table] = await source.describe([{ database, name: 't' }])
        const from = await source.log.visible()
        await mysql.query(`INSERT INTO ${database}.t(id) VALUES (1)`)
        expect(await idsSince(source.log, table!, from)).toEqual([1])
        await source.log.settled()
      })
    })
  })
}

describeWith('A server with its own certificate', ['mysql8'], (mysql) => {
  it('is refused until its fingerprint is pinned, and then followed over TLS', async () => {
    const { hops } = await connector.test({ ...mysql.spec, tls: {} })
    const { id, fingerprint } = hops.find(({ level }) => level === 'error')!
    expect(id).toBe('tls')
    const database = await mysql.createDatabase('tls')
    await withSource({ ...mysql.spec, tls: { fingerprint } }, async (source) => {
      await mysql.query(`USE ${database}; ${TABLES}`)
      const [table] = await source.describe([{ database, name: 't' }])
      const from = await source.log.visible()
      await mysql.query(`INSERT INTO ${database}.t(id) VALUES (1)`)
      expect(await idsSince(source.log, table!, from)).toEqual([1])
    }).finally(() => mysql.dropDatabase(database))
  })
})

describeWith('A server that is badly set up', ['mariadb'], () => {
  const mysql = privateServer('mariadb', [
    '--binlog-format=MIXED',
    '--binlog-row-image=MINIMAL',
    '--binlog-ignore-db=shop',
    '--binlog-expire-logs-seconds=3600',
    '--max-statement-time=30',
    '--read-only',
    '--plugin-load-add=auth_ed25519',
  ])

  it.for(['', 'short', "ünï 'cödé' that is longer than thirty-two bytes"])(
    'takes the ed25519 login %j, and no other password',
    async (password) => {
      // The key of the empty password is written out, since PASSWORD('') does not store it.
      const key = password ? 'PASSWORD(?)' : "'4LH+dBF+G5W2CKTyId8xR3SyDqZoQjUNUVNxx8aWbG4'"
      await mysql().query(`CREATE OR REPLACE USER ed@'127.0.0.1' IDENTIFIED VIA ed25519 USING ${key}`, [password])
      const login = async (password: string) =>
        (await connector.test({ ...mysql().spec, user: 'ed', password })).hops.find(({ id }) => id === 'login')
      expect(await login(password)).toMatchObject({ level: 'pass' })
      expect(await login('wrong')).toMatchObject({ level: 'error', found: expect.stringContaining('1045') })
    },
  )

  it('has each fault named, and SQL that mends those that SQL can', async () => {
    await mysql().query(`CREATE DATABASE shop; USE shop; ${TABLES}`)
    const findings = await check(mysql().spec, 'shop')
    expect(faults(findings)).toEqual([
      'binlog-format',
      'binlog-row-image',
      'binlog-retention',
      'replica-logging',
      'binlog-filter',
    ])
    expect(findings.map(({ id }) => id)).toContain('statement-timeout')
    for (const { fix } of findings) if (fix?.startsWith('SET')) await mysql().query(fix)
    expect(faults(await check(mysql().spec, 'shop'))).toEqual(['replica-logging', 'binlog-filter'])
  })

  it('says that its log is off, and still serves loads', async () => {
    await mysql().stop()
    await mysql().start(['--skip-log-bin'])
    expect(faults(await check(mysql().spec, 'shop'))).toEqual(['binlog'])
    await expect(withSource(mysql().spec, (source) => source.log.visible())).rejects.toMatchObject({ code: 'log-off' })
    expect((await connector.test(mysql().spec)).ok).toBe(true)
  })
})
