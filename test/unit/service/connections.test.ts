import { describe, expect, it } from 'vitest'
import type { Connection, SavedConnection, SourceSpecOf, Task } from '../../../src/engine/api'
import type { Service } from '../../../src/engine/service'
import { Store } from '../../../src/engine/store'
import { accountOf } from '../../../src/engine/task/secrets'
import { memoryKeychain } from '../../integration/service/shop'
import { tempDir } from '../../rig/workspace'
import { open, spec, task } from './fixtures'

type Change = Partial<SourceSpecOf<'mysql'>>

const ssh = { host: 'jump.invalid', user: 'me', auth: 'agent' } as const
const edited = (id: string, change: Change = {}): Connection => ({
  id,
  name: 'db',
  role: 'source',
  spec: { ...spec, ...change },
})
const reading = ({ id }: Pick<Connection, 'id'>, name = 'shop', change: Change = {}): Task => ({
  ...task,
  name,
  sources: { main: { ...spec, ...change, connection: id } },
})
const loginOf = async ({ context }: Service, name = 'shop') =>
  (await context.secrets.fill(context.task(name))).sources.main

/** A connection with a password, and a task and a draft that use it. */
async function inUse(change: Change = {}) {
  const keychain = memoryKeychain()
  const service = await open({ keychain })
  const { calls } = service
  const original = await calls.saveConnection(edited('', change), { password: 'original' })
  await calls.saveTask(reading(original, 'shop', { ...change, serverId: 7 }), { replace: false })
  await calls.saveDraft({ id: 'draft', step: 'tables', task: reading(original, 'next', change) })
  const move = { tasks: ['shop'], drafts: ['draft'] }
  return { service, calls, keychain, original, move }
}

describe('a duplicate', () => {
  it('takes no task or draft along when it is pointed elsewhere', async () => {
    const { service, calls, original } = await inUse()
    const copy = await calls.saveConnection(edited(''), {}, { copyOf: original.id })
    expect(copy).toMatchObject({ known: ['password'], usedBy: [], drafts: [] })
    await calls.saveConnection(edited(copy.id, { host: 'staging.invalid' }), { password: 'staging' })
    expect(await loginOf(service)).toMatchObject({ host: 'db.invalid', password: 'original' })
    expect((await calls.listDrafts())[0]!.task.sources.main).toMatchObject({ host: 'db.invalid' })
  })

  it('has its own password at the same address and user', async () => {
    const { service, calls, keychain, original } = await inUse()
    const copy = await calls.saveConnection(edited(''), { password: 'another' }, { copyOf: original.id })
    await calls.saveTask(reading(copy, 'second'), { replace: false })
    expect([await loginOf(service), await loginOf(service, 'second')]).toMatchObject([
      { password: 'original' },
      { password: 'another' },
    ])
    await calls.deleteTask('second')
    await calls.deleteConnection(copy.id)
    expect([...keychain.entries.values()]).toEqual(['original'])
  })

  it("keeps the password that it was copied with when the original's changes", async () => {
    const { service, calls, original } = await inUse()
    const copy = await calls.saveConnection(edited(''), {}, { copyOf: original.id })
    await calls.saveTask(reading(copy, 'second'), { replace: false })
    await calls.saveConnection(original, { password: 'changed' })
    expect([await loginOf(service), await loginOf(service, 'second')]).toMatchObject([
      { password: 'changed' },
      { password: 'original' },
    ])
  })

  it('does not mark the tasks of the original as production', async () => {
    const { calls, original } = await inUse()
    await calls.saveConnection({ ...edited(''), production: true }, {}, { copyOf: original.id })
    expect(await calls.listTasks()).toMatchObject([{ production: false }])
  })
})

