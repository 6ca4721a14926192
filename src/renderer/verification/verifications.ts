import { inject, provide, shallowReactive, type InjectionKey } from 'vue'
import type { Problem, Verification, VerifyOptions } from '../../engine/api'
import { engine, onEngineEvent, onEngineUp } from '../engine-client/client'
import { asProblem } from '../engine-client/problem'
import { unlockTask } from '../tasks/start'

/** One task's verifications, kept current for as long as its screen is open. */
export interface Verifications {
  /** Newest first; undefined until they have been listed. */
  all?: Verification[]
  problem?: Problem
  /** The id of the one on show. Default: the newest. */
  chosen?: string
  readonly running: boolean
  start(options: VerifyOptions, resume?: string): Promise<void>
  update(verification: Verification): void
}

const KEY: InjectionKey<Verifications> = Symbol('verifications')

export function provideVerifications(task: string): Verifications {
  const state: Verifications = shallowReactive({
    all: undefined,
    problem: undefined,
    chosen: undefined,
    get running() {
      return state.all?.some((verification) => verification.state === 'running') ?? false
    },
    async start(options: VerifyOptions, resume?: string) {
      if (!(await unlockTask(task))) return
      const started = await engine.startVerification(task, options, resume)
      // Its events may have overtaken the answer.
      if (!state.all?.some(({ id }) => id === started.id)) state.update(started)
      state.chosen = started.id
    },
    update(verification: Verification) {
      const others = state.all?.filter(({ id }) => id !== verification.id) ?? []
      state.all = [verification, ...others].sort((one, other) => other.startedAt - one.startedAt)
    },
  })

  const list = (): Promise<unknown> =>
    engine.listVerifications(task).then(
      (all) => Object.assign(state, { all, problem: undefined }),
      (error) => (state.problem = asProblem(error)),
    )
  onEngineUp(list)
  onEngineEvent((event) => {
    // The task may have been deleted, and another have taken its name.
    if (event.kind === 'changed') void list()
    else if (event.kind === 'verification' && event.verification.task === task) state.update(event.verification)
  })
  provide(KEY, state)
  return state
}

export const useVerifications = (): Verifications => inject(KEY)!
