import { isDeepStrictEqual } from 'node:util'
import { describe, expect, it } from 'vitest'
import { Database } from '../../src/engine/store/database'
import { type Sabotage, simulate } from './story'

const SEEDS = Number(process.env.MILLRACE_SEEDS ?? 1200)
const FIRST = Number(process.env.MILLRACE_FIRST_SEED ?? 0)

const stateFile = new Database(':memory:')
stateFile.migrate()

describe('the pipeline, against a modelled source and target', () => {
  it(
    `makes the index equal the source, and is never green before, for ${SEEDS} seeds`,
    { timeout: 600_000 },
    async () => {
      let greens = 0
      for (let seed = FIRST; seed < FIRST + SEEDS; seed++) {
        const { expected, green, ...outcome } = await simulate(seed, stateFile).catch((cause) => {
          throw new Error(`Seed ${seed} failed`, { cause })
        })
        expect(outcome, `seed ${seed}`).toEqual({ found: expected, later: expected, rejects: [] })
        expect(green.wrong, `green while wrong, seed ${seed}`).toBe(0)
        greens += green.right
      }
      expect(greens).toBeGreaterThan(SEEDS)
    },
  )

  const without: Record<string, Sabotage> = {
    'the wait for commits to be visible': { hasty: true },
    'fenced writes': { unfenced: true },
    'the set of rows that overtook a read': {
      tamper: ({ reads }) => Object.assign(reads, { overtake: () => undefined }),
    },
    'a checkpoint that trails the acknowledgement': {
      tamper: ({ checkpointer }) =>
        Object.assign(checkpointer['needs'], { writer: { barrier: async () => undefined } }),
    },
    "the wait for an earlier run's lost requests": {
      tamper: ({ workers: [, , sweeper] }) => Object.assign(sweeper['needs'], { lease: { lateUntil: 0 } }),
    },
    'the search for extra documents': {
      tamper: ({ workers: [, , sweeper] }) => Object.assign(sweeper, { examine: async () => ({}) }),
    },
    'letting open reads and writes finish before that search': {
      tamper: ({ workers: [, , sweeper] }) => Object.assign(sweeper, { quiesce: async () => undefined }),
    },
  }

  it('is green while wrong if the lag leaves out what commits have put on the agenda', async () => {
    const tamper: Sabotage['tamper'] = ({ status }) => Object.assign(status['needs'], { owed: {} })
    let wrong = 0
    for (let seed = 0; seed < 5000 && wrong === 0; seed++)
      wrong = (await simulate(seed, stateFile, { tamper })).green.wrong
    expect(wrong).toBeGreaterThan(0)
  })

  it.each(Object.entries(without))('goes wrong without %s', { timeout: 600_000 }, async (_rule, sabotage) => {
    let wrong = false
    for (let seed = 0; seed < 5000 && !wrong; seed++) {
      const { expected, later } = await simulate(seed, stateFile, sabotage)
      wrong = !isDeepStrictEqual(later, expected)
    }
    expect(wrong).toBe(true)
  })
})
