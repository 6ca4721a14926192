import { expect, it } from 'vitest'
import { Throttle } from '../../src/engine/pipeline/throttle'

/** The size of a load's requests before, during and after live changes, while every write takes 300 ms. */
function sizes(roundTripMs: number) {
  const pace = new Throttle({ roundTripMs })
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

/** The requests in flight that a target settles at, if it works on two at a time and takes 100 ms for each. */
function settledConcurrency(roundTripMs: number) {
  const pace = new Throttle({ roundTripMs })
  pace.answered(pace.batchBytes, 100 + roundTripMs, true)
  for (let request = 0; request < 20; request++)
    pace.answered(pace.batchBytes, Math.max(100 + roundTripMs, 50 * pace.concurrency), true)
  return pace.concurrency
}

it('keeps requests waiting at a far target, beyond those on their way, and few at a near one', () => {
  expect(settledConcurrency(1)).toBeLessThan(4)
  expect(settledConcurrency(50)).toBeGreaterThanOrEqual(6)
})
