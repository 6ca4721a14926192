import { writeFileSync } from 'node:fs'
import { expect, it } from 'vitest'
import { stringify } from 'yaml'
import type { Reject, ResetPreview, TaskStatus } from '../../../src/engine/api'
import { describeWith, tempDir, writeTask } from '../../rig'
import { Shop } from './shop'

describeWith('millrace run', ['mariadb', 'opensearch'], (mysql, search) => {
  it('runs two tasks side by side, refuses a second run, serves metrics, and stops on SIGTERM', async () => {
    const [shop, other] = await Promise.all([Shop.open(mysql, search), Shop.open(mysql, search, 50)])
    const file = writeTask([shop.task, other.task])
    const running = await shop.spawn(['run', file, '--log', 'json', '--listen', '0'])
    const [, url] = await running.waitFor(/Serving (\S+)\/healthz/)
    await running.waitFor(/Caught up[^]*Caught up/)

    for (const state of [shop.state, tempDir()]) {
      const second = await shop.cli(['run', file, '--task', shop.name], { state })
      expect(second).toMatchObject({ code: 1, stdout: expect.stringMatching(/running already|already running/) })
    }
    await Promise.all([shop, other].map((one) => one.sql('UPDATE items SET stock = 99 WHERE id = 1')))
    for (const one of [shop, other]) await expect.poll(() => one.differences()).toEqual([])

    expect(await (await fetch(`${url}/healthz`)).json()).toMatchObject({ ok: true, tasks: { length: 2 } })
    const metrics = await (await fetch(`${url}/metrics`)).text()
    expect(metrics).toContain(`millrace_rows_read_total{task="${other.name}"} 50\n`)
    expect(metrics).toContain(`millrace_state{task="${shop.name}",state="running"} 1\n`)

    running.process.kill('SIGTERM')
    const { code, stderr } = await running.exited
    expect(code).toBe(0)
    for (const line of stderr.trim().split('\n')) expect(JSON.parse(line)).toHaveProperty('msg')
    const { id } = (await shop.service()).context.store.task(shop.name)
    expect(await search.document(`${shop.name}_runs`, id!)).toMatchObject({ released: true })
  })

  it('takes up an edited file, ignores a broken edit, and obeys other processes', async () => {
    const shop = await Shop.open(mysql, search)
    await shop.sql('CREATE TABLE brands (id INT PRIMARY KEY); INSERT INTO brands VALUES (1), (2)')
    const file = writeTask(shop.task)
    const running = await shop.spawn(['run', file])
    await running.waitFor(/Caught up/)

    writeFileSync(file, stringify({ ...shop.task, tables: [{ from: `${shop.name}.itmes` }] }))
    await running.waitFor(/not taken up.*itmes/)
    writeFileSync(file, stringify({ ...shop.task, tables: [...shop.task.tables, { from: `${shop.name}.brands` }] }))
    await running.waitFor(/Took up the changed task file/)
    await expect.poll(() => search.count(`${shop.name}_brands`)).toBe(2)

    await search.request('PUT', `${shop.index}/_doc/999?refresh=true`, { id: 999 })
    await shop.json(['reload', shop.name, '--index', shop.index])
    expect(await shop.differences()).toEqual([])

    const { tasks } = await shop.json<{ tasks: TaskStatus[] }>(['pause', file])
    expect(tasks[0]!.state).toEqual({ kind: 'paused' })
    expect((await running.exited).code).toBe(0)
  })

  it('exits 3 while rows are rejected, and lists and retries them', async () => {
    const shop = await Shop.open(mysql, search, 5)
    await shop.sql('UPDATE items SET name = id WHERE id <> 2')
    const file = writeTask({
      ...shop.task,
      tables: [{ ...shop.task.tables[0], fields: { name: { type: 'integer' } } }],
    })
    expect(await shop.catchUp(file, 3)).toMatchObject({ rejects: 1 })
    expect(await shop.json<{ items: Reject[] }>(['rejects', 'list', file], 3)).toMatchObject({
      total: 1,
      items: [{ key: '2' }],
    })
    await shop.sql('SET sql_log_bin = 0; UPDATE items SET name = id')
    expect(await shop.json(['rejects', 'retry', file])).toMatchObject({ ok: true, rejects: 0 })
    expect(await search.count(shop.index)).toBe(5)
  })

  it('resumes although one of its tables has gone', async () => {
    const shop = await Shop.open(mysql, search)
    await shop.sql('CREATE TABLE brands (id INT PRIMARY KEY)')
    const file = writeTask({ ...shop.task, tables: [...shop.task.tables, { from: `${shop.name}.brands` }] })
    await shop.catchUp(file)
    await shop.sql('DROP TABLE brands; DELETE FROM items WHERE id = 1')
    const { tables } = await shop.catchUp(file, 3)
    expect(tables.filter(({ phase }) => phase === 'paused')).toMatchObject([{ label: `${shop.name}.brands` }])
    expect(await shop.differences()).toEqual([])
  })

  it('skips and replays by a reset, and refuses a point that the log lacks', async () => {
    const shop = await Shop.open(mysql, search)
    const file = writeTask(shop.task)
    const position = async (): Promise<string> => {
      const [{ File, Position }] = (await mysql.query('SHOW MASTER STATUS')) as [{ File: string; Position: number }]
      return `${File}:${Position}`
    }
    await shop.catchUp(file)
    const before = await position()
    await shop.sql('UPDATE items SET stock = 50 WHERE id = 7')
    const after = await position()

    expect(await shop.json<ResetPreview>(['reset', file, '--position', after, '--yes'])).toMatchObject({
      direction: 'skip',
    })
    await shop.catchUp(file)
    expect(await shop.differences()).toEqual([7])

    expect((await shop.cli(['reset', file, '--position', 'absent.000001:4', '--yes'])).code).toBe(1)
    expect(await shop.json(['reset', file, '--position', before])).toMatchObject({
      direction: 'replay',
      applied: false,
    })
    await shop.json(['reset', file, '--position', before, '--yes'])
    await shop.catchUp(file)
    expect(await shop.differences()).toEqual([])
  })

  it('stays for the schedules of a load, and reloads without emptying the index', async () => {
    const shop = await Shop.open(mysql, search)
    const target = { ...shop.task.target, existing: 'recreate' }
    const running = await shop.spawn([
      'run',
      writeTask({ ...shop.task, target, mode: 'load', schedules: [{ cron: '* * * * * *', run: 'reload' }] }),
    ])
    await running.waitFor(/Waiting for the next schedule/)
    await shop.sql('DELETE FROM items WHERE id = 1; UPDATE items SET stock = 50 WHERE id = 2')
    await expect
      .poll(async () => {
        if ((await search.count(shop.index)) < 99) running.process.kill('SIGKILL')
        return shop.differences()
      })
      .toEqual([])
    await running.waitFor(/The scheduled reload finished/)
    expect(await shop.indices()).toEqual([`${shop.index}-000001`, `${shop.name}_runs`])
    running.process.kill('SIGINT')
    expect((await running.exited).code).toBe(0)
  })
})
