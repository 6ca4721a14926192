import type { Finding, Precheck } from '../api'
import { ERRORS, toProblem } from '../errors'
import type { Plan } from '../plan/plan'
import { sourceConnector } from '../sources/registry'
import type { Source } from '../sources/source'
import { targetConnector } from '../targets/registry'
import type { ExistingIndex, Target } from '../targets/target'
import type { Task } from '../task/schema'
import { endpointsOf, mapSpecs, VARIABLE, withSecrets } from '../task/secrets'
import type { ServiceParts } from './context'

type Parts = Pick<ServiceParts, 'secrets' | 'catalog'>
type Action = Precheck['indices'][number]['action']

/** A cautious pace for estimates: a small cluster across a network. */
const ROWS_PER_SECOND = 10_000
const INDICES_AT_ONCE = 8

function failure(subject: string, error: unknown): Finding {
  const { code, message, remedy } = toProblem(error)
  return { id: code, level: 'error', subject, title: message, remedy }
}

/** An imported task keeps its `${NAME}`s, such as those that stand for the exporter's paths. */
function variableFindings(task: Task): Finding[] {
  const bare = mapSpecs(task, (spec) => withSecrets(spec, { password: '', apiKey: '', sshPassword: '' }))
  return endpointsOf(bare).flatMap(({ name, endpoint }) =>
    [...JSON.stringify(endpoint.spec).matchAll(VARIABLE)].map(([variable]) => ({
      id: 'bad-task',
      level: 'error' as const,
      subject: name,
      title: `The connection holds ${variable}, which only a task file on the command line expands.`,
      remedy: 'Choose one of your own connections, or enter the value.',
    })),
  )
}

function actionFor(task: Task, existing: ExistingIndex | undefined): Action {
  if (!existing) return 'create'
  if (existing.owner === task.name) return 'resume'
  const policy = task.target.existing ?? 'refuse'
  return policy === 'refuse' && existing.empty ? 'keep' : policy
}

function occupancyFinding(index: string, action: Action, existing: ExistingIndex | undefined): Finding[] {
  if (!existing || existing.empty || action === 'resume') return []
  const found = `It holds documents of ${existing.owner ? `task "${existing.owner}"` : 'another writer'}.`
  if (action === 'refuse') {
    const title = `The index ${index} already holds documents.`
    return [
      { id: 'index-occupied', level: 'error', subject: index, title, found, remedy: ERRORS['index-occupied'].advice },
    ]
  }
  const title =
    action === 'keep'
      ? `Documents in ${index} that have a row's id will be replaced.`
      : `Every document in ${index} will be deleted, as target.existing is ${action}.`
  return [{ id: 'index-existing', level: 'warning', subject: index, title, found }]
}

async function examineIndices(task: Task, plan: Plan, target: Target, result: Precheck): Promise<void> {
  const found = await target.inspect(plan.indices.map(({ spec }) => spec))
  const examine = async ({ spec, feeds }: Plan['indices'][number], existing?: ExistingIndex): Promise<Finding[]> => {
    const action = actionFor(task, existing)
    result.indices.push({ name: spec.name, tables: feeds.map(({ label }) => label), action })
    const findings = occupancyFinding(spec.name, action, existing)
    if (action === 'refuse') return findings
    const { fields } = await target.propose(spec, action === 'recreate' ? undefined : existing)
    for (const { path, type, existingType, conflict } of fields) {
      if (!conflict) continue
      const title = `The field ${path} does not fit the existing mapping. ${conflict}`
      const remedy = ERRORS['mapping-conflict'].advice
      findings.push({
        id: 'mapping-conflict',
        level: 'error',
        subject: spec.name,
        title,
        found: existingType,
        needed: type,
        remedy,
      })
    }
    return findings
  }
  for (let from = 0; from < plan.indices.length; from += INDICES_AT_ONCE) {
    const batch = plan.indices
      .slice(from, from + INDICES_AT_ONCE)
      .map((index, at) => examine(index, found[from + at]).catch((error) => [failure(index.spec.name, error)]))
    result.findings.push(...(await Promise.all(batch)).flat())
  }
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
  const inspect: Target['inspect'] = async (indices) => indices.map(() => undefined)
  return new Proxy(target, { get: (real, key) => (key === 'inspect' ? inspect : Reflect.get(real, key)) })
}

