import { EventEmitter } from 'node:events'
import { createBirpc } from 'birpc'
import type { UtilityProcess } from 'electron'
import { afterEach, beforeEach, expect, it, vi } from 'vitest'
import { problem } from '../../../src/engine/errors'
import type { EngineControl } from '../../../src/main/control'
import { Supervisor } from '../../../src/main/supervisor'

function supervise(control: Partial<EngineControl> = {}) {
  const children: UtilityProcess[] = []
  function fork(): UtilityProcess {
    const child = new EventEmitter()
    const inbox = new EventEmitter()
    createBirpc(
      { start: async () => undefined, close: async () => {}, ...control },
      { post: (message) => child.emit('message', message), on: (receive) => inbox.on('message', receive) },
    )
    const ways = {
      postMessage: (message: unknown) => inbox.emit('message', message),
      kill: () => child.emit('exit', 0),
    }
    children.push(Object.assign(child, ways) as unknown as UtilityProcess)
    return children.at(-1)!
  }
  const supervisor = new Supervisor({ fork, stateDir: 'state', keychain: Promise.resolve(undefined) })
  supervisor.start()
  return { supervisor, children }
}

async function delayAfterKill(children: UtilityProcess[]): Promise<number> {
  const before = Date.now()
  children.at(-1)!.kill()
  await vi.advanceTimersToNextTimerAsync()
  return Date.now() - before
}

beforeEach(() => void vi.useFakeTimers())
afterEach(() => void vi.useRealTimers())

it('waits longer after each death, up to a limit, and starts afresh after a steady run', async () => {
  const { supervisor, children } = supervise()
  const delays: number[] = []
  while (delays.length < 9) delays.push(await delayAfterKill(children))
  expect(delays).toEqual([250, 500, 1000, 2000, 4000, 8000, 16_000, 30_000, 30_000])
  await vi.advanceTimersByTimeAsync(61_000)
  expect(supervisor.state).toBe('up')
  expect(await delayAfterKill(children)).toBe(250)
})

it('reports an engine that cannot start, and tries again', async () => {
  const full = problem('store-failed', 'The disk is full.')
  const { supervisor } = supervise({ start: vi.fn().mockResolvedValueOnce(full) })
  const seen: unknown[] = []
  supervisor.on('trouble', (trouble) => seen.push(trouble)).on('up', () => seen.push('up'))
  await vi.advanceTimersByTimeAsync(1000)
  expect(seen).toEqual([full, 'up'])
})

it('ends an engine that does not close, and starts no other', async () => {
  const { supervisor, children } = supervise({ close: () => new Promise(() => {}) })
  const exited = vi.fn()
  children[0]!.on('exit', exited)
  const closed = supervisor.close()
  await vi.advanceTimersByTimeAsync(120_000)
  await closed
  expect([exited.mock.calls.length, children.length]).toEqual([1, 1])
})
