import pMap from 'p-map'
import type { Finding, Precheck, PrecheckOptions } from '../../api'
import { checkPlan } from '../../checks'
import { sourceCheckOf } from '../../checks/source'
import { impactFinding } from '../../checks/trial-findings'
import { toProblem } from '../../errors'
import type { Ends } from '../../model/ends'
import type { IndexPlan, Plan } from '../../model/plan'
import type { Source } from '../../model/source'
import type { Target } from '../../model/target'
import type { Task } from '../../model/task'
import { Ownership, planOptionsOf } from '../../ownership'
import { placeOf } from '../../ownership/address'
import type { Decision } from '../../ownership/admission'
import { planTask } from '../../plan/planner'
import { sourceConnector } from '../../sources/registry'
import type { Store } from '../../store'
import { targetConnector } from '../../targets/registry'
import { systemClock } from '../../util/clock'
import type { ServiceParts } from '../context'
import { same, shapeOf } from '../tasks/task-repository'
import { examineIndex } from './indices'
import { tryRules } from './rules'
import { spareOtherTables } from './tables'

export type PrecheckNeeds = Pick<ServiceParts, 'secrets' | 'repository' | 'store'>

/** A cautious pace for estimates: a small cluster across a network. */
const ROWS_PER_SECOND = 10_000
const INDICES_AT_ONCE = 8

export interface PrecheckRequest extends PrecheckOptions {
  /** `none` tries no rule on rows. `edit` tries them against the saved task's, even if they look the same. */
  trial?: 'none' | 'edit'
}

/** Whether the task has written before, so that a start carries on from a checkpoint. */
export function isResumed(store: Store, name: string): boolean {
  const checkpoint = store.task(name).checkpoint.get()
  return checkpoint?.dropped === true || Object.keys(checkpoint?.indices ?? {}).length > 0
}

/** The task without the sources that did not answer, so that the rest can still be planned. */
function narrowed(task: Task, sources: ReadonlyMap<string, Source>): Task {
  const tables = task.tables.flatMap((rule) => {
    const left = [rule.source ?? []].flat().filter((name) => sources.has(name))
    return !rule.source ? [rule] : left.length > 0 ? [{ ...rule, source: left }] : []
  })
  const answering = Object.entries(task.sources).filter(([name]) => sources.has(name))
  return { ...task, tables, sources: Object.fromEntries(answering) }
}

/** Planning asks the target which date formats it has; without an answer it plans for new indices. */
function offline(target: Target): Target {
  const answers: Partial<Target> = {
    inspect: async (indices) => indices.map(() => undefined),
    templateDateFormats: undefined,
  }
  return new Proxy(target, { get: (real, key) => Reflect.get(Object.hasOwn(answers, key) ? answers : real, key) })
}

/** One pre-check. A step that fails becomes a finding, and the later steps check what they still can. */
class Prechecker {
  private readonly findings: Finding[] = []
  private decisions: Decision[] = []
  /** What the plan was made with. */
  private ends?: Ends
  private planned?: Plan
  private readonly opened: (Source | Target)[] = []

  constructor(
    private readonly parts: PrecheckNeeds,
    private readonly task: Task,
    private readonly options: PrecheckRequest,
    private readonly generations: Record<string, number>,
    private readonly signal?: AbortSignal,
  ) {}

  async run(): Promise<Precheck> {
    const { task, findings } = this
    const [target, sources] = await Promise.all([this.connectTarget(), this.connectSources()])
    const planned = narrowed(task, sources)
    const plans = (sources.size > 0 && (await this.attempt(task.name, () => this.plan(planned, sources, target)))) || []
    const datasets = plans.flatMap((index) => index.datasets)
    const estimatedRows = task.mode === 'follow' ? 0 : datasets.reduce((sum, dataset) => sum + dataset.estimatedRows, 0)
    const pace = Math.min(ROWS_PER_SECOND, task.limits?.rowsPerSecond ?? Infinity)
    const estimatedSeconds = Math.ceil(estimatedRows / pace)

    // Each question to a far server takes a round trip, so the target answers meanwhile. Its findings come last.
    const beside = new Prechecker(this.parts, task, this.options, this.generations, this.signal)
    const examined = target && beside.attempt('target', () => beside.examineTarget(target, plans, this.decisions))
    for (const [name, source] of sources) {
      await this.collect(name, () => source.check(sourceCheckOf(planned, name, datasets, estimatedSeconds)))
    }
    const indices = (await examined) ?? []
    for (const finding of beside.findings) findings.push(finding)
    if (plans.length > 0 && this.options.trial !== 'none')
      await this.attempt(task.name, () => this.tryRules(planned, plans, target, indices))
    const copying = this.options.isNew ? [] : this.parts.store.task(task.name).status.get()?.tables
    if (this.planned) spareOtherTables(findings, this.planned, planned, copying)
    const ok = findings.every(({ level }) => level !== 'error')
    return { ok, findings, cluster: placeOf(task.target), indices, estimatedRows, estimatedSeconds }
  }

  async close(): Promise<void> {
    await Promise.allSettled(this.opened.map((end) => end.close()))
  }

  private async connectTarget(): Promise<Target | undefined> {
    const { name, target: spec } = this.task
    const connector = await targetConnector(spec.kind)
    return this.connect('target', async () => connector.open(await this.parts.secrets.fillSpec(spec, name), name))
  }

