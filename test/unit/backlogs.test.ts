import { afterEach, beforeEach, expect, it, vi } from 'vitest'
import { Backlogs } from '../../src/engine/pipeline/backlogs'
import { systemClock } from '../../src/engine/util/clock'
import { Supervisor } from '../../src/engine/util/supervisor'

beforeEach(() => void vi.useFakeTimers())
afterEach(() => void vi.useRealTimers())

/** Drains for so many seconds, with two callers waiting. Gives the seconds at which each index was refreshed. */
async function drain(seconds: number, indices: { rate: number; chosen?: boolean; failing?: boolean }[]) {
  const start = Date.now()
  const elapsed = () => (Date.now() - start) / 1000
  const refreshes = indices.map(() => [] as number[])
  const syncs = indices.map(({ rate, chosen, failing }, at) => ({
    get written() {
      return elapsed() * rate
    },
    destination: {
      loading: chosen ? undefined : async () => undefined,
      async refresh() {
        refreshes[at]!.push(elapsed())
        if (failing) throw new Error('refused')
      },
    },
  }))
  const supervisor = new Supervisor(systemClock)
  const backlogs = new Backlogs(supervisor, () => syncs as never)
  const drained = new Promise((resolve) => setTimeout(resolve, seconds * 1000))
  const waits = Promise.all([backlogs.during(drained), backlogs.during(drained)])
  await vi.advanceTimersByTimeAsync(seconds * 2000 + 2000)
  await waits
  expect([supervisor.active, vi.getTimerCount()]).toEqual([true, 0])
  return refreshes
}

it('refreshes a busy index until the backlog ends, but no quiet one, and none with an interval of its own', async () => {
  const indices = [{ rate: 30_000 }, { rate: 4000 }, { rate: 100 }, { rate: 30_000, chosen: true }]
  expect(await drain(5, indices)).toEqual([[1.5, 3, 4.5], [3], [], []])
})

it('carries on after a refresh that fails', async () => {
  expect(await drain(4, [{ rate: 30_000, failing: true }])).toEqual([[1.5, 3]])
})

it('refreshes a few dozen times in an hour', async () => {
  const [times] = await drain(3600, [{ rate: 30_000 }])
  expect(times!.length).toBeLessThan(40)
  expect(times!.at(-1)).toBeGreaterThan(3000)
})
