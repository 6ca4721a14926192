import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, it, onTestFinished, vi } from 'vitest'
import type { Task } from '../../../src/engine/api'
import { MillraceError } from '../../../src/engine/errors'
import type { Keychain, Service } from '../../../src/engine/service'
import { Store } from '../../../src/engine/store'
import { startEngine } from '../../../src/host/engine'
import { memoryKeychain } from '../../integration/service/shop'
import { tempDir } from '../../rig/workspace'
import { open, task } from './fixtures'

const salted = (salt: string): Task => ({ ...task, tables: [{ from: 'shop.orders', id: `{{ hash(id, '${salt}') }}` }] })
const filtered: Task = { ...task, tables: [{ from: 'shop.orders', where: "tenant = '${TENANT}'" }] }
const rulesOf = async ({ context }: Pick<Service, 'context'>, name = 'shop') =>
  (await context.secrets.fill(context.task(name))).tables

function bytesIn(folder: string): string {
  const files = readdirSync(folder, { withFileTypes: true }).filter((entry) => entry.isFile())
  return files.map(({ name }) => readFileSync(join(folder, name), 'latin1')).join()
}

describe('a salt that is typed in the app', () => {
  it('is only in the keychain, for a draft, a task and its copy', async () => {
    const [stateDir, keychain] = [tempDir(), memoryKeychain()]
    const service = await open({ stateDir, keychain })
    const { calls } = service
    await calls.saveDraft({ id: 'draft', step: 'mapping', task: salted('pepper') })
    await calls.saveTask(salted('pepper'), { replace: false })
    await calls.duplicateTask('shop', 'copy')
    const answers = [calls.listTasks(), calls.listDrafts(), calls.exportTasks(['shop']), calls.diagnostics()]
    expect(JSON.stringify(await Promise.all(answers)) + bytesIn(stateDir)).not.toContain('pepper')
    expect([...keychain.entries]).toEqual([[expect.stringMatching(/^SHOP_SALT /), 'pepper']])
    expect(await rulesOf(await open({ stateDir, keychain }), 'copy')).toEqual(salted('pepper').tables)
  })

  it("does not replace the saved task's while it is only in a draft, and goes with its last user", async () => {
    vi.useFakeTimers({ toFake: ['Date'] })
    onTestFinished(() => void vi.useRealTimers())
    const keychain = memoryKeychain()
    const service = await open({ keychain })
    const { task: base } = await service.calls.saveTask(salted('pepper'), { replace: false })
    for (const salt of ['cu', 'cumin']) {
      await service.calls.saveDraft({ id: 'edit shop', step: 'mapping', base, task: { ...base, ...salted(salt) } })
    }
    vi.advanceTimersByTime(3_600_000)
    await service.calls.deleteDraft('edit shop')
    expect(await rulesOf(service)).toEqual(salted('pepper').tables)
    expect([...keychain.entries.values()]).toEqual(['pepper'])
    await service.calls.deleteTask('shop')
    expect(keychain.entries.size).toBe(0)
  })

  it('is asked for after a restart without a keychain, and no other salt is taken for it', async () => {
    const stateDir = tempDir()
    await (await open({ stateDir })).calls.saveTask(salted('pepper'), { replace: false })
    const service = await open({ stateDir })
    const { calls, context } = service
    await expect(calls.startTask('shop')).rejects.toMatchObject({ code: 'secret-missing' })
    const [missing] = await calls.missingValues(context.task('shop'))
    expect(missing).toMatchObject({ name: 'SHOP_SALT', isSalt: true })
    await expect(calls.saveValues([{ ...missing!, value: 'peper' }], 'shop')).rejects.toThrow(/not the salt/)
    await calls.saveValues([{ ...missing!, value: 'pepper' }], 'shop')
    expect(await rulesOf(service)).toEqual(salted('pepper').tables)
  })
})

