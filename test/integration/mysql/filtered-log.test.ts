import { expect, it } from 'vitest'
import { privateServer } from '../../cases/private-server'
import { Scene } from '../../cases/scene'
import { withSource } from '../../faults/tail'
import { describeWith } from '../../rig'

describeWith('A server that leaves a database out of its log', ['mariadb', 'opensearch'], (_, search) => {
  const mysql = privateServer('mariadb', ['--binlog-ignore-db=mysql'])

  it('has a table read again that was emptied or swapped from there, and no other', () =>
    Scene.play(mysql(), search, async (scene) => {
      await scene.sql(`CREATE TABLE t(id INT PRIMARY KEY); CREATE TABLE old LIKE t; CREATE TABLE \`ü x\` LIKE t;
        CREATE TABLE parts LIKE t; ALTER TABLE parts PARTITION BY RANGE(id) (PARTITION a VALUES LESS THAN (9));
        INSERT INTO t VALUES (1),(2); INSERT INTO old VALUES (5); INSERT INTO \`ü x\` VALUES (3); INSERT INTO parts VALUES (4)`)
      const replication = scene.replicate([{ from: '$db.t' }, { from: '$db.ü x', to: '$db_u' }, { from: '$db.parts' }])
      await replication.clean()
      await replication.stop()
      await scene.sql('USE mysql; TRUNCATE $db.`ü x`; RENAME TABLE $db.t TO $db.gone, $db.old TO $db.t')
      await replication.clean()
      expect([await scene.ids(), await scene.ids('u')]).toEqual([[5], []])

      await replication.stop()
      await scene.sql('USE $db; ALTER TABLE parts ADD PARTITION (PARTITION b VALUES LESS THAN (99))')
      expect((await replication.clean()).read).toBe(0)
    }))

  it('tells a user without PROCESS which statements go unseen, and how to have them noticed', async () => {
    await mysql().query(
      `CREATE USER few@'127.0.0.1'; GRANT SELECT, REPLICATION CLIENT, REPLICATION SLAVE ON *.* TO few@'127.0.0.1'`,
    )
    const finding = () =>
      withSource({ ...mysql().spec, user: 'few' }, async (source) => {
        const findings = await source.check({
          name: 'main',
          follow: true,
          selections: [],
          queries: [],
          estimatedSeconds: 1,
        })
        return findings.find(({ id }) => id === 'binlog-filter')!
      })
    const { title, fix } = await finding()
    expect(title).toBe('The server does not log TRUNCATE or other DDL from a session whose default database is mysql')
    await mysql().query(fix!)
    expect(await finding()).toMatchObject({
      level: 'warning',
      fix: undefined,
      remedy: expect.stringContaining('InnoDB'),
    })
  })
})