describe('pointing a connection elsewhere', () => {
  it.each<Change>([{ host: 'new.invalid' }, { port: 3307 }, { user: 'root' }, { ssh }])(
    'to %j needs consent for each task and draft, and the password',
    async (change) => {
      const { service, calls, keychain, original, move } = await inUse()
      const moved = edited(original.id, change)
      expect(await calls.previewConnection(moved, {})).toMatchObject({
        tasks: ['shop'],
        drafts: [{ id: 'draft' }],
        missing: ['password'],
      })
      for (const partly of [undefined, { ...move, tasks: [] }, { ...move, drafts: [] }]) {
        await expect(calls.saveConnection(moved, { password: 'new' }, { move: partly })).rejects.toThrow(/shop|next/)
      }
      await expect(calls.saveConnection(moved, {}, { move })).rejects.toMatchObject({ code: 'secret-missing' })
      await expect(calls.testConnection(moved, {}, original.id)).rejects.toMatchObject({ code: 'secret-missing' })
      expect(await loginOf(service)).toEqual({ ...spec, connection: original.id, serverId: 7, password: 'original' })
      expect([...keychain.entries.values()]).toEqual(['original'])

      await calls.saveConnection(moved, { password: 'new' }, { move })
      expect(await loginOf(service)).toMatchObject({ ...change, serverId: 7, password: 'new' })
      expect((await calls.listDrafts())[0]!.task.sources.main).toMatchObject(change)
      expect([...keychain.entries.values()]).toEqual(['new'])
    },
  )

  it('is not undone by a window that still holds the old address', async () => {
    const { service, calls, original, move } = await inUse()
    await calls.saveConnection(edited(original.id, { host: 'new.invalid' }), { password: 'new' }, { move })
    const stale = reading(original)
    const moved = { host: 'new.invalid', password: 'new' }
    expect(await service.context.secrets.fillSource(stale.sources.main!)).toMatchObject(moved)
    await calls.saveTask(stale, { replace: true })
    await calls.saveDraft({ id: 'draft', step: 'tables', task: stale })
    for (const { task } of [...(await calls.listTasks()), ...(await calls.listDrafts())]) {
      expect(task.sources.main).toMatchObject({ host: 'new.invalid' })
    }
  })

  it("leaves a task file's task, which only has the same address", async () => {
    const { service, calls, original, move } = await inUse()
    await calls.saveTask({ ...task, name: 'from a file' }, { replace: false })
    expect(await loginOf(service, 'from a file')).toEqual({ ...spec, password: 'original' })
    await calls.saveConnection(edited(original.id, { host: 'new.invalid' }), { password: 'new' }, { move })
    expect(await loginOf(service, 'from a file')).toEqual({ ...spec, password: 'original' })
  })
})

describe('a change of trust', () => {
  it.each<[Change, Change]>([
    [{}, { tls: {} }],
    [{ tls: false, allowPublicKeyRetrieval: true }, { tls: false }],
    [{ tls: false }, { tls: {} }],
    [{ tls: { verify: false } }, { tls: { fingerprint: 'AB' } }],
    [{ ssh }, { ssh: { ...ssh, hostKey: 'SHA256:a' } }],
  ])('from %j to %j keeps the password, which reaches nobody new', async (before, after) => {
    const { service, calls, keychain, original } = await inUse(before)
    await calls.saveConnection(edited(original.id, after), {})
    expect(await loginOf(service)).toMatchObject({ ...after, password: 'original' })
    expect(keychain.entries.size).toBe(1)
  })

  it.each<[Change, Change]>([
    [{ tls: {} }, {}],
    [{ tls: {} }, { tls: false }],
    [{}, { tls: false }],
    [{}, { allowPublicKeyRetrieval: true }],
    [{ tls: {} }, { tls: { verify: false } }],
    [{ tls: { ca: 'ours.pem' } }, { tls: { ca: 'theirs.pem' } }],
    [{ tls: { verify: false, fingerprint: 'AB' } }, { tls: { fingerprint: 'CD' } }],
    [{ ssh: { ...ssh, hostKey: 'SHA256:a' } }, { ssh: { ...ssh, hostKey: 'SHA256:b' } }],
  ])('from %j to %j asks for the password again', async (before, after) => {
    const { calls, original } = await inUse(before)
    const changed = edited(original.id, after)
    expect(await calls.previewConnection(changed, {})).toEqual({ tasks: [], drafts: [], missing: ['password'] })
    await expect(calls.saveConnection(changed, {})).rejects.toMatchObject({ code: 'secret-missing' })
  })
})

