import pMap from 'p-map'
import type { Finding } from '../../api'
import type { Impact } from '../../api/impact'
import { lostInputs } from '../../checks/code-reads'
import { impactOf, sumOf, type Tried } from '../../checks/impact'
import { listed } from '../../checks/shards'
import { RuleTrial } from '../../checks/trial'
import { failureFindings, lostInputFindings } from '../../checks/trial-findings'
import { BaseDataset, type PlannedDataset } from '../../datasets/base-dataset'
import { nodesOf } from '../../datasets/tree'
import { isLocalFault } from '../../documents/problems'
import type { Judge } from '../../model/judge'
import type { IndexPlan } from '../../model/plan'
import type { Target } from '../../model/target'
import type { Task } from '../../model/task'
import { plural } from '../../util/words'
import { essence } from '../rebuild/shape'
import { same } from '../tasks/task-repository'

/** The rows that are tried of one table, and of all tables together. */
const ROWS = { most: 1000, least: 20, together: 20_000 }
const TABLES_AT_ONCE = 4
/** After this, only the first table of each rule is still tried. */
const ENOUGH_MS = 5000

/** One table under the task's rule, and under the saved one if the edit changes its index. Either may lack it. */
interface TrialJob {
  index: IndexPlan
  dataset?: PlannedDataset
  saved?: { index: IndexPlan; dataset?: PlannedDataset }
  /** The task is an edit, and this index is as it was. */
  unchanged?: boolean
  findings?: Finding[]
  impact?: Impact
}

export interface RulesTried {
  findings: Finding[]
  /** By the name of each index that the edit changes. */
  impacts: Map<string, Impact>
}

const datasetsOf = (index?: IndexPlan): PlannedDataset[] =>
  index?.datasets.filter((dataset): dataset is PlannedDataset => dataset instanceof BaseDataset) ?? []
const tableOf = ({ dataset, saved }: TrialJob): PlannedDataset => dataset ?? saved!.dataset!

/** A plain copy takes every row, so trying it would only cost time. */
function canFail(task: Task, { spec }: IndexPlan, { rule, compiledRule }: PlannedDataset): boolean {
  const { id, key, code } = task.tables[rule]!
  const fields = compiledRule.trees.flatMap(nodesOf).flatMap((node) => node.fields)
  const shaped = fields.some(({ compute, spec: { options } }) => compute ?? options.type)
  return shaped || compiledRule.trees.length > 1 || (id ?? key ?? code ?? spec.mapping) !== undefined
}

function jobsOf(task: Task, index: IndexPlan, before: IndexPlan | undefined): TrialJob[] {
  const datasets = datasetsOf(index)
  if (!before || (essence(before) === essence(index) && same(before.spec.mapping, index.spec.mapping)))
    return datasets.flatMap((dataset) => (canFail(task, index, dataset) ? { index, dataset, unchanged: !!before } : []))
  const [now, then] = [datasets, datasetsOf(before)].map(
    (list) => new Map(list.map((dataset) => [dataset.id, dataset])),
  )
  return [...new Set([...now!.keys(), ...then!.keys()])].map((id) => ({
    index,
    dataset: now!.get(id),
    saved: { index: before, dataset: then!.get(id) },
  }))
}

function impactsOf(jobs: readonly TrialJob[]): Map<string, Impact> {
  const edited = new Map<string, TrialJob[]>()
  for (const job of jobs.filter(({ saved }) => saved)) {
    if (!edited.get(job.index.spec.name)?.push(job)) edited.set(job.index.spec.name, [job])
  }
  const rowsOf = (some: readonly TrialJob[]): number =>
    some.reduce((sum, job) => sum + tableOf(job).estimatedRows + 1, 0)
  return new Map(
    [...edited].flatMap(([name, all]) => {
      const tried = all.filter(({ impact }) => impact)
      const impacts = tried.map(({ impact }) => impact!)
      return tried.length === 0 ? [] : [[name, sumOf(impacts, rowsOf(all) / rowsOf(tried))] as const]
    }),
  )
}

/**
 * Runs each rule on rows from all over its tables. With `saved`, the plan of the task that this one is an edit of, it
 * runs the saved rules on them too, and says what the edit does to the documents.
 */
export async function tryRules(
  task: Task,
  indices: readonly IndexPlan[],
  target: Target | undefined,
  saved: readonly IndexPlan[] = [],
): Promise<RulesTried> {
  const before = new Map(saved.map((index) => [index.spec.name, index]))
  const jobs = indices.flatMap((index) => jobsOf(task, index, before.get(index.spec.name)))
  const rows = Math.max(ROWS.least, Math.min(ROWS.most, Math.floor(ROWS.together / jobs.length)))
  const judges = new Map<IndexPlan, Promise<Judge> | undefined>()

  async function sample(index: IndexPlan, dataset: PlannedDataset): Promise<Tried> {
    if (!judges.has(index)) judges.set(index, target?.judge?.(index.spec))
    const judge = await judges.get(index)
    const rule = new RuleTrial(dataset, judge)
    return { ...(await rule.sample(rows)), rule }
  }

  async function run(job: TrialJob): Promise<Finding[]> {
    const { index, dataset, saved: old, unchanged } = job
    const after = dataset && (await sample(index, dataset))
    const earlier = old?.dataset && (await sample(old.index, old.dataset))
    // Nothing says how many rows a query has beyond those that were read.
    const sized = [earlier, after].every((tried) => !tried || tried.whole || !tried.rule.dataset.compiledRule.queries)
    if (old && sized) job.impact = await impactOf(earlier, after)
    return after ? failureFindings(dataset.label, after, unchanged ? after : earlier) : []
  }

  // A rule may take hundreds of tables. Its largest one goes first, and is tried however long the others took.
  const rules = new Set<number | undefined>()
  const firsts = new Set(
    jobs
      .toSorted((one, other) => tableOf(other).estimatedRows - tableOf(one).estimatedRows)
      .filter(({ dataset }) => rules.size < rules.add(dataset?.rule).size),
  )
  const until = Date.now() + ENOUGH_MS
  await pMap(
    [...new Set([...firsts, ...jobs])],
    async (job) => {
      if (!firsts.has(job) && Date.now() > until) return
      job.findings = await run(job).catch((error: unknown): Finding[] => {
        if (!isLocalFault(error)) throw error
        const title = 'The rule could not be tried on its rows.'
        return [{ id: 'rule-untried', level: 'warning', subject: tableOf(job).label, title, found: error.message }]
      })
    },
    { concurrency: TABLES_AT_ONCE },
  )

  const findings = [
    ...jobs.flatMap(({ dataset, saved: old }) =>
      dataset && old?.dataset ? lostInputFindings(dataset.label, lostInputs(old.dataset, dataset)) : [],
    ),
    ...jobs.flatMap((job) => job.findings ?? []),
  ]
  const labels = (some: TrialJob[]): string[] => some.flatMap(({ dataset }) => dataset?.label ?? [])
  const passed = labels(jobs.filter((job) => job.findings?.length === 0))
  const left = labels(jobs.filter((job) => !job.findings))
  const subject = task.name
  if (passed.length > 0) {
    const title = `No rule fails on the rows tried of ${plural(passed.length, 'table')}.`
    findings.push({ id: 'rules-tried', level: 'pass', subject, title })
  }
  if (left.length > 0) {
    const title = `To save time, ${plural(left.length, 'table')} had no rows tried. Their rules were tried on other tables.`
    findings.push({ id: 'rule-untried', level: 'info', subject, title, found: listed(left) })
  }
  return { findings, impacts: impactsOf(jobs) }
}