  private async connectSources(): Promise<Map<string, Source>> {
    const { name: task, sources } = this.task
    const answers = Object.entries(sources).map(async ([name, spec]) => {
      const connector = await sourceConnector(spec.kind)
      const source = await this.connect(name, async () =>
        connector.open(await this.parts.secrets.fillSpec(spec, task), task),
      )
      return source ? [[name, source] as const] : []
    })
    return new Map((await Promise.all(answers)).flat())
  }

  private connect<End extends Source | Target>(subject: string, open: () => Promise<End>): Promise<End | undefined> {
    return this.attempt(subject, async () => {
      const end = await open()
      this.opened.push(end)
      this.signal?.throwIfAborted()
      const { product, version } = await end.info()
      this.findings.push({ id: 'connection', level: 'pass', subject, title: `Connected to ${product} ${version}` })
      return end
    })
  }

  private async plan(task: Task, sources: Map<string, Source>, answering: Target | undefined): Promise<IndexPlan[]> {
    const { kind, url } = task.target
    const target = answering ?? offline((await targetConnector(kind)).open({ kind, url } as Task['target'], task.name))
    if (!answering) this.opened.push(target)
    const ends = (this.ends = { sources, target, close: () => this.close() })
    const { store } = this.parts
    const { generations } = this
    const ownership = new Ownership({
      task: () => task,
      ends,
      store: store.task(task.name),
      clock: systemClock,
      plan: (options) => planTask(task, ends, { ...options, generations }),
    })
    const { plan, decisions } = await ownership.preview(this.options)
    this.decisions = decisions
    this.planned = plan
    await this.collect(task.name, () => checkPlan(plan, task, ends))
    return plan.indices
  }

  private async examineTarget(target: Target, plans: IndexPlan[], decisions: Decision[]): Promise<Precheck['indices']> {
    const specs = plans.map(({ spec }) => spec)
    const bytes = plans
      .flatMap(({ datasets }) => datasets.flatMap(({ roots }) => roots))
      .reduce((sum, { table }) => sum + table.bytes, 0)
    await this.collect('target', () => target.check(specs, bytes))
    return pMap(
      [...plans.entries()],
      async ([at, index]) => {
        const { spec, datasets } = index
        const { action, question, consent } = decisions[at]!
        const { findings = [], loss } =
          (await this.attempt(spec.name, () => examineIndex(this.task, target, index, decisions[at]!))) ?? {}
        this.findings.push(...findings)
        return { name: spec.name, tables: datasets.map(({ label }) => label), action, question, consent, loss }
      },
      { concurrency: INDICES_AT_ONCE },
    )
  }

  /** The plan of the saved task, if it has run and this one is an edit of its rules. */
  private async savedPlan(): Promise<IndexPlan[] | undefined> {
    const { task, options, ends } = this
    const { repository, secrets, store } = this.parts
    const written = options.isNew || !isResumed(store, task.name) ? undefined : repository.find(task.name)
    if (!written) return undefined
    const saved = await secrets.expand(written)
    if (options.trial !== 'edit' && same(shapeOf(saved), shapeOf(task))) return undefined
    const generations = repository.generations(written)
    const sourced = narrowed({ ...saved, sources: task.sources }, ends!.sources)
    return (await planTask(sourced, ends!, { ...planOptionsOf(store.task(task.name)), generations })).indices
  }

  private async tryRules(task: Task, plans: IndexPlan[], target: Target | undefined, outlooks: Precheck['indices']) {
    // The edit may be the answer to whatever keeps the saved task from being planned.
    const saved = await this.savedPlan().catch(() => undefined)
    const { findings, impacts } = await tryRules(task, plans, target, saved)
    for (const finding of findings) this.findings.push(finding)
    for (const outlook of outlooks) {
      outlook.impact = outlook.action === 'resume' ? impacts.get(outlook.name) : undefined
      if (outlook.impact) this.findings.push(impactFinding(outlook.name, outlook.impact))
    }
  }

  private async collect(subject: string, find: () => Promise<Finding[]>): Promise<void> {
    for (const finding of (await this.attempt(subject, find)) ?? []) this.findings.push(finding)
  }

  private async attempt<T>(subject: string, work: () => Promise<T>): Promise<T | undefined> {
    try {
      this.signal?.throwIfAborted()
      return await work()
    } catch (error) {
      const { code, message, remedy } = toProblem(error)
      this.findings.push({ id: code, level: 'error', subject, title: message, remedy })
      return undefined
    }
  }
}

/** Everything that stands in the task's way, at once. It changes nothing, and a failed connection is a finding. */
export async function precheck(
  parts: PrecheckNeeds,
  written: Task,
  options: PrecheckRequest = {},
  signal?: AbortSignal,
): Promise<Precheck> {
  let task: Task
  try {
    task = await parts.secrets.expand(written)
  } catch (error) {
    const { code, message, remedy } = toProblem(error)
    const findings: Finding[] = [{ id: code, level: 'error', subject: written.name, title: message, remedy }]
    return { ok: false, findings, cluster: '', indices: [], estimatedRows: 0, estimatedSeconds: 0 }
  }
  const examination = new Prechecker(parts, task, options, parts.repository.generations(written), signal)
  const close = (): Promise<void> => examination.close()
  signal?.addEventListener('abort', close)
  try {
    return await examination.run()
  } finally {
    signal?.removeEventListener('abort', close)
    await close()
  }
}
