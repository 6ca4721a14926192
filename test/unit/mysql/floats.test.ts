import * as fc from 'fast-check'
import { expect, it } from 'vitest'
import { shortestFloat } from '../../../src/engine/util/float'

it('gives a float the fewest digits that read back to it', async () => {
  const typed = fc.tuple(fc.integer(), fc.nat(14)).map(([digits, places]) => Math.fround(digits / 10 ** places))
  const halves = fc.tuple(fc.integer(), fc.nat(24)).map(([whole, bits]) => Math.fround(whole / 2 ** bits))
  const property = fc.property(
    fc.oneof(fc.float({ noNaN: true, noDefaultInfinity: true }), typed, halves),
    (stored) => {
      const forms = Array.from({ length: 9 }, (_, at) => Number(stored.toPrecision(at + 1)))
      expect(shortestFloat(stored)).toBe(forms.find((form) => Math.fround(form) === stored))
    },
  )
  await fc.assert(property, { seed: 1, numRuns: 5000 })
})