/** Everything that stands in the task's way, at once. It changes nothing, and a failure is a finding. */
export async function precheck({ secrets, catalog }: Parts, task: Task, signal?: AbortSignal): Promise<Precheck> {
  const result: Precheck = {
    ok: false,
    findings: variableFindings(task),
    indices: [],
    estimatedRows: 0,
    estimatedSeconds: 0,
  }
  if (result.findings.length > 0) return result
  const { findings } = result
  const opened: (Source | Target)[] = []
  const close = (): Promise<unknown> => Promise.allSettled(opened.map((end) => end.close()))
  const attempt = async <T>(subject: string, work: () => Promise<T>): Promise<T | undefined> => {
    try {
      signal?.throwIfAborted()
      return await work()
    } catch (error) {
      findings.push(failure(subject, error))
    }
  }
  const connect = <End extends Source | Target>(subject: string, open: () => Promise<End>): Promise<End | undefined> =>
    attempt(subject, async () => {
      const end = await open()
      opened.push(end)
      signal?.throwIfAborted()
      const { product, version } = await end.info()
      findings.push({ id: 'connection', level: 'pass', subject, title: `Connected to ${product} ${version}` })
      return end
    })

  signal?.addEventListener('abort', close)
  try {
    const [{ planTask }, { checkPlan }, targets] = await Promise.all([
      import('../plan/planner'),
      import('../plan/check'),
      targetConnector(task.target.kind),
    ])
    const [target, ...answers] = await Promise.all([
      connect('target', async () => targets.open(await secrets.fillSpec(task.target, task.name), task.name)),
      ...Object.entries(task.sources).map(async ([name, spec]) => {
        const connector = await sourceConnector(spec.kind)
        const source = await connect(name, async () =>
          connector.open(await secrets.fillSpec(spec, task.name), task.name),
        )
        return source ? [[name, source] as const] : []
      }),
    ])
    const sources = new Map(answers.flat())
    const planned = sources.size === answers.length ? task : narrowed(task, sources)
    const plan =
      sources.size === 0
        ? undefined
        : await attempt(task.name, async () => {
            const standIn =
              target ??
              offline(targets.open({ kind: task.target.kind, url: task.target.url } as Task['target'], task.name))
            if (!target) opened.push(standIn)
            const ends = { sources, target: standIn, close: async () => undefined }
            const plan = await planTask(planned, ends, { generations: catalog.generations(task) })
            findings.push(...(await checkPlan(plan, planned, ends)))
            return plan
          })

    const feeds = plan?.indices.flatMap((index) => index.feeds) ?? []
    result.estimatedRows = task.mode === 'follow' ? 0 : feeds.reduce((sum, feed) => sum + feed.estimatedRows, 0)
    const pace = Math.min(ROWS_PER_SECOND, task.limits?.rowsPerSecond ?? Infinity)
    result.estimatedSeconds = Math.ceil(result.estimatedRows / pace)

    for (const [name, source] of sources) {
      const own = feeds.filter((feed) => feed.source === name)
      const selections = own.flatMap(({ roots, watches }) => [
        ...roots,
        ...watches.filter((table) => !roots.some((root) => root.table === table)).map((table) => ({ table })),
      ])
      const queries = own.flatMap((feed) => planned.tables[feed.rule]?.querySql ?? [])
      const request = {
        name,
        follow: task.mode !== 'load',
        selections,
        queries,
        estimatedSeconds: result.estimatedSeconds,
      }
      findings.push(...((await attempt(name, () => source.check(request))) ?? []))
    }
    if (target) {
      const bytes = feeds.flatMap((feed) => feed.roots).reduce((sum, { table }) => sum + table.bytes, 0)
      const specs = plan?.indices.map(({ spec }) => spec) ?? []
      findings.push(...((await attempt('target', () => target.check(specs, bytes))) ?? []))
      if (plan) await attempt('target', () => examineIndices(task, plan, target, result))
    }
  } finally {
    signal?.removeEventListener('abort', close)
    await close()
  }
  return { ...result, ok: findings.every(({ level }) => level !== 'error') }
}