describe('an imported task', () => {
  async function imported(service: Service, one: Task): Promise<void> {
    const text = JSON.stringify(one)
    await service.calls.importTasks(text, [(await service.calls.previewImport(text)).tasks[0]!.task])
  }

  it('gets no value from the environment or from another task, and asks for its own', async () => {
    const service = await open({ keychain: memoryKeychain() })
    const { calls, context } = service
    context.secrets.values.readFrom({ TENANT: 'from the environment', SHOP_SALT: 'pepper' })
    await calls.saveTask(salted('pepper'), { replace: false })
    await imported(service, {
      ...filtered,
      name: 'theirs',
      tables: [...filtered.tables, ...salted('${SHOP_SALT}').tables],
    })
    const missing = await calls.missingValues(context.task('theirs'))
    expect(missing.map(({ name }) => name)).toEqual(['TENANT', 'SHOP_SALT'])
    expect(await calls.precheck(context.task('theirs'))).toMatchObject({ findings: [{ id: 'secret-missing' }] })

    await calls.saveValues(
      missing.map((one) => ({ ...one, value: `my ${one.name}` })),
      'theirs',
    )
    expect(await rulesOf(service, 'theirs')).toMatchObject([
      { where: "tenant = 'my TENANT'" },
      salted('my SHOP_SALT').tables[0],
    ])
    expect(await rulesOf(service)).toEqual(salted('pepper').tables)
    expect(await calls.exportTasks(['theirs'])).not.toContain('my ')
  })

  it('asks for its password though a variable stands in its connection, and takes a typed port', async () => {
    const { calls, context } = await open()
    const withPort = (port: string) =>
      ({ ...task, sources: { main: { ...task.sources.main, port, password: '${PASSWORD}' } } }) as unknown as Task
    const text = JSON.stringify(withPort('${PORT}'))
    expect((await calls.previewImport(text)).tasks).toMatchObject([{ missingSecrets: [{ secret: 'password' }] }])
    await calls.saveSecrets({ role: 'source', spec: withPort('3307').sources.main! }, { password: 'mine' })
    await calls.importTasks(text, [withPort('3307')])
    expect((await context.secrets.fill(context.task('shop'))).sources.main).toMatchObject({
      port: 3307,
      password: 'mine',
    })
  })

  it('cannot bring keys of its own', async () => {
    const { calls } = await open()
    const text = JSON.stringify({ ...filtered, variables: { TENANT: 'environment' } })
    expect(await calls.previewImport(text)).toMatchObject({ problems: [{ key: 'variables' }] })
  })

  it('has the salt in its file moved to the keychain', async () => {
    const keychain = memoryKeychain()
    const service = await open({ keychain })
    await imported(service, salted('pepper'))
    expect(JSON.stringify(service.context.task('shop'))).not.toContain('pepper')
    expect([...keychain.entries.values()]).toEqual(['pepper'])
  })
})

it("gives the variable's name where a message would repeat a value of a filter", async () => {
  const service = await open()
  await service.calls.saveTask(filtered, { replace: false })
  await service.calls.saveValues([{ name: 'TENANT', isSalt: false, value: 'tenant-4711' }], 'shop')
  await rulesOf(service)
  expect(new MillraceError('query-failed', "Error near 'tenant-4711'").message).toBe("Error near '${TENANT}'")
})

it('takes only the same value when it asks again after a restart, since another filter would delete documents', async () => {
  const stateDir = tempDir()
  const first = await open({ stateDir })
  await first.calls.saveTask(filtered, { replace: false })
  await first.calls.saveValues([{ name: 'TENANT', isSalt: false, value: 'acme' }], 'shop')
  const service = await open({ stateDir })
  const { calls, context } = service
  const answer = async (value: string, onPurpose = false) =>
    calls.saveValues([{ ...(await calls.missingValues(context.task('shop'), onPurpose))[0]!, value }], 'shop')
  await expect(answer('acne')).rejects.toThrow(/not the value/)
  await answer('acme')
  await answer('globex', true)
  expect(await rulesOf(service)).toMatchObject([{ where: "tenant = 'globex'" }])
})

it('runs a schedule whose time is a variable', async () => {
  const { calls } = await open()
  await calls.saveTask(
    { ...task, schedules: [{ cron: '${CRON}', run: 'verify', timeZone: 'UTC' }] },
    { replace: false },
  )
  await calls.saveValues([{ name: 'CRON', isSalt: false, value: '7 3 * * *' }], 'shop')
  expect(new Date((await calls.listTasks())[0]!.nextRuns[0]!).toISOString()).toContain('T03:07')
})

describe('a state folder from before salts were secrets', () => {
  const old: Task = { ...task, tables: [{ ...salted('pepper').tables[0], where: "note <> '${TEXT}'" }] }

  async function upgraded(keychain?: Keychain) {
    const stateDir = tempDir()
    const store = new Store(stateDir)
    store.records('task').put('shop', old)
    const otherTask = { tables: salted('cumin').tables }
    store.records('rebuilds').put('shop', [{ index: 'orders', main: 2, other: 1, serving: 1, otherTask }])
    store.records('draft').put('draft', { id: 'draft', task: salted('ginger'), savedAt: 1 })
    store.close()
    const engine = await startEngine({ stateDir, keychain })
    onTestFinished(() => engine.close())
    return { engine, stateDir }
  }

  it('moves them to the keychain, and every rule stays as it was', async () => {
    const keychain = memoryKeychain()
    const { engine, stateDir } = await upgraded(keychain)
    expect(bytesIn(stateDir)).not.toMatch(/pepper|cumin|ginger/)
    const again = await open({ stateDir, keychain })
    expect(await rulesOf(again)).toEqual(old.tables)
    const { otherTask } = engine.context.repository.rebuilds('shop')[0]!
    expect((await again.context.secrets.values.expand(otherTask)).tables).toEqual(salted('cumin').tables)
  })

  it.each([
    ['there is no keychain', undefined],
    ['the keychain fails', { ...memoryKeychain(), set: () => Promise.reject(new Error('Locked')) }],
  ])('keeps them where %s, but exports none', async (_, keychain) => {
    const { engine, stateDir } = await upgraded(keychain)
    await engine.calls.saveTask({ ...engine.context.task('shop'), logChanges: true }, { replace: true })
    expect(await rulesOf(await open({ stateDir }))).toEqual(old.tables)
    expect(await engine.calls.exportTasks(['shop'])).not.toContain('pepper')
  })
})
