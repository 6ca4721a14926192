// A task file's `existing` and `own` are a consent like any other: for the indices that are in the way when the task
// first runs with them, and for no others.
import type { Plan } from '../model/plan'
import type { Task } from '../model/task'
import type { Choice, Consent, Identity, TaskStore } from '../store'

export type Offer = (entered: boolean) => Choice | undefined

export function policyOf({ target: { existing = 'refuse', own } }: Task): string {
  return own ? `${existing}, own` : existing
}

/** The choice that the keys make for an index; undefined once the task has used them up. */
export function offerOf(task: Task, store: TaskStore, plan: Plan): Offer | undefined {
  const policy = policyOf(task)
  const { existing = 'refuse', own } = task.target
  // A new state folder learns from the indices what the task has done. Under 0.1.0 the keys were in force all along.
  const claims = plan.indices.flatMap((index) => index.existing?.claims ?? []).filter(({ name }) => name === task.name)
  const used = store.identity.get()?.policy
  const hasRun = Object.keys(store.checkpoint.get()?.indices ?? {}).length > 0
  const spent =
    used === undefined ? hasRun || claims.some((claim) => (claim.policy ?? policy) === policy) : used === policy
  if (spent || policy === 'refuse') return undefined
  if (existing === 'empty' || existing === 'recreate') return () => existing
  return (entered) => (!entered && existing === 'refuse' ? undefined : own ? 'own' : entered ? undefined : 'keep')
}

/** The task without keys that would destroy something if another task ran with them. */
export function withoutPolicy(task: Task): Task {
  const { existing, own, ...target } = task.target
  return { ...task, target }
}

export function withConsents({ consents = [] }: Identity, given: readonly Consent[]): Consent[] {
  return [...consents.filter(({ index }) => !given.some((consent) => consent.index === index)), ...given]
}
