import { setTimeout as sleep } from 'node:timers/promises'
import { expect, it } from 'vitest'
import type { Task } from '../../src/engine/model/task'
import { Scene } from '../cases/scene'
import type { Replication } from '../replication'
import { describeWith, spawnMillrace, tempDir, writeTask } from '../rig'
import { BUSY, HttpProxy } from './http-proxy'

const PAIRS = 'CREATE TABLE t(id INT PRIMARY KEY, v INT)'
const PADDED = `CREATE TABLE t(id INT PRIMARY KEY, v INT, pad TEXT);
  INSERT INTO t SELECT i, i, REPEAT('x', 2000) FROM $n`

describeWith('A target that misbehaves', ['mariadb', 'opensearch'], (mysql, search) => {
  type Act = (scene: Scene, replication: Replication, proxy: HttpProxy) => Promise<void>

  /** Ends with the comparison against a fresh load, unless `faithful` is false. */
  function behindProxy(
    title: string,
    setup: string,
    act: Act,
    { faithful = true, ...task }: Partial<Task> & { faithful?: boolean } = {},
  ) {
    it.concurrent(title, async () => {
      const proxy = await HttpProxy.start(search.url)
      await Scene.play(mysql, search, async (scene) => {
        await scene.sql(setup)
        const replication = scene.replicate(undefined, { target: { ...search.spec, url: proxy.url }, ...task })
        await act(scene, replication, proxy)
        if (faithful) await scene.expectFaithful(replication, ['t'])
      }).finally(() => proxy.close())
    })
  }

  behindProxy(
    '11a. A key that changes during the load is not lost behind the cursor',
    PADDED,
    async (scene, replication, proxy) => {
      let changed: Promise<void> | undefined
      proxy.onBulk = () => (changed ??= scene.sql('UPDATE t SET id=-1 WHERE id=9000; UPDATE t SET id=20000 WHERE id=5'))
      await replication.start()
      await expect.poll(() => changed !== undefined).toBe(true)
      await changed
      await replication.clean()
      await scene.expectRows()
    },
    { faithful: false, limits: { memoryMb: 16 } },
  )

  behindProxy(
    '20. A kill in the middle of one statement loses none of its rows',
    `${PAIRS}; INSERT INTO t SELECT i, i FROM $n`,
    async (scene, { task }, proxy) => {
      const run = [
        'run',
        writeTask({ ...task, limits: { ...task.limits, batchMb: 0.05 } }),
        '--state',
        tempDir(),
        '--until-caught-up',
      ]
      expect((await (await spawnMillrace(run)).exited).code).toBe(0)
      await scene.sql('DELETE FROM t WHERE id > 10')
      const victim = await spawnMillrace(run)
      let bulks = 0
      proxy.onBulk = async () => {
        if (++bulks < 3) return undefined
        victim.process.kill('SIGKILL')
        return { kind: 'refuse', ...BUSY }
      }
      expect((await victim.exited).code).toBeNull()
      proxy.onBulk = () => undefined
      expect((await (await spawnMillrace(run)).exited).code).toBe(0)
      await scene.expectRows()
    },
    { faithful: false },
  )

  behindProxy(
    '25. An item refused with 429 is sent again, as it is by then',
    PAIRS,
    async (scene, replication, proxy) => {
      await replication.clean()
      let refusals = 0
      proxy.onBulk = ({ items }) => ({
        kind: 'refuse-items',
        items: items.filter(({ id }) => id === '2' && ++refusals),
        ...BUSY,
      })
      await scene.sql('INSERT INTO t VALUES (1,1),(2,1),(3,1)')
      await expect.poll(() => refusals).toBeGreaterThan(0)
      await scene.sql('UPDATE t SET v=2 WHERE id=2')
      await replication.stop()
      proxy.onBulk = () => undefined
      await replication.clean()
      await scene.expectRows()
    },
  )

  behindProxy(
    '26. A bulk refused with 413 is split, and one row that is too large is listed',
    'CREATE TABLE t(id INT PRIMARY KEY, body MEDIUMTEXT)',
    async (scene, replication, proxy) => {
      proxy.onBulk = ({ bytes }) =>
        bytes > 1 << 20 ? { kind: 'refuse', status: 413, type: 'content_too_long' } : undefined
      await replication.clean()
      await scene.sql(`INSERT INTO t SELECT i, REPEAT('ab ', 100000) FROM $n WHERE i <= 8;
      INSERT INTO t VALUES (9, REPEAT('ab ', 700000)), (10, 'small')`)
      await replication.caughtUp()
      expect(await scene.ids()).toEqual([1, 2, 3, 4, 5, 6, 7, 8, 10])
      expect(replication.state.rejects.list(0, 5)).toMatchObject([{ key: '9', code: 'too-large' }])
    },
    { faithful: false },
  )

  behindProxy(
    '29. A write block is waited out, and no row is written off',
    `${PAIRS}; INSERT INTO t VALUES (1,1),(2,1)`,
    async (scene, replication) => {
      await replication.clean()
      const block = (name: string, on: boolean) =>
        search.request('PUT', `${scene.database}_t/_settings`, { [`index.blocks.${name}`]: on })
      await block('write', true)
      await scene.sql('UPDATE t SET v=2 WHERE id=1; DELETE FROM t WHERE id=2; INSERT INTO t VALUES (3,1)')
      await expect
        .poll(() => replication.run?.status().state)
        .toMatchObject({ kind: 'retrying', problem: { code: 'target-blocked' } })
      await block('write', false)
      await replication.clean()
      await scene.expectRows()
    },
  )

  behindProxy(
    '30a. A delete that lands late does not remove the newer document',
    `${PAIRS}; INSERT INTO t VALUES (1,1)`,
    async (scene, replication, proxy) => {
      await replication.clean()
      let delayed = false
      proxy.onBulk = ({ items }) => {
        if (delayed || items[0]?.action !== 'delete') return undefined
        delayed = true
        return { kind: 'late', ms: 2500 }
      }
      await scene.sql('DELETE FROM t')
      while (!delayed) await sleep(10)
      await scene.sql('INSERT INTO t VALUES (1,2)')
      await replication.clean()
      await proxy.landed()
      await scene.expectRows()
    },
    { limits: { batching: false, lateWriteSeconds: 30 } },
  )
})
