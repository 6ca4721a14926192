import type { Finding } from '../api'
import type { Impact } from '../api/impact'
import { inParallel } from '../pipeline/parallel'
import { listed, type PlannedFeed } from '../plan/check-shards'
import { lostInputs } from '../plan/code-reads'
import { impactOf, sumOf, type Tried } from '../plan/impact'
import type { IndexPlan } from '../plan/plan'
import { isLocalFault } from '../plan/problems'
import { nodesOf } from '../plan/tree'
import { TreeFeed } from '../plan/tree-feed'
import { RuleTrial } from '../plan/trial'
import { failureFindings, lostInputFindings } from '../plan/trial-findings'
import type { Judge } from '../targets/judge'
import type { Target } from '../targets/target'
import type { Task } from '../task/schema'
import { plural } from '../words'
import { same } from './catalog'
import { essence } from './rebuild-shape'

/** The rows that are tried of one table, and of all tables together. */
const ROWS = { most: 1000, least: 20, together: 20_000 }
const TABLES_AT_ONCE = 4
/** After this, only the first table of each rule is still tried. */
const ENOUGH_MS = 5000

/** One table under the task's rule, and under the saved one if the edit changes its index. Either may lack it. */
interface Job {
  index: IndexPlan
  feed?: PlannedFeed
  saved?: { index: IndexPlan; feed?: PlannedFeed }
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

const feedsOf = (index?: IndexPlan): PlannedFeed[] =>
  index?.feeds.filter((feed): feed is PlannedFeed => feed instanceof TreeFeed) ?? []
const tableOf = ({ feed, saved }: Job): PlannedFeed => feed ?? saved!.feed!

/** A plain copy takes every row, so trying it would only cost time. */
function canFail(task: Task, { spec }: IndexPlan, { rule, blueprint }: PlannedFeed): boolean {
  const { id, key, code } = task.tables[rule]!
  const fields = blueprint.trees.flatMap(nodesOf).flatMap((node) => node.fields)
  const shaped = fields.some(({ compute, spec: { options } }) => compute ?? options.type)
  return shaped || blueprint.trees.length > 1 || (id ?? key ?? code ?? spec.mapping) !== undefined
}

function jobsOf(task: Task, index: IndexPlan, before: IndexPlan | undefined): Job[] {
  const feeds = feedsOf(index)
  if (!before || (essence(before) === essence(index) && same(before.spec.mapping, index.spec.mapping)))
    return feeds.flatMap((feed) => (canFail(task, index, feed) ? { index, feed, unchanged: !!before } : []))
  const [now, then] = [feeds, feedsOf(before)].map((list) => new Map(list.map((feed) => [feed.id, feed])))
  return [...new Set([...now!.keys(), ...then!.keys()])].map((id) => ({
    index,
    feed: now!.get(id),
    saved: { index: before, feed: then!.get(id) },
  }))
}

function impactsOf(jobs: readonly Job[]): Map<string, Impact> {
  const edited = new Map<string, Job[]>()
  for (const job of jobs.filter(({ saved }) => saved)) {
    if (!edited.get(job.index.spec.name)?.push(job)) edited.set(job.index.spec.name, [job])
  }
  const rowsOf = (some: readonly Job[]): number => some.reduce((sum, job) => sum + tableOf(job).estimatedRows + 1, 0)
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

  async function sample(index: IndexPlan, feed: PlannedFeed): Promise<Tried> {
    if (!judges.has(index)) judges.set(index, target?.judge?.(index.spec))
    const judge = await judges.get(index)
    const rule = new RuleTrial(feed, judge)
    return { ...(await rule.sample(rows)), rule }
  }

  async function run(job: Job): Promise<Finding[]> {
    const { index, feed, saved: old, unchanged } = job
    const after = feed && (await sample(index, feed))
    const earlier = old?.feed && (await sample(old.index, old.feed))
    // Nothing says how many rows a query has beyond those that were read.
    const sized = [earlier, after].every((tried) => !tried || tried.whole || !tried.rule.feed.blueprint.queries)
    if (old && sized) job.impact = await impactOf(earlier, after)
    return after ? failureFindings(feed.label, after, unchanged ? after : earlier) : []
  }

  // A rule may take hundreds of tables. Its largest one goes first, and is tried however long the others took.
  const rules = new Set<number | undefined>()
  const firsts = new Set(
    jobs
      .toSorted((one, other) => tableOf(other).estimatedRows - tableOf(one).estimatedRows)
      .filter(({ feed }) => rules.size < rules.add(feed?.rule).size),
  )
  const until = Date.now() + ENOUGH_MS
  await inParallel([...new Set([...firsts, ...jobs])], TABLES_AT_ONCE, async (job) => {
    if (!firsts.has(job) && Date.now() > until) return
    job.findings = await run(job).catch((error: unknown): Finding[] => {
      if (!isLocalFault(error)) throw error
      const title = 'The rule could not be tried on its rows.'
      return [{ id: 'rule-untried', level: 'warning', subject: tableOf(job).label, title, found: error.message }]
    })
  })

  const findings = [
    ...jobs.flatMap(({ feed, saved: old }) =>
      feed && old?.feed ? lostInputFindings(feed.label, lostInputs(old.feed, feed)) : [],
    ),
    ...jobs.flatMap((job) => job.findings ?? []),
  ]
  const labels = (some: Job[]): string[] => some.flatMap(({ feed }) => feed?.label ?? [])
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
