import { describe, expect, it, onTestFinished, vi } from 'vitest'
import type { Connection } from '../../../src/engine/api'
import { Scheduler } from '../../../src/engine/service/runs/schedules'
import { standing } from '../../../src/engine/service/runs/status'
import { memoryKeychain } from '../../integration/service/shop'
import { tempDir } from '../../rig/workspace'
import { open, spec, task } from './fixtures'

const connection: Connection = { id: '', name: 'db', role: 'source', spec }

describe('secrets', () => {
  it('gives an imported task no secret for another route, and nothing from the environment', async () => {
    vi.stubEnv('PRIVATE', 'from the environment')
    onTestFinished(() => void vi.unstubAllEnvs())
    const { calls, context } = await open({ keychain: memoryKeychain() })
    const { id } = await calls.saveConnection(connection, { password: 'hunter2' })
    const main = { ...spec, password: '${PRIVATE}', ssh: { host: 'other.invalid', user: 'me', auth: 'agent' } }
    const text = JSON.stringify({
      ...task,
      sources: { main },
      tables: [{ from: 'shop.orders', where: "a = '${PRIVATE}'" }],
    })
    const [imported] = (await calls.previewImport(text)).tasks
    expect(imported).toMatchObject({
      code: [{ kind: 'where', text: "a = '${PRIVATE}'" }],
      matches: [{ name: 'main', connection: id }, { name: 'target' }],
      missingSecrets: [{ name: 'main', secret: 'password' }],
    })
    await expect(context.secrets.fill(imported!.task)).rejects.toMatchObject({ code: 'secret-missing' })
  })

  it("takes a file's own password only where none is saved, and never shows it", async () => {
    const { calls, context } = await open()
    await calls.saveConnection(connection, { password: 'mine' })
    const target = { kind: 'elasticsearch', url: 'https://elastic:theirs@search.invalid' }
    const text = JSON.stringify({ ...task, sources: { main: { ...spec, password: 'theirs' } }, target })
    const preview = await calls.previewImport(text)
    const saved = await calls.importTasks(text, [preview.tasks[0]!.task])
    expect(JSON.stringify([preview, saved])).not.toContain('theirs')
    expect(await context.secrets.fill(context.task('shop'))).toMatchObject({
      sources: { main: { password: 'mine' } },
      target: { user: 'elastic', password: 'theirs' },
    })
    await expect(calls.importTasks(text, [task])).rejects.toThrow(/already/)
  })

  it('asks again after a restart without a keychain', async () => {
    const stateDir = tempDir()
    const first = await open({ stateDir })
    await first.calls.saveTask({ ...task, sources: { main: { ...spec, password: 'hunter2' } } }, { replace: false })
    await first.close()
    const { calls } = await open({ stateDir })
    expect((await calls.listTasks())[0]).toMatchObject({ task, missingSecrets: [{ secret: 'password' }] })
    await calls.saveSecrets({ role: 'source', spec }, { password: '' })
    expect((await calls.listTasks())[0]!.missingSecrets).toEqual([])
  })

  it('keeps them out of the log, by key and by value', async () => {
    const lines: string[] = []
    const { context } = await open({ logTo: { write: (line) => void lines.push(line) } })
    const filled = await context.secrets.fillEndpoint({ role: 'source', spec }, { password: 'hunter"2\\' })
    context.log.error({ spec: filled.spec }, 'The server said: hunter"2\\ is wrong')
    expect(JSON.parse(lines[0]!)).toMatchObject({
      spec: { password: '[Redacted]' },
      msg: 'The server said: [Redacted] is wrong',
    })
  })
})

it('gives a duplicate no consent to overwrite, and refuses a name in use', async () => {
  const { calls } = await open()
  await calls.saveTask({ ...task, target: { ...task.target, existing: 'recreate', own: true } }, { replace: false })
  expect(await calls.duplicateTask('shop', 'copy')).toMatchObject({ status: { state: { kind: 'new' } } })
  expect((await calls.listTasks())[1]!.task.target).toEqual(task.target)
  await expect(calls.duplicateTask('shop', 'copy')).rejects.toMatchObject({ code: 'bad-request' })
  await expect(calls.startTask('absent')).rejects.toMatchObject({ code: 'not-found' })
})

it('never shows a dead run as running', async () => {
  const { calls, context } = await open()
  await calls.saveTask(task, { replace: false })
  context.store.task('shop').status.set(standing('shop', { kind: 'running', phase: 'following' }))
  expect((await calls.listTasks())[0]!.status.state).toEqual({ kind: 'stopped' })
})

it('runs schedules one at a time, and once for all that a sleep missed', async () => {
  const { calls, context } = await open()
  const { repository, store } = context
  const hourly = (run: 'reload' | 'verify') => ({ cron: '0 * * * *', run, timeZone: 'UTC' })
  await calls.saveTask({ ...task, schedules: [hourly('reload'), hourly('verify')] }, { replace: false })
  store.task('shop').checkpoint.set({ sources: {}, indices: { one: { name: 'orders', feeds: {}, sweeps: [] } } })
  store.task('shop').status.set(standing('shop', { kind: 'done' }))
  const began: string[] = []
  let finish = (): void => undefined
  const scheduler = new Scheduler(context, (_, { run }) => {
    began.push(run)
    return new Promise((resolve) => (finish = () => resolve({ level: 'info', outcome: 'finished.' })))
  })
  const tick = async (time: string): Promise<void> => {
    await new Promise(setImmediate)
    scheduler.tick('shop', repository.control('shop'), Date.parse(`2100-01-01T${time}Z`))
  }

  for (const time of ['00:10', '00:59']) await tick(time)
  expect(began).toEqual([])
  for (const time of ['09:30', '09:31']) await tick(time)
  expect(began).toEqual(['reload'])
  for (const time of ['09:32', '09:33', '09:59']) await (finish(), tick(time))
  expect(began).toEqual(['reload', 'verify'])

  repository.steer('shop', { wanted: 'paused' })
  for (const time of ['10:00', '10:01']) await (finish(), tick(time))
  expect(began).toEqual(['reload', 'verify', 'verify'])
})
