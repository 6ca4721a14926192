import { shallowReactive } from 'vue'
import type { Problem } from '../../engine/api'
import { asProblem } from './problem'

export interface Request<Args extends unknown[], Value> {
  busy: boolean
  /** The last answer. It stays while the next is on its way, so that screens do not flicker. */
  value?: Value
  problem?: Problem
  /** Never rejects. Gives undefined if it failed, or if a later run has taken its place. */
  run(...args: Args): Promise<Value | undefined>
  reset(): void
}

export function useRequest<Args extends unknown[], Value>(
  ask: (...args: Args) => Promise<Value>,
): Request<Args, Value> {
  let latest = 0
  const settle = (value?: Value, problem?: Problem): void =>
    void Object.assign(request, { busy: false, value, problem })
  const request: Request<Args, Value> = shallowReactive({
    busy: false,
    value: undefined,
    problem: undefined,
    async run(...args: Args) {
      const turn = ++latest
      request.busy = true
      try {
        const value = await ask(...args)
        if (turn !== latest) return undefined
        settle(value)
        return value
      } catch (error) {
        if (turn === latest) settle(undefined, asProblem(error))
        return undefined
      }
    },
    reset() {
      latest++
      settle()
    },
  })
  return request
}
