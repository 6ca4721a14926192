import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest'
import type { Choice } from '../../../src/engine/api'
import type { Task } from '../../../src/engine/model/task'
import type { Service } from '../../../src/engine/service'
import { TcpProxy } from '../../faults/tcp-proxy'
import { describeWith, scratchSql, type ScratchSql, tempDir, writeTask } from '../../rig'
import { following, Shop, statusOf } from './shop'

/** Runs a task as `millrace run --until-caught-up` does. */
async function run({ context }: Service, task: Task) {
  await context.runs.start(task, 'command')
  const running = context.runs.runOf(task.name)!
  await running.caughtUp().catch(() => running.ended)
  const status = running.status()
  await context.runs.release(task.name)
  return status
}

async function consent({ calls }: Service, task: Task, choice: Choice) {
  const { indices, obstacle } = await calls.reviewConsent(task, choice)
  expect(obstacle).toBeUndefined()
  await calls.giveConsents(
    task.name,
    indices.map(({ consent }) => consent!),
  )
  return indices
}

const paused = ({ tables }: Awaited<ReturnType<typeof run>>) =>
  tables.flatMap(({ label, problem }) => (problem ? `${label.split('.')[1]} ${problem.code}` : []))
const OCCUPIED = { code: 'index-occupied' }

describeWith('an index and the task that fills it', ['mariadb', 'opensearch'], (mysql, search) => {
  let staging: ScratchSql
  beforeAll(async () => void (staging = await scratchSql('mariadb')))
  afterAll(() => staging.remove())

  /** A shop that has been copied, and the same database on another server with its first few rows. */
  async function copied(stagingRows = 1) {
    const shop = await Shop.open(mysql, search)
    await staging.query(`CREATE DATABASE ${shop.name}; USE ${shop.name};
      CREATE TABLE items (id INT PRIMARY KEY, name VARCHAR(40), stock INT);
      INSERT INTO items SELECT seq, 'staging', 0 FROM seq_1_to_${stagingRows}`)
    const service = await shop.service()
    await run(service, shop.task)
    return {
      shop,
      service,
      onStaging: { ...shop.task, sources: { main: staging.spec } },
      elsewhere: () => shop.service(undefined, tempDir()),
    }
  }
  const plant = (index: string, id = 'theirs') => search.request('PUT', `${index}/_doc/${id}?refresh=true`, { id: 0 })

  describe('identity', () => {
    it('refuses a namesake on another server or table, from any state folder, and writes nothing', async () => {
      const { shop, service, onStaging, elsewhere } = await copied(100)
      await shop.sql('CREATE TABLE others LIKE items')
      const otherTable = { ...shop.task, tables: [{ from: `${shop.name}.others`, to: shop.index }] }
      for (const folder of [service, await elsewhere()]) {
        for (const task of [onStaging, otherTable]) await expect(run(folder, task)).rejects.toMatchObject(OCCUPIED)
      }
      expect(await shop.differences()).toEqual([])
      expect((await run(service, shop.task)).written).toBe(0)
    })

    it('carries on from a new state folder, however many rows have gone', async () => {
      const { shop, elsewhere } = await copied()
      await shop.sql('DELETE FROM items WHERE id > 10')
      expect(paused(await run(await elsewhere(), shop.task))).toEqual([])
      expect(await search.count(shop.index)).toBe(10)
    })

    it('compares a new server behind the same address, and asks if more than a tenth would go', async () => {
      const { shop, service } = await copied(89)
      const proxy = await TcpProxy.start(mysql)
      onTestFinished(() => proxy.close())
      const task = { ...shop.task, sources: { main: { ...mysql.spec, port: proxy.port } } }
      await service.context.runs.start(task, 'command')
      await following(service, shop.name)

      proxy.pointAt(staging)
      proxy.cut()
      await expect
        .poll(async () => (await statusOf(service, shop.name)).tables[0]!.problem?.message)
        .toMatch(/no row for 11 of its 100 documents/)
      await service.context.runs.release(shop.name)
      expect(paused(await run(service, task))).toEqual(['items index-occupied'])
      expect(await shop.differences()).toEqual([])

      await staging.query(`INSERT INTO ${shop.name}.items VALUES (90, 'staging', 0)`)
      expect(paused(await run(service, task))).toEqual([])
      expect(await search.count(shop.index)).toBe(90)
    })

    it('makes an import a task of its own, and never lets namesakes without a shared index meet', async () => {
      const { shop, service, elsewhere } = await copied()
      const text = await service.calls.exportTasks([shop.name])
      const teammate = await elsewhere()
      const [{ task }] = (await teammate.calls.previewImport(text)).tasks as [{ task: Task }]
      await teammate.calls.importTasks(text, [task])
      await expect(teammate.calls.startTask(shop.name)).rejects.toMatchObject(OCCUPIED)

      await service.calls.startTask(shop.name)
      const renamed = (to: string) => ({ ...task, tables: [{ from: `${shop.name}.items`, to: `${shop.name}_${to}` }] })
      await teammate.calls.saveTask(renamed('imported'), { replace: true })
      await teammate.calls.startTask(shop.name)
      await Promise.all([following(teammate, shop.name), run(await elsewhere(), renamed('file'))])
      await service.calls.pauseTask(shop.name)
      expect((await run(service, shop.task)).written).toBe(0)
    })

    it('does not take a new task for a deleted one of its name', async () => {
      const { shop, service } = await copied()
      await service.calls.deleteTask(shop.name)
      await plant(shop.index)
      await expect(run(service, shop.task)).rejects.toMatchObject(OCCUPIED)
      await service.calls.saveTask(shop.task, { replace: false })
      await expect(service.calls.startTask(shop.name)).rejects.toMatchObject(OCCUPIED)
      expect(await search.count(shop.index)).toBe(101)
    })

    it('renames a running task, which keeps its checkpoint and the indices named after it', async () => {
      const shop = await Shop.open(mysql, search)
      const { calls } = await shop.service()
      await calls.saveTask({ ...shop.task, naming: { template: '{task}_{table}' } }, { replace: false })
      await calls.startTask(shop.name)
      await following({ calls } as Service, shop.name)
      await calls.renameTask(shop.name, 'renamed')
      await shop.sql('DELETE FROM items WHERE id = 1')
      await expect.poll(() => shop.differences()).toEqual([])
      expect(await calls.listTasks()).toMatchObject([{ task: { name: 'renamed' }, status: { read: 0, written: 1 } }])
      expect(await shop.indices()).toEqual([`${shop.index}-000001`, `${shop.name}_runs`])
    })

    it('takes up an index that 0.1.0 marked, but not for a namesake that lacks its rows', async () => {
      const { shop, service, onStaging, elsewhere } = await copied()
      const { id } = service.context.store.task(shop.name)
      const lease = await search.document(`${shop.name}_runs`, id!)
      await search.request('PUT', `${shop.name}_runs/_doc/${shop.name}`, lease)
      await search.request('PUT', `${shop.index}/_mapping`, {
        _meta: { millrace: { owner: shop.name, mapped: '44136fa355b3' } },
      })
      for (const kept of ['identity', 'tables'] as const) service.context.store.task(shop.name)[kept].set(undefined)

      await expect(run(await elsewhere(), onStaging)).rejects.toMatchObject(OCCUPIED)
      expect(await run(service, shop.task)).toMatchObject({ read: 0, written: 0, state: { kind: 'running' } })
      expect(JSON.stringify(await search.request('GET', `${shop.index}/_mapping`))).toContain(`127.0.0.1:${mysql.port}`)
    })
  })

  describe('consent', () => {
    it('is refused for the index of a running task', async () => {
      const { shop, service, elsewhere } = await copied()
      await service.calls.startTask(shop.name)
      await following(service, shop.name)
      const taker: Task = { ...shop.task, name: 'taker', target: { ...shop.task.target, existing: 'empty' } }
      await expect(run(await elsewhere(), taker)).rejects.toMatchObject({
        ...OCCUPIED,
        message: expect.stringMatching(/is writing to it/),
      })
      expect(await shop.differences()).toEqual([])
    })

    it('to keep ends the right of the first task to delete, even as it runs', async () => {
      const { shop, service, elsewhere } = await copied()
      await service.calls.startTask(shop.name)
      await following(service, shop.name)
      await shop.sql('CREATE TABLE others LIKE items; INSERT INTO others VALUES (500, "guest", 1)')
      const tables = [{ from: `${shop.name}.others`, to: shop.index }]
      await run(await elsewhere(), {
        ...shop.task,
        name: 'guest',
        tables,
        target: { ...shop.task.target, existing: 'keep' },
      })
      await shop.sql('TRUNCATE items')
      await service.context.runs.runOf(shop.name)!.caughtUp()
      expect(await search.document(shop.index, 500)).toBeDefined()
    })

    it('in a file covers the indices of the first run, and not a later table, cluster or state folder', async () => {
      const shop = await Shop.open(mysql, search)
      const logs = `${shop.name}_logs`
      await Promise.all([plant(shop.index), plant(logs)])
      const task: Task = {
        ...shop.task,
        tables: [{ from: `${shop.name}.*` }],
        target: { ...shop.task.target, existing: 'recreate' },
      }
      const service = await shop.service()
      await run(service, task)
      expect(await shop.differences()).toEqual([])
      expect(await service.calls.exportTasks([shop.name])).not.toContain('recreate')

      await shop.sql('CREATE TABLE logs (id INT PRIMARY KEY)')
      expect(paused(await run(service, task))).toEqual(['logs index-occupied'])
      await expect(run(await shop.service(undefined, tempDir()), task)).rejects.toMatchObject(OCCUPIED)

      // To the task, an index that was made again is like one on another cluster.
      await search.dropIndices(shop.index)
      await plant(shop.index)
      expect(paused(await run(service, task))).toEqual(['items index-occupied', 'logs index-occupied'])
      expect([await search.count(shop.index), await search.count(logs)]).toEqual([1, 1])
    })

    it('is void once the index is another one', async () => {
      const shop = await Shop.open(mysql, search)
      const service = await shop.service()
      await plant(shop.index)
      await consent(service, shop.task, 'empty')
      await search.dropIndices(shop.index)
      await plant(shop.index)
      await expect(run(service, shop.task)).rejects.toMatchObject(OCCUPIED)
    })

    it('by command lists the cluster, the index and what will go, and acts only with --yes', async () => {
      const shop = await Shop.open(mysql, search)
      await Promise.all(['1', '2', '999'].map((id) => plant(shop.index, id)))
      const file = writeTask(shop.task)
      const { stdout } = await shop.cli(['consent', file, '--to', 'own'])
      expect(stdout).toContain(search.url)
      expect(stdout).toMatch(new RegExp(`${shop.index} +own +1 of 3`))
      const service = await shop.service()
      await expect(run(service, shop.task)).rejects.toMatchObject(OCCUPIED)
      await shop.json(['consent', file, '--to', 'own', '--yes'])
      await run(service, shop.task)
      expect(await shop.differences()).toEqual([])
      expect((await service.calls.timeline(shop.name)).map(({ message }) => message)).toContain(
        `Consent was given to own ${shop.index}.`,
      )
    })

    it('to recreate loads beside the live index, across a restart, and then swaps with every alias', async () => {
      const shop = await Shop.open(mysql, search, 300)
      const [live, other] = [`${shop.name}_old`, `${shop.name}_reader`]
      await search.request('PUT', live, { aliases: { [shop.index]: {}, [other]: { filter: { term: { stock: 1 } } } } })
      await plant(live)
      const service = await shop.service()
      const slow = { ...shop.task, limits: { ...shop.task.limits, rowsPerSecond: 20 } }
      expect(await consent(service, slow, 'recreate')).toMatchObject([{ loss: { lost: 1 } }])
      await service.context.runs.start(slow, 'command')
      await expect.poll(async () => (await statusOf(service, shop.name)).written).toBeGreaterThan(0)
      expect(await search.count(shop.index)).toBe(1)
      await service.context.runs.runOf(shop.name)!.stop()
      await service.context.runs.ended(shop.name)

      await run(service, shop.task)
      expect(await shop.differences()).toEqual([])
      expect(await search.count(other)).toBe(43)
      expect(await shop.indices()).toEqual([`${shop.index}-000001`, `${shop.name}_runs`])
    })
  })

  describe('absence', () => {
    it('pauses a table whose grant is revoked, keeps its documents, and takes a dropped shard out', async () => {
      const shop = await Shop.open(mysql, search, 10)
      await shop.sql(
        `CREATE TABLE s_0 LIKE items; CREATE TABLE s_1 LIKE items; INSERT s_0 SELECT * FROM items; INSERT s_1 SELECT * FROM items`,
      )
      const main = await shop.user('secret', 'REPLICATION SLAVE, REPLICATION CLIENT')
      const accounts = `'${shop.name}'@'%', '${shop.name}'@'localhost'`
      await shop.sql(['items', 's_0', 's_1'].map((table) => `GRANT SELECT ON ${table} TO ${accounts}`).join(';'))
      const merged = `${shop.name}_merged`
      const task = {
        ...shop.task,
        sources: { main },
        tables: [{ from: `${shop.name}.s_*`, to: merged }, { from: `${shop.name}.item*` }],
      }
      const service = await shop.service()
      await run(service, task)

      await shop.sql(`REVOKE SELECT ON s_1 FROM ${accounts}; REVOKE SELECT ON items FROM ${accounts}`)
      for (let starts = 0; starts < 2; starts++)
        expect(paused(await run(service, task))).toEqual(['s_1 table-missing', 'items table-missing'])
      expect(paused(await run(await shop.service(undefined, tempDir()), task))).toContain('s_1 table-missing')
      expect((await shop.cli(['verify', writeTask(task), '--repair'])).code).not.toBe(0)
      expect(await search.count(merged)).toBe(20)

      await shop.sql(`GRANT SELECT ON s_1 TO ${accounts}; GRANT SELECT ON items TO ${accounts}; DROP TABLE s_1`)
      expect(paused(await run(service, task))).toEqual([])
      expect(await search.count(merged)).toBe(10)
    })

    /** Every third row has no name. Edits go to the running task, past the pre-check. */
    async function edited(first: Partial<Task['tables'][0]> = {}) {
      const shop = await Shop.open(mysql, search, 30)
      await shop.sql('UPDATE items SET name = NULL WHERE id % 3 = 0')
      const service = await shop.service()
      const taskWith = (rule: object) => ({ ...shop.task, tables: [{ ...shop.task.tables[0], ...rule }] })
      await service.calls.saveTask(taskWith(first), { replace: false })
      await service.calls.startTask(shop.name)
      await following(service, shop.name)
      const edit = async (rule: object) => {
        service.context.repository.save(taskWith(rule))
        await service.context.runs.settle(shop.name)
        await service.context.runs.runOf(shop.name)!.caughtUp()
        return [(await statusOf(service, shop.name)).rejects, await search.count(shop.index)]
      }
      return { shop, service, edit, taskWith }
    }
    const THROWS = '(row) => ({ ...row, name: row.name.toUpperCase() })'

    it('lists the rows on which an edit fails, and keeps their documents until they are put right', async () => {
      const { shop, service, edit, taskWith } = await edited()
      expect(await edit({ code: THROWS })).toEqual([10, 30])
      expect(await search.document(shop.index, 3)).toEqual({ id: 3, name: null, stock: 2 })
      expect(await edit({ id: '{{ name }}' })).toEqual([10, 30])
      expect(await edit({ id: "{{ name ? name : 'item1' }}" })).toEqual([10, 30])
      await edit({ id: '{{ name }}' })

      await service.calls.pauseTask(shop.name)
      await shop.sql("UPDATE items SET name = 'three' WHERE id = 3; DELETE FROM items WHERE id = 6")
      expect((await run(service, taskWith({ id: '{{ name }}' }))).rejects).toBe(8)
      expect([await search.document(shop.index, 3), await search.document(shop.index, 6)]).toEqual([
        undefined,
        undefined,
      ])
      expect(await search.count(shop.index)).toBe(29)
    })

    it("takes a column that is left out or masked out of a reject's document", async () => {
      const { shop, edit } = await edited()
      await edit({ code: THROWS })
      expect(await edit({ code: THROWS, exclude: ['stock'] })).toEqual([10, 30])
      expect(await search.document(shop.index, 3)).toEqual({ id: 3, name: null })
      await edit({})
      expect(
        await edit({ id: '{{ name }}', fields: { stock: { value: '{{ hash(stock) }}', name: 'hashed' } } }),
      ).toEqual([10, 30])
      expect(await search.document(shop.index, 3)).toEqual({ id: 3, name: null })
    })
  })
})
