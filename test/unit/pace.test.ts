import { expect, it } from 'vitest'
import { Pace } from '../../src/engine/pipeline/pace'

/** The size of a load's requests before, during and after live changes, while every write takes 300 ms. */
function sizes(roundTripMs: number) {
  const pace = new Pace({ roundTripMs })
  return [false, true, false].map((trickle, phase) => {
    pace.sent(10, phase * 10_000, trickle)
    pace.answered(1000, 300, true)
    return pace.batchBytes
  })
}

it('shrinks requests for live changes to a near target, however busy it is', () => {
  const [before, during, after] = sizes(2)
  expect(during).toBeLessThan(before! / 2)
  expect(after).toBe(before)
})

it('keeps a far link full', () => {
  expect(new Set(sizes(50)).size).toBe(1)
})
