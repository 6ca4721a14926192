import { randomUUID } from 'node:crypto'
import pMap from 'p-map'
import type { PrecheckOptions } from '../api/consent'
import { sha256 } from '../documents/ids'
import { MillraceError } from '../errors'
import type { Claim } from '../model/claim'
import type { Ends } from '../model/ends'
import type { IndexPlan, Plan } from '../model/plan'
import type { Position } from '../model/source'
import type { Destination, IndexAddress } from '../model/target'
import type { Task } from '../model/task'
import type { PlanOptions } from '../plan/planner'
import { tablesOf } from '../plan/unreadable'
import type { Choice, Consent, Identity, TaskStore } from '../store'
import type { Clock } from '../util/clock'
import { placeOf } from './address'
import { Admission, type LossEstimate, type Decision } from './admission'
import { offerOf, policyOf, withConsents, type Offer } from './policy'

const DECIDING_AT_ONCE = 8

export interface OwnershipOptions {
  /** Today's definition. */
  task(): Task
  ends: Pick<Ends, 'sources' | 'target'>
  store: TaskStore
  clock: Clock
  plan(options: PlanOptions): Promise<Plan>
  /** Is told of each consent as it is carried out. */
  note?(message: string): void
}

/** An index that the task may write to. */
export interface Admitted {
  destination: Destination
  /** Changes when the task enters the index anew, so that what a checkpoint says of it no longer holds. */
  since?: number
  /** The user has just chosen to keep what it holds. */
  kept: boolean
}

/** What every part of the engine plans a task with, so that all see the same indices and tables. */
export function planOptionsOf(store: TaskStore): Pick<PlanOptions, 'taskId' | 'known'> {
  // A state folder of 0.1.0 has its tables only in the checkpoint.
  const watched = (): Plan['tables'] =>
    Object.fromEntries(
      Object.entries(store.checkpoint.get()?.sources ?? {}).map(([name, { tables }]) => [
        name,
        tablesOf({ tables: Object.keys(tables).map((id) => JSON.parse(id) as [string, string]) }),
      ]),
    )
  return { taskId: store.id, known: store.tables.get() ?? watched() }
}

/** A task's side of its indices: who it is, where it may write, and the consents that it carries out. */
export class Ownership {
  private id?: string
  private admission?: Admission
  private readonly comparisons = new Map<string, LossEstimate>()
  private readonly tried = new WeakSet<IndexPlan>()

  constructor(private readonly options: OwnershipOptions) {
    this.id = options.store.id
  }

  /** For a pre-check: what a start would do, with `choice` for every index that needs one. It changes nothing. */
  async preview({ choice, isNew }: PrecheckOptions): Promise<{ plan: Plan; decisions: Decision[] }> {
    const { task, store } = this.options
    if (isNew) this.id ??= randomUUID()
    let plan = await this.planWith(new Set())
    if (this.id === undefined) {
      this.id = await this.findId(plan)
      // That plan went by the task's name, and may have taken a namesake's claim for its own.
      if (plan.indices.some(({ existing }) => existing?.claims.length)) plan = await this.planWith(new Set())
    }
    const decided = await this.decideAll(plan, choice ? () => choice : offerOf(task(), store, plan))
    const decisions = new Map(plan.indices.map(({ spec }, at) => [spec.name, decided[at]!]))
    const replaced = new Set([...decisions].flatMap(([name, { action }]) => (action === 'recreate' ? name : [])))
    if (replaced.size > 0) plan = await this.planWith(replaced)
    const indices = plan.indices.filter(({ spec }) => decisions.has(spec.name))
    return { plan: { ...plan, indices }, decisions: indices.map(({ spec }) => decisions.get(spec.name)!) }
  }

  /** The task's id, which from now on the state folder keeps. */
  async identify(): Promise<string> {
    const { store } = this.options
    const id = (this.id ??= await this.findId(await this.planWith(new Set())))
    if (store.identity.get()?.id !== id) store.changeIdentity(() => ({ id }))
    return id
  }

  /** Plans for a run. The first plan under new `existing` and `own` keys turns them into consents. */
  async plan(): Promise<Plan> {
    const { store } = this.options
    const task = this.options.task()
    const replacing = (): string[] =>
      this.consents().flatMap(({ index, choice }) => (choice === 'recreate' ? index : []))
    const before = replacing()
    const plan = await this.planWith(new Set(before))
    if (store.identity.get()?.policy !== policyOf(task)) {
      const offer = offerOf(task, store, plan)
      const given = offer ? (await this.decideAll(plan, offer)).flatMap(({ consent }) => consent ?? []) : []
      store.changeIdentity((identity) => ({ policy: policyOf(task), consents: withConsents(identity, given) }))
      if (replacing().some((index) => !before.includes(index))) return this.plan()
    }
    if (JSON.stringify(plan.tables) !== JSON.stringify(store.tables.get())) store.tables.set(plan.tables)
    this.admission = this.admissionFor(plan)
    return plan
  }

