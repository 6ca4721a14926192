import type { Finding, Precheck, PrecheckOptions } from '../api'
import { toProblem } from '../errors'
import { Ownership, planOptionsOf } from '../ownership'
import { placeOf } from '../ownership/address'
import type { Decision } from '../ownership/admission'
import { systemClock } from '../pipeline/clock'
import { inParallel } from '../pipeline/parallel'
import type { Ends } from '../plan/ends'
import type { IndexPlan, Plan } from '../plan/plan'
import { sourceConnector } from '../sources/registry'
import type { Source } from '../sources/source'
import type { Store } from '../store'
import { targetConnector } from '../targets/registry'
import type { Target } from '../targets/target'
import type { Task } from '../task/schema'
import { same, shapeOf } from './catalog'
import type { ServiceParts } from './context'
import { examineIndex } from './precheck-index'
import { spareOtherTables } from './precheck-tables'

type Parts = Pick<ServiceParts, 'secrets' | 'catalog' | 'store'>

/** A cautious pace for estimates: a small cluster across a network. */
const ROWS_PER_SECOND = 10_000
const INDICES_AT_ONCE = 8

export interface ExaminationOptions extends PrecheckOptions {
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
class Examination {
  private readonly findings: Finding[] = []
  private decisions: Decision[] = []
  /** What the plan was made with. */
  private ends?: Ends
  private planned?: Plan
  private readonly opened: (Source | Target)[] = []

  constructor(
    private readonly parts: Parts,
    private readonly task: Task,
    private readonly options: ExaminationOptions,
    private readonly generations: Record<string, number>,
    private readonly signal?: AbortSignal,
  ) {}

  async run(): Promise<Precheck> {
    const { task, findings } = this
    const [target, sources] = await Promise.all([this.connectTarget(), this.connectSources()])
    const planned = narrowed(task, sources)
    const plans = (sources.size > 0 && (await this.attempt(task.name, () => this.plan(planned, sources, target)))) || []
    const feeds = plans.flatMap((index) => index.feeds)
    const estimatedRows = task.mode === 'follow' ? 0 : feeds.reduce((sum, feed) => sum + feed.estimatedRows, 0)
    const pace = Math.min(ROWS_PER_SECOND, task.limits?.rowsPerSecond ?? Infinity)
    const estimatedSeconds = Math.ceil(estimatedRows / pace)

    const { sourceCheckOf } = await import('../plan/check-source')
    // Each question to a far server takes a round trip, so the target answers meanwhile. Its findings come last.
    const beside = new Examination(this.parts, task, this.options, this.generations, this.signal)
    const examined = target && beside.attempt('target', () => beside.examineTarget(target, plans, this.decisions))
    for (const [name, source] of sources) {
      await this.collect(name, () => source.check(sourceCheckOf(planned, name, feeds, estimatedSeconds)))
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
    const [{ planTask }, { checkPlan }] = await Promise.all([import('../plan/planner'), import('../plan/check')])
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
      .flatMap(({ feeds }) => feeds.flatMap(({ roots }) => roots))
      .reduce((sum, { table }) => sum + table.bytes, 0)
    await this.collect('target', () => target.check(specs, bytes))
    return inParallel([...plans.entries()], INDICES_AT_ONCE, async ([at, index]) => {
      const { spec, feeds } = index
      const { action, question, consent } = decisions[at]!
      const { findings = [], loss } =
        (await this.attempt(spec.name, () => examineIndex(this.task, target, index, decisions[at]!))) ?? {}
      this.findings.push(...findings)
      return { name: spec.name, tables: feeds.map(({ label }) => label), action, question, consent, loss }
    })
  }

  /** The plan of the saved task, if it has run and this one is an edit of its rules. */
  private async savedPlan(): Promise<IndexPlan[] | undefined> {
    const { task, options, ends } = this
    const { catalog, secrets, store } = this.parts
    const written = options.isNew || !isResumed(store, task.name) ? undefined : catalog.find(task.name)
    if (!written) return undefined
    const saved = await secrets.expand(written)
    if (options.trial !== 'edit' && same(shapeOf(saved), shapeOf(task))) return undefined
    const { planTask } = await import('../plan/planner')
    const generations = catalog.generations(written)
    const sourced = narrowed({ ...saved, sources: task.sources }, ends!.sources)
    return (await planTask(sourced, ends!, { ...planOptionsOf(store.task(task.name)), generations })).indices
  }

  private async tryRules(task: Task, plans: IndexPlan[], target: Target | undefined, outlooks: Precheck['indices']) {
    const [{ tryRules }, { impactFinding }] = await Promise.all([
      import('./precheck-rules'),
      import('../plan/trial-findings'),
    ])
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
  parts: Parts,
  written: Task,
  options: ExaminationOptions = {},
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
  const examination = new Examination(parts, task, options, parts.catalog.generations(written), signal)
  const close = (): Promise<void> => examination.close()
  signal?.addEventListener('abort', close)
  try {
    return await examination.run()
  } finally {
    signal?.removeEventListener('abort', close)
    await close()
  }
}
