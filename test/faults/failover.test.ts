import { expect, it } from 'vitest'
import { privateServer } from '../cases/private-server'
import { Scene } from '../cases/scene'
import { describeWith } from '../rig'
import { replicate } from './admin'
import { withSource } from './tail'
import { TcpProxy } from './tcp-proxy'

for (const name of ['mariadb', 'mysql8'] as const) {
  describeWith(`Two ${name} servers behind one address`, [name, 'opensearch'], (_, search) => {
    const first = privateServer(name)
    const second = privateServer(name, ['--server-id=2', '--log-slave-updates'])

    it('22a. After a failover the task carries on by GTID, and after a change to an unrelated server it asks and reloads', async () => {
      await replicate(second(), first())
      await second().query('FLUSH LOCAL BINARY LOGS; FLUSH LOCAL BINARY LOGS')
      const proxy = await TcpProxy.start(first())
      const main = { ...first().spec, port: proxy.port }
      await Scene.play(first(), search, async (scene) => {
        const t = `${scene.database}.t`
        await scene.sql('CREATE TABLE t(id INT PRIMARY KEY); INSERT INTO t VALUES (1)')
        const replication = scene.replicate(undefined, { sources: { main } })
        const { read } = await replication.clean()

        proxy.refuse(true)
        proxy.cut()
        await scene.sql('INSERT INTO t VALUES (2)')
        await expect.poll(() => second().query(`SELECT id FROM ${t}`)).toHaveLength(2)
        const request = { name: 'main', follow: true, selections: [], queries: [], estimatedSeconds: 0 }
        expect(await withSource(second().spec, (source) => source.check(request))).toContainEqual(
          expect.objectContaining({ id: 'read-only', level: 'info' }),
        )
        await second().query(`STOP REPLICA; INSERT INTO ${t} VALUES (3); DELETE FROM ${t} WHERE id = 1`)
        proxy.pointAt(second())
        proxy.refuse(false)
        expect(await replication.clean()).toMatchObject({ read })
        expect(await scene.ids()).toEqual([2, 3])

        // The old primary never saw those two writes, and has since had others.
        await scene.sql('INSERT INTO t VALUES (7); INSERT INTO t VALUES (8); INSERT INTO t VALUES (9)')
        proxy.pointAt(first())
        proxy.cut()
        await replication.consentOnceAsked('own')
        await expect.poll(() => scene.ids()).toEqual([1, 2, 7, 8, 9])
      }).finally(() => proxy.close())
    })
  })
}

describeWith('Two MySQL servers without GTIDs behind one address', ['mysql57', 'opensearch'], (_, search) => {
  const flags = ['--gtid-mode=OFF', '--lower-case-table-names=1']
  const first = privateServer('mysql57', flags)
  const second = privateServer('mysql57', flags)

  it('22a. The changed server is noticed though its log looks alike, and DDL in another case of letters too', async () => {
    const proxy = await TcpProxy.start(first())
    await Scene.play(first(), search, async (scene) => {
      const { database } = scene
      await scene.sql('CREATE TABLE T(id INT PRIMARY KEY); INSERT INTO t VALUES (1)')
      await second().query(`CREATE DATABASE ${database} CHARACTER SET utf8mb4; USE ${database};
        CREATE TABLE T(id INT PRIMARY KEY); INSERT INTO t VALUES (2); INSERT INTO t VALUES (3)`)
      const replication = scene.replicate(undefined, { sources: { main: { ...first().spec, port: proxy.port } } })
      await replication.clean()
      proxy.pointAt(second())
      proxy.cut()
      await replication.consentOnceAsked('own')
      await expect.poll(() => scene.ids()).toEqual([2, 3])
      await second().query(`TRUNCATE ${database.toUpperCase()}.T`)
      await replication.clean()
      expect(await scene.ids()).toEqual([])
    }).finally(() => proxy.close())
  })
})