  /** Opens an index of the last plan for writing. Throws `index-occupied` until the user has chosen. */
  async open(planned: IndexPlan): Promise<Admitted> {
    const { ends, store, note } = this.options
    const admission = this.admission!
    const { spec, label = spec.name } = planned
    // The plan's look at the index serves the first try only.
    const index = this.tried.has(planned) ? { ...planned, existing: (await ends.target.inspect([spec]))[0] } : planned
    this.tried.add(planned)
    const decision = await admission.decide(index)
    const { action, problem, disputed } = decision
    const found = index.existing?.identity
    const settle = (change: (identity: Identity) => Identity): void => {
      const identity = store.identity.get() ?? {}
      if (JSON.stringify({ ...identity, ...change(identity) }) !== JSON.stringify(identity))
        store.changeIdentity(change)
    }
    if (disputed) settle(({ disputed = [] }) => ({ disputed: [...new Set([...disputed, found!])] }))
    // A consent that no longer fits must not wait for later.
    const spend = (): void =>
      settle(({ consents }) => ({ consents: consents?.filter((consent) => consent.index !== label) }))
    if (!decision.consent) spend()
    if (problem) throw MillraceError.from(problem)
    // The documents were planned for a new index, and this one may have other date formats.
    if (spec.replaces && !['recreate', 'create', 'resume'].includes(action)) {
      throw new MillraceError('index-occupied', `${label} has changed since you chose to recreate it.`)
    }

    const claims = await this.claimsAfter(admission, index, decision)
    const destroy = action === 'empty' || action === 'recreate' ? action : undefined
    const destination = await ends.target.prepare(spec, { found, destroy, claims, resumes: action === 'resume' })
    if (!destination.replacement) spend()
    settle(({ disputed }) => ({ disputed: disputed?.filter((identity) => identity !== found) }))
    if (decision.consent && !destination.replacement) note?.(CARRIED_OUT[decision.consent.choice](label))
    return { destination, since: claims.at(-1)!.since, kept: action === 'keep' }
  }

  /** Opens an index of the last plan for a repair, and records nothing. Only another task's record stands in the way. */
  async visit(index: IndexPlan): Promise<Admitted> {
    const { action, problem } = await this.admission!.decide(index)
    const claimed = (index.existing?.claims.length ?? 0) > 0
    if (problem && claimed) throw MillraceError.from(problem)
    const doomed = claimed && (action === 'empty' || action === 'recreate')
    const destination = doomed ? undefined : await this.options.ends.target.attach(index.spec)
    if (destination) return { destination, kept: false }
    throw new MillraceError('bad-task', `The task has not filled ${index.spec.name}.`, { remedy: 'Run the task.' })
  }

  /** Whether the index's record says, now, that every document is the task's. */
  async owns(index: IndexAddress, destination: Destination): Promise<boolean> {
    const generation = destination.replacement?.generation ?? index.generation
    const [existing] = await this.options.ends.target.identify([{ ...index, generation }])
    return (
      existing?.identity === destination.identity && existing.claims.some(({ task, owns }) => task === this.id && owns)
    )
  }

  /** Whether a position is from another log than the one that the last plan met. */
  async isForeign(source: string, position: Position): Promise<boolean> {
    return ['foreign', 'reset'].includes(await this.admission!.origins.lineage(source, position))
  }

  private consents(): Consent[] {
    return this.options.store.identity.get()?.consents ?? []
  }

  private planWith(replaced: ReadonlySet<string>): Promise<Plan> {
    return this.options.plan({ ...planOptionsOf(this.options.store), taskId: this.id, replaced })
  }

  private admissionFor(plan: Plan, id = this.id!): Admission {
    const { task, ends, clock, store } = this.options
    const identity = { ...store.identity.get(), id }
    return new Admission(
      { task: task(), ends, clock, identity, checkpoint: store.checkpoint.get(), comparisons: this.comparisons },
      plan,
    )
  }

  private decideAll(plan: Plan, offer: Offer | undefined): Promise<Decision[]> {
    const admission = this.admissionFor(plan)
    return pMap(plan.indices, (index) => admission.decide(index, offer), { concurrency: DECIDING_AT_ONCE })
  }

  /**
   * A task from a file has no id of its own. It is the task that its indices name, if that has its name and its
   * origin. Otherwise it gets an id that any machine would give it, so that two first runs meet at one lease.
   */
  private async findId(plan: Plan): Promise<string> {
    const { store } = this.options
    const task = this.options.task()
    for (const index of plan.indices) {
      for (const claim of index.existing?.claims ?? []) {
        if (claim.name !== task.name || store.deletedIds.get(claim.task)) continue
        const { action } = await this.admissionFor(plan, claim.task).decide(index)
        if (action === 'resume') return claim.task
      }
    }
    const indices = plan.indices.map(({ spec, datasets }) => [spec.name, datasets.map(({ id }) => id)])
    const id = sha256(JSON.stringify([task.name, Object.values(task.sources).map(placeOf), indices])).slice(0, 32)
    return store.deletedIds.get(id) ? randomUUID() : id
  }

  /** The task's own claim comes last. */
  private async claimsAfter(
    { origins }: Admission,
    index: IndexPlan,
    { action, restarted }: Decision,
  ): Promise<Claim[]> {
    const task = this.options.task()
    const before = index.existing?.claims ?? []
    const own = action === 'resume' ? before.find((claim) => claim.task === this.id) : undefined
    const others = action === 'resume' || action === 'keep' ? before.filter((claim) => claim.task !== this.id) : []
    const claim: Claim = {
      task: this.id!,
      name: task.name,
      // 0.1.0 did not record that a task had been told to own an index.
      owns: own ? own.owns || (!own.origins && task.target.own === true) : action !== 'keep',
      origins: await origins.bookmarked(await origins.of(index, own), restarted ? [] : own?.origins),
      policy: policyOf(task),
      since:
        action === 'create' || action === 'recreate'
          ? undefined
          : own && !restarted
            ? own.since
            : this.options.clock.now(),
    }
    // The documents of one task look like extra ones to another.
    return [...others.map((other) => (action === 'keep' ? { ...other, owns: false } : other)), claim]
  }
}

const CARRIED_OUT: Record<Choice, (index: string) => string> = {
  keep: (index) => `The task writes into ${index}, and keeps the documents that it held.`,
  own: (index) => `The task owns ${index} now, and deletes the documents that have no row.`,
  empty: (index) => `${index} was emptied.`,
  recreate: (index) => `${index} was dropped and created again.`,
}
