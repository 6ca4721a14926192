import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, it, onTestFinished } from 'vitest'
import type { EngineEvent } from '../../../src/engine/api'
import { TcpProxy } from '../../faults/tcp-proxy'
import { describeWith, scratchSql, tempDir } from '../../rig'
import { following, memoryKeychain, Shop, statusOf } from './shop'

describeWith('the service', ['mariadb', 'opensearch'], (mysql, search) => {
  it('resumes a running task when it starts again, though the source is away just then', async () => {
    const [shop, proxy] = [await Shop.open(mysql, search), await TcpProxy.start(mysql)]
    onTestFinished(() => proxy.close())
    const first = await shop.service()
    await first.calls.saveTask(
      { ...shop.task, sources: { main: { ...mysql.spec, port: proxy.port } } },
      { replace: false },
    )
    await first.calls.startTask(shop.name)
    await following(first, shop.name)
    await first.close()

    await shop.sql('DELETE FROM items WHERE id < 10')
    proxy.refuse(true)
    const second = await shop.service()
    second.resume()
    await expect.poll(async () => (await statusOf(second, shop.name)).state.kind).toBe('retrying')
    proxy.refuse(false)
    second.wake()
    await expect.poll(() => shop.differences()).toEqual([])
    expect((await statusOf(second, shop.name)).read).toBe(0)

    await second.calls.pauseTask(shop.name)
    await second.close()
    const third = await shop.service()
    third.resume()
    expect((await statusOf(third, shop.name)).state).toEqual({ kind: 'paused' })
    await third.calls.deleteTask(shop.name)
    expect(await third.calls.listTasks()).toEqual([])
    expect(await search.count(shop.index)).toBe(91)
  })

  it('takes a live edit without reading the other tables again, and repairs on a schedule', async () => {
    const shop = await Shop.open(mysql, search)
    await shop.sql('CREATE TABLE brands (id INT PRIMARY KEY); INSERT INTO brands VALUES (1), (2)')
    const service = await shop.service()
    const { calls } = service
    const events: EngineEvent[] = []
    service.subscribe((event) => events.push(event))
    service.resume()
    await calls.saveTask(shop.task, { replace: false })
    await calls.startTask(shop.name)
    await following(service, shop.name)

    const task = { ...shop.task, tables: [...shop.task.tables, { from: `${shop.name}.brands` }] }
    await calls.saveTask(task, { replace: true })
    await expect.poll(() => search.count(`${shop.name}_brands`).catch(() => 0)).toBe(2)
    expect((await statusOf(service, shop.name)).read).toBe(102)

    await search.request('PUT', `${shop.index}/_doc/5`, { id: 5, name: 'tampered', stock: 0 })
    const { nextRuns } = await calls.saveTask(
      { ...task, schedules: [{ cron: '* * * * * *', run: 'verify-and-repair' }] },
      { replace: true },
    )
    expect(nextRuns).toHaveLength(1)
    await expect
      .poll(async () => JSON.stringify(await calls.timeline(shop.name)))
      .toMatch(/scheduled verify-and-repair repaired 1 /)
    expect(await shop.differences()).toEqual([])
    expect(new Set(events.map(({ kind }) => kind))).toEqual(new Set(['changed', 'status', 'verification']))
    expect((await calls.history(shop.name)).length).toBeGreaterThan(0)
  })

  it('tells how long the log will hold a paused task, and wants more of it for slices', async () => {
    const brief = await scratchSql('mariadb', ['--binlog-expire-logs-seconds=600'])
    onTestFinished(() => brief.remove())
    const shop = await Shop.open(brief, search)
    const service = await shop.service()
    service.resume()
    await service.calls.saveTask(shop.task, { replace: false })
    await expect(service.calls.exportKubernetes(shop.name, { slices: 2, image: '' })).rejects.toThrow(
      /keeps its log for 600 s/,
    )
    expect(await shop.indices()).toEqual([])

    const began = Date.now()
    await service.calls.startTask(shop.name)
    await following(service, shop.name)
    await service.calls.pauseTask(shop.name)
    const expiry = async (): Promise<number> => (await statusOf(service, shop.name)).sources[0]?.expiresAt ?? 0
    await expect.poll(expiry).toBeGreaterThan(began + 590_000)
    expect(await expiry()).toBeLessThanOrEqual(Date.now() + 600_000)
  })

  it('keeps a password in the keychain alone, through a change of it, an export and an import', async () => {
    const shop = await Shop.open(mysql, search)
    const [password, changed] = ['pl@nted%41 "horse"', 'second-planted-horse']
    const { password: _, ...spec } = await shop.user(password, 'ALL')
    const keychain = memoryKeychain()
    const service = await shop.service(keychain)
    const { calls } = service
    const endpoint = { role: 'source', spec } as const
    const connection = await calls.saveConnection({ ...endpoint, id: '', name: 'db', production: true }, { password })
    expect(await calls.testConnection(endpoint, {})).toMatchObject({ ok: true })
    const task = { ...shop.task, sources: { main: { ...spec, connection: connection.id } }, logChanges: true }
    expect(await calls.saveTask(task, { replace: false })).toMatchObject({ production: true, missingSecrets: [] })
    await calls.startTask(shop.name)
    await following(service, shop.name)

    await shop.user(changed, 'ALL')
    await calls.saveConnection(connection, { password: changed })
    await service.context.runs.settle(shop.name)
    await shop.sql('UPDATE items SET stock = 50 WHERE id = 1')
    await expect.poll(() => shop.differences()).toEqual([])
    expect((await statusOf(service, shop.name)).read).toBe(0)
    expect([...keychain.entries.values()]).toEqual([changed])

    const exported = await calls.exportTasks([shop.name])
    const diagnostics = await calls.diagnostics()
    const answers = JSON.stringify([await calls.listTasks(), await calls.listConnections(), await calls.precheck(task)])
    const files = readdirSync(shop.state, { withFileTypes: true }).filter((entry) => entry.isFile())
    await service.close()
    const kept = files.map(({ name }) => join(shop.state, name)).filter((path) => !/-(wal|shm)$/.test(path))
    for (const text of [exported, diagnostics, answers, ...kept.map((path) => readFileSync(path, 'latin1'))]) {
      expect(text).not.toMatch(/nted.{1,8}horse/)
    }
    expect(diagnostics).not.toContain(mysql.host)

    const teammate = (await shop.service(memoryKeychain(), tempDir())).calls
    const [imported] = (await teammate.previewImport(exported)).tasks
    expect(imported!.missingSecrets).toMatchObject([{ name: 'main', secret: 'password' }])
    await teammate.importTasks(exported, [imported!.task])
    await expect(teammate.startTask(shop.name)).rejects.toMatchObject({ code: 'secret-missing' })
    await teammate.saveSecrets(imported!.missingSecrets[0]!.endpoint, { password: changed })
    const { findings } = await teammate.precheck(imported!.task)
    expect(findings.filter(({ level }) => level === 'error')).toMatchObject([{ id: 'index-occupied' }])
  })
})
