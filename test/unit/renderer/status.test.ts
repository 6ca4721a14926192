import * as fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { prettyJson } from '../../../src/common/pretty-json'
import { progressOf } from '../../../src/common/progress'
import type { TableStatus, TaskState, TaskStatus } from '../../../src/engine/api'
import { formatBytes, formatDuration, formatLag } from '../../../src/renderer/format'
import { seriesOf } from '../../../src/renderer/monitor/samples'
import { healthOf, STALE_AFTER_MS } from '../../../src/renderer/tasks/health'

const problem = { code: 'unreachable', message: 'm', remedy: 'r' } as const
const LIVE: TaskState[] = [
  { kind: 'starting', step: 'Connecting' },
  { kind: 'running', phase: 'loading' },
  { kind: 'running', phase: 'following' },
  { kind: 'retrying', problem, retryAt: 4500 },
  { kind: 'attention', problem },
]
const statusOf = (state: TaskState): TaskStatus => ({ state, at: 0 }) as TaskStatus
const table = (phase: TableStatus['phase'], rowsRead: number, rowsTotal: number): TableStatus => ({
  label: 't',
  index: 'i',
  phase,
  rowsRead,
  rowsTotal,
  rejects: 0,
})

const progress = (tables: TableStatus[], pendingWrites = 0) => progressOf({ tables, pendingWrites })

describe('health', () => {
  it.each(LIVE)('does not believe an old report of $kind', (state) => {
    expect(healthOf(statusOf(state), STALE_AFTER_MS + 1, true)).toMatchObject({ kind: 'stale', current: false })
    expect(healthOf(statusOf(state), 0, false)).toMatchObject({ kind: 'engine-down', current: false })
  })

  it('leaves a task at rest as it is, however old its report', () => {
    expect(healthOf(statusOf({ kind: 'paused' }), 1e12, true).label).toBe('Paused')
  })

  it('counts down to a retry', () => {
    const labels = [0, 4000, 5000].map((now) => healthOf(statusOf(LIVE[3]!), now, true).label)
    expect(labels).toEqual(['Retrying in 5 s', 'Retrying in 1 s', 'Retrying'])
  })

  it('shows a load as complete only when every table is', () => {
    expect(progress([table('following', 1e6, 10), table('waiting', 0, 0)]).share).toBe(0.99)
    expect(progress([table('loading', 500, 100)]).share).toBe(0.99)
    expect(progress([table('following', 0, 300), table('loading', 0, 100)]).share).toBe(0.75)
    expect(progress([table('loading', 60, 100)], 50).share).toBe(0.1)
    expect(progress([table('done', 80, 100)])).toMatchObject({ share: 1, rowsTotal: 80 })
  })

  it('breaks a chart where no report came', () => {
    const samples = [0, 1000, 60_000].map((at) => ({ at, rate: 5 }))
    expect(seriesOf(samples, 'rate')[1]).toEqual([5, 5, null, 5])
  })
})

describe('formatting', () => {
  it('carries into the next unit', () => {
    expect([0, 999, 999_600, 12_345_678].map(formatBytes)).toEqual(['0 B', '999 B', '1.0 MB', '12 MB'])
    expect([0, 59.6, 200, 90_000].map(formatDuration)).toEqual(['0 s', '1 min', '3 min 20 s', '1 d 1 h'])
    expect([12, 999.7, 61_000].map(formatLag)).toEqual(['12 ms', '1.0 s', '1 min 1 s'])
  })

  it('indents JSON and keeps every digit', async () => {
    expect(prettyJson('{"id":18446744073709551615,"n":1.10}')).toBe('{\n  "id": 18446744073709551615,\n  "n": 1.10\n}')
    await fc.assert(
      fc.property(fc.jsonValue(), (value) => {
        expect(prettyJson(JSON.stringify(value))).toBe(JSON.stringify(value, null, 2))
      }),
      { seed: 7, numRuns: 300 },
    )
  })
})
