import { afterEach, describe, expect, it, vi } from 'vitest'
import { Admission } from '../../src/engine/ownership/admission'
import { Origins } from '../../src/engine/ownership/origins'
import { Database } from '../../src/engine/store/database'
import { Rejects } from '../../src/engine/store/rejects'
import { type Negligence, operate } from './operator'

const SEEDS = Number(process.env.MILLRACE_SEEDS ?? 200)
const FIRST = Number(process.env.MILLRACE_FIRST_SEED ?? 0)

const stateFile = new Database(':memory:')
stateFile.migrate()
afterEach(() => void vi.restoreAllMocks())

describe('a task in the hands of a hurried operator', () => {
  it(`destroys nothing without a consent, for ${SEEDS} seeds`, { timeout: 600_000 }, async () => {
    for (let seed = FIRST; seed < FIRST + SEEDS; seed++) {
      const { expected, ...outcome } = await operate(seed, stateFile).catch((cause) => {
        throw new Error(`Seed ${seed} failed`, { cause })
      })
      expect(outcome, `seed ${seed}`).toEqual({ faults: [], found: expected })
    }
  })

  const without: Record<string, [RegExp, () => Negligence | void]> = {
    "the record of an index's origin": [
      /staging|its row exists/,
      () => void vi.spyOn(Origins.prototype, 'kinship').mockResolvedValue({ kind: 'same' }),
    ],
    'a consent': [
      /another writer/,
      () => void vi.spyOn(Admission.prototype, 'decide').mockResolvedValue({ action: 'adopt' }),
    ],
    'telling an unreadable table from a dropped one': [
      /its row exists/,
      () => ({
        source: (source) =>
          new Proxy(source, { get: (real, key) => (key === 'unreadable' ? async () => [] : Reflect.get(real, key)) }),
      }),
    ],
    'the last good document of a reject': [
      /its row exists/,
      () => void vi.spyOn(Rejects.prototype, 'find').mockReturnValue(undefined),
    ],
    'asking again when another server answers': [
      /staging|its row exists/,
      () => ({ tamper: ({ planning }) => Object.assign(planning.servers, { confirm: async () => undefined }) }),
    ],
  }

  it.each(Object.entries(without))(
    'loses documents without %s',
    { timeout: 600_000 },
    async (_rule, [fault, remove]) => {
      const negligence = remove() ?? {}
      let faults: string[] = []
      for (let seed = 0; seed < 3000 && faults.length === 0; seed++) {
        faults = await operate(seed, stateFile, negligence).then(
          ({ faults }) => faults.filter((one) => fault.test(one)),
          () => [],
        )
      }
      expect(faults).not.toEqual([])
    },
  )
})
