import { setTimeout as sleep } from 'node:timers/promises'
import { expect, it } from 'vitest'
import type { LogPoint } from '../../src/engine/model/source'
import { privateServer } from '../cases/private-server'
import { Scene } from '../cases/scene'
import type { Replication } from '../replication'
import { describeWith } from '../rig'
import { holdCommits, logEnd, purgeLogs, resetLogs } from './admin'
import { idsSince, tail, withSource } from './tail'
import { TcpProxy } from './tcp-proxy'

const SETUP = 'CREATE TABLE t(id INT PRIMARY KEY); INSERT INTO t VALUES (1),(2)'
const CHANGE = 'DELETE FROM t WHERE id=1; INSERT INTO t VALUES (3)'
const SEMI_SYNC = ['--plugin-load-add=semisync_source.so']

const warnings = (replication: Replication): string[] =>
  replication.state.timeline.list().flatMap(({ message }) => (/is read again/.test(message) ? [message] : []))

for (const [name, product, flags] of [
  ['mariadb', 'mariadb', []],
  ['mysql8', 'mysql8', SEMI_SYNC],
  ['mysql8-nogtid', 'mysql8', SEMI_SYNC],
] as const) {
  describeWith(`The log of ${name}`, [product, 'opensearch'], (_, search) => {
    const mysql = privateServer(name, [...flags])
    const scene = (title: string, act: (scene: Scene) => Promise<void>): void =>
      it(title, () => Scene.play(mysql(), search, (scene) => scene.sql(SETUP).then(() => act(scene))))

    scene('21a. A purged position is reported, and repaired by a rescan', async (scene) => {
      const replication = scene.replicate()
      await replication.clean()
      await replication.stop()
      await scene.sql(CHANGE)
      await purgeLogs(mysql())
      await replication.clean()
      expect(await scene.ids()).toEqual([2, 3])
      expect(warnings(replication)).toHaveLength(1)
    })

    scene('21b. The checkpoint moves on past file 999999', async (scene) => {
      await resetLogs(mysql(), 999999)
      const replication = scene.replicate()
      const { read } = await replication.clean()
      await scene.sql(`FLUSH BINARY LOGS; ${CHANGE}`)
      expect(await replication.clean()).toMatchObject({
        read,
        sources: [{ position: expect.stringMatching(/\.1000000:/) }],
      })
      expect(await scene.ids()).toEqual([2, 3])
    })

    scene('30b. A log that was reset is noticed, though it has grown past the saved position', async (scene) => {
      await resetLogs(mysql())
      const replication = scene.replicate()
      await scene.sql('INSERT INTO t VALUES (4)')
      await replication.clean()
      await replication.stop()
      // A log file's age is known to the second.
      await sleep(1100)
      await resetLogs(mysql())
      await scene.sql(`INSERT INTO t VALUES (5); ${CHANGE}`)
      await replication.clean()
      expect(await scene.ids()).toEqual([2, 3, 4, 5])
      expect(warnings(replication)).toHaveLength(1)
    })

    scene('23. Sockets that die in silence are replaced', async (scene) => {
      const proxy = await TcpProxy.start(mysql())
      try {
        const main = { ...mysql().spec, port: proxy.port, timeoutSeconds: 2 }
        const replication = scene.replicate([{ from: '$db.t', where: 'id > 0' }], { sources: { main } })
        await replication.clean()
        proxy.silence()
        await scene.sql(CHANGE)
        await expect.poll(() => replication.run?.status().state, { interval: 20 }).toMatchObject({ kind: 'retrying' })
        await expect.poll(() => scene.ids()).toEqual([2, 3])
        expect(warnings(replication)).toEqual([])
      } finally {
        await proxy.close()
      }
    })

    scene(
      '24. A commit that is logged but not yet visible is missed neither at the start nor by a re-read',
      async (scene) => {
        const replication = scene.replicate([{ from: '$db.t', where: 'id > 0' }])
        const whileHeld = async (sql: string, meanwhile: () => Promise<unknown>): Promise<void> => {
          const before = await logEnd(mysql())
          await holdCommits(mysql(), true)
          const held = scene.sql(sql)
          await expect.poll(() => logEnd(mysql())).not.toEqual(before)
          const working = meanwhile()
          // Long enough for a read that does not wait to come back without the row.
          await sleep(2000)
          await holdCommits(mysql(), false)
          await Promise.all([held, working])
          await replication.clean()
        }
        await whileHeld('INSERT INTO t VALUES (3)', () => replication.start())
        await whileHeld('INSERT INTO t VALUES (4)', async () => undefined)
        expect(await scene.ids()).toEqual([1, 2, 3, 4])
      },
    )

    scene('What was delivered is visible once settled, however busy the server is', async ({ database }) => {
      const delay = name === 'mariadb' ? 'binlog_commit_wait_usec' : 'binlog_group_commit_sync_delay'
      await mysql().query(`SET GLOBAL sync_binlog = 1, GLOBAL ${delay} = 20000`)
      let next = 3
      let writing = true
      const writers = Array.from({ length: 6 }, async () => {
        const session = await mysql().connect({ database })
        while (writing) await session.query('INSERT INTO t VALUES (?)', [next++])
        await session.end()
      })
      try {
        await withSource(mysql().spec, async (source) => {
          const [table] = await source.describe([{ database, name: 't' }])
          let rounds = 0
          await tail(source.log, table!, await source.log.visible(), async (changes) => {
            const keys = changes.flatMap((change) => (change.kind === 'row' ? [[change.after![0]!]] : []))
            await source.log.settled()
            expect(await source.lookup({ table: table! }, ['id'], keys)).toEqual(keys.map((key) => [key]))
            return keys.length > 0 && ++rounds === 30
          })
        })
      } finally {
        writing = false
        await Promise.all(writers)
        await mysql().query(`SET GLOBAL sync_binlog = 0, GLOBAL ${delay} = 0`)
      }
    })

    scene('A point is found by time, by offset and by GTID', (scene) =>
      withSource(mysql().spec, async (source) => {
        const { log } = source
        const [table] = await source.describe([{ database: scene.database, name: 't' }])
        const since = async (point: LogPoint): Promise<unknown[]> => idsSince(log, table!, await log.locate(point))
        await scene.sql('INSERT INTO t VALUES (3); DO SLEEP(1.1)')
        const time = new Date().toISOString()
        const end = await logEnd(mysql())
        const [state] = await mysql().query<{ gtid: string }>(
          `SELECT @@GLOBAL.${name === 'mariadb' ? 'gtid_binlog_pos' : 'gtid_executed'} AS gtid`,
        )
        await scene.sql('INSERT INTO t VALUES (4); FLUSH BINARY LOGS; INSERT INTO t VALUES (5)')

        expect(await since({ time })).toEqual([4, 5])
        expect(await since(end)).toEqual([4, 5])
        expect(await since({ ...end, offset: end.offset - 1 })).toEqual([3, 4, 5])
        expect(await since(await logEnd(mysql()))).toEqual([])
        if (name === 'mysql8-nogtid') await expect(log.locate(state!)).rejects.toMatchObject({ code: 'unsupported' })
        else expect(await since(state!)).toEqual([4, 5])

        await purgeLogs(mysql())
        for (const point of [end, { time }, { time: '2999-01-01' }, ...(name === 'mysql8-nogtid' ? [] : [state!])]) {
          await expect(log.locate(point), JSON.stringify(point)).rejects.toMatchObject({ code: 'position-lost' })
        }
      }),
    )

    if (name === 'mysql8') {
      scene(
        '22b. A transaction that fills a hole in the GTID set arrives, and tagged GTIDs are kept',
        async (scene) => {
          const insert = (gtid: string, id: number): string =>
            `SET gtid_next = '11111111-2222-3333-4444-555555555555:${gtid}'; INSERT INTO t VALUES (${id}); SET gtid_next = AUTOMATIC;`
          const replication = scene.replicate()
          const { read } = await replication.clean()
          await scene.sql(insert('1', 11) + insert('3', 13) + insert('batch:70000', 14) + 'DELETE FROM t WHERE id = 14')
          await replication.clean()
          await replication.stop()
          await scene.sql(insert('2', 12))
          expect(await replication.clean()).toMatchObject({ read: 0, changes: 1 })
          expect([read, await scene.ids()]).toEqual([2, [1, 2, 11, 12, 13]])
        },
      )
    }

    scene('An idle task keeps its checkpoint moving, and outlives a restart of the server', async (scene) => {
      const replication = scene.replicate()
      const { read } = await replication.clean()
      await scene.leave()
      await mysql().stop()
      await mysql().start()
      const { file } = await logEnd(mysql())
      await expect.poll(() => replication.run?.status().sources[0]?.position).toContain(file)
      await scene.sql(CHANGE)
      expect(await replication.clean()).toMatchObject({ read })
      expect(await scene.ids()).toEqual([2, 3])
    })
  })
}