it("keeps a deleted connection's password for as long as a task or a draft needs it", async () => {
  const { service, calls, keychain, original } = await inUse()
  await calls.deleteConnection(original.id)
  expect(await loginOf(service)).toMatchObject({ password: 'original' })
  await calls.deleteTask('shop')
  expect(keychain.entries.size).toBe(1)
  await calls.deleteDraft('draft')
  expect(keychain.entries.size).toBe(0)
})

it('puts no connection id in an export, and takes none from a file', async () => {
  const { calls, original } = await inUse()
  expect(await calls.exportTasks(['shop'])).not.toMatch(new RegExp(`connection|${original.id}`))
  expect(await calls.previewImport(JSON.stringify(reading(original)))).toMatchObject({
    tasks: [],
    problems: [{ key: 'sources.main.connection' }],
  })
})

describe('a state folder from before connections had ids', () => {
  async function upgraded() {
    const [stateDir, keychain] = [tempDir(), memoryKeychain()]
    const store = new Store(stateDir)
    const tunnelled = { ...spec, ssh }
    for (const [one, password] of [
      [spec, 'direct'],
      [tunnelled, 'tunnelled'],
    ] as const) {
      store.records('secret').put(accountOf(one, 'password'), { stamp: password, empty: false })
      keychain.entries.set(accountOf(one, 'password'), password)
    }
    store.records('connection').put('first', edited('first'))
    store.records('connection').put('copy', edited('copy'))
    store.records('connection').put('patient', edited('patient', { timeoutSeconds: 90 }))
    store.records('task').put('shop', task)
    store.records('task').put('slow', { ...task, name: 'slow', sources: { main: { ...spec, timeoutSeconds: 90 } } })
    store.records('task').put('far', { ...task, name: 'far', sources: { main: tunnelled } })
    store.records('draft').put('edit shop', { id: 'edit shop', editing: 'shop', task, base: task, savedAt: 1 })
    store.close()
    return { service: await open({ stateDir, keychain }), stateDir, keychain }
  }
  const users = ({ id, usedBy, drafts, known }: SavedConnection) => [id, usedBy, drafts.length, known]

  it('attaches its tasks and drafts, and needs no password again', async () => {
    const { service } = await upgraded()
    expect((await service.calls.listConnections()).map(users)).toEqual([
      ['first', ['shop'], 1, ['password']],
      ['copy', [], 0, ['password']],
      ['patient', ['slow'], 0, ['password']],
    ])
    expect(await Promise.all(['shop', 'slow', 'far'].map((name) => loginOf(service, name)))).toMatchObject([
      { password: 'direct' },
      { password: 'direct' },
      { password: 'tunnelled', ssh },
    ])
    const [draft] = await service.calls.listDrafts()
    expect(draft!.base).toEqual(service.context.task('shop'))
  })

  it('parts the connections that shared a password, and attaches nothing a second time', async () => {
    const { service, stateDir, keychain } = await upgraded()
    await service.calls.saveConnection(edited('first'), { password: 'changed' })
    await service.calls.saveTask({ ...task, name: 'later' }, { replace: false })
    await service.close()
    const again = await open({ stateDir, keychain })
    expect(await Promise.all(['shop', 'slow', 'later'].map((name) => loginOf(again, name)))).toMatchObject([
      { password: 'changed' },
      { password: 'direct' },
      { password: 'changed' },
    ])
    expect(again.context.task('later').sources.main).toEqual(spec)
  })
})
