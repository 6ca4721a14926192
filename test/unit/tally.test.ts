import * as fc from 'fast-check'
import { expect, it } from 'vitest'
import { createTally } from '../../src/engine/store/tally'

it('counts each text apart from every other, within a list and across lists', async () => {
  const text = fc.string({
    unit: fc.constantFrom('1', '0', '.', '\0', '"', '\\', 'u0000', '\ud800', '\ufffd', 'é'),
    maxLength: 2,
  })
  const property = fc.property(
    fc.array(fc.array(text, { maxLength: 40, size: 'max' })),
    fc.array(text),
    (lists, asked) => {
      const [tally, seen] = [createTally(), [] as string[]]
      const times = (text: string) => seen.filter((other) => other === text).length
      for (const list of lists) expect(tally.add(list)).toEqual(list.map((text) => seen.push(text) && times(text)))
      tally.rest()
      expect(tally.counts(asked)).toEqual(asked.map(times))
      tally.close()
    },
  )
  await fc.assert(property, { seed: 1 })
})
