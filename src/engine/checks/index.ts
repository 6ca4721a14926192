import { BaseDataset, type PlannedDataset } from '../datasets/base-dataset'
import { hides } from '../datasets/stored-documents'
import { isUnique, namesOf, nodesOf, type Node } from '../datasets/tree'
import type { Finding } from '../errors/finding'
import type { SqlDialect } from '../model/dialect'
import type { Ends } from '../model/ends'
import type { Plan, PlanProblem } from '../model/plan'
import { tableLabel, type TableSchema } from '../model/table'
import type { Task } from '../model/task'
import { parseViews } from '../task/naming'
import { selectorsOf } from '../task/selection'
import { displacedFindings, zoneFindings } from './fields'
import { checkFilter } from './filter'
import { compareShards, findOverlap, listed } from './shards'
import { passedOverFindings, sqlViewFindings } from './views'

const character = (offset: number | undefined): string => (offset === undefined ? '' : `, character ${offset + 1}`)

function problemFinding({ code, message, remedy, label, rule, path = [], offset }: PlanProblem): Finding {
  const found = `In ${['tables', rule, ...path].join('.')}${character(offset)}`
  return { id: code, level: 'error', subject: label, title: message, found, remedy }
}

function selectionFindings(plan: Plan, task: Task): Finding[] {
  const tables = plan.indices.flatMap(({ datasets }) =>
    datasets.flatMap(({ source, roots }) => roots.map(({ table }) => ({ source, table }))),
  )
  const troubled = new Set(plan.problems.map(({ rule }) => rule))
  const level = plan.indices.length === 0 ? 'error' : 'warning'
  const idle = selectorsOf(task).selectors.filter(({ rule, pattern, sources, takes }) => {
    if (!pattern || pattern.literal || troubled.has(rule)) return false
    return !tables.some(({ source, table }) => sources.includes(source) && takes(table))
  })
  const names = new Set([
    ...plan.indices.map(({ spec }) => spec.name.toLowerCase()),
    ...plan.problems.map(({ index }) => index?.toLowerCase()),
  ])
  const unusedViews = [...parseViews(task.views).keys()].filter((view) => !names.has(view))
  return [
    ...idle.map(({ rule }): Finding => ({
      id: 'no-tables',
      level,
      subject: task.tables[rule]!.from!,
      title: 'No table matches this pattern.',
      remedy: 'Check its spelling and case, and that this user may read the tables. New tables are picked up.',
    })),
    ...unusedViews.map((view): Finding => ({
      id: 'view-unused',
      level: 'error',
      subject: view,
      title: `No table goes to the index ${view}, which \`views\` names.`,
      remedy: "Give the view's tables this name as their `to`.",
    })),
  ]
}

function keyFindings(dataset: PlannedDataset, follows: boolean): Finding[] {
  const { label: subject, compiledRule } = dataset
  if (dataset.keyed || compiledRule.trees[0]!.table.view) return []
  if (compiledRule.queries) {
    const title = 'A query is loaded once, and not followed.'
    return follows
      ? [{ id: 'query-not-followed', level: 'info', subject, title, remedy: 'Schedule a reload to refresh it.' }]
      : []
  }
  const cost = follows
    ? `every change reads the whole table again, about ${dataset.estimatedRows} rows`
    : 'it is read in one pass, which starts again if it is interrupted'
  return [
    {
      id: 'no-key',
      level: follows ? 'warning' : 'info',
      subject,
      title: `The table has no key, so ${cost}.`,
      needed: 'A primary key, or a unique key without nullable columns',
      remedy: 'Add a key if the table is large or changes often.',
      fix: compiledRule.schemaCache.source.dialect?.addKey(compiledRule.trees[0]!.table),
    },
  ]
}

/** Masking or hashing a key column hides nothing while the id spells it out. */
function exposureFindings({ label: subject, compiledRule: { trees, ids } }: PlannedDataset): Finding[] {
  const { table, fields } = trees[0]!
  const hidden = fields.filter(hides)
  const shown = (ids?.[0]?.parse ? ids[0].inputs : []).filter(
    (at) => hidden.some(({ inputs }) => inputs.includes(at)) && !fields.some((field) => field.at === at),
  )
  if (shown.length === 0) return []
  const names = namesOf(table, shown)
  const title = `${names.join(', ')} is hidden in the document, but its id shows the value.`
  return [
    {
      id: 'id-exposes',
      level: 'warning',
      subject,
      title,
      remedy: `Set the id to {{ hash(${names[0]}) }}, or to other columns.`,
    },
  ]
}

function cascadeFindings({ label: subject, cascades }: PlannedDataset): Finding[] {
  const of = (answer: string): string[] =>
    cascades.flatMap((cascade) => {
      const { on, parent, child } = cascade
      const cause = `${on === 'delete' ? 'a delete from' : 'a key change in'} ${tableLabel(parent)}`
      return cascade.answer === answer ? `${cause} reaches ${tableLabel(child)}` : []
    })
  const kinds: [string, Pick<Finding, 'level' | 'title' | 'remedy'>][] = [
    [
      'unreadable',
      {
        level: 'error',
        title: 'A table that cascades into this one cannot be read, so its cascades would be missed.',
        remedy: 'Grant SELECT on the parent table.',
      },
    ],
    [
      'rescan',
      {
        level: 'warning',
        title: 'The log omits foreign-key cascades. Each of these makes Millrace read the whole table again.',
        remedy: 'Nothing is lost. It only costs time if such changes are frequent.',
      },
    ],
    [
      'exact',
      { level: 'info', title: "The log omits foreign-key cascades, so they are worked out from the parent's changes." },
    ],
  ]
  return kinds.flatMap(([answer, finding]) => {
    const found = [...new Set(of(answer))]
    return found.length > 0 ? { id: 'cascade', subject, ...finding, found: listed(found) } : []
  })
}

function indexFinding(table: TableSchema, places: readonly number[], why: string, dialect?: SqlDialect): Finding[] {
  if (table.view) return []
  const names = namesOf(table, places)
  if ([table.key, ...table.indexes.map(({ columns }) => columns)].some(([lead]) => names.includes(lead ?? '')))
    return []
  return [
    {
      id: 'join-unindexed',
      level: 'warning',
      subject: tableLabel(table),
      title: `${names.join(', ')} has no index, so ${why} reads the whole table.`,
      remedy: 'Add an index.',
      fix: dialect?.addIndex(table, names),
    },
  ]
}

function joinFindings(node: Node, follows: boolean, dialect?: SqlDialect): Finding[] {
  const { table, link, parent } = node
  const findings = link.length > 0 ? indexFinding(table, link, 'each lookup', dialect) : []
  if (parent && follows) {
    findings.push(...indexFinding(parent.node.table, parent.columns, `each change to ${tableLabel(table)}`, dialect))
  }
  const virtual = link.filter((at) => follows && table.columns[at]!.virtual)
  if (virtual.length > 0) {
    findings.push({
      id: 'join-virtual',
      level: 'warning',
      subject: tableLabel(table),
      title: `${namesOf(table, virtual).join(', ')} is virtual, so deleting or moving a row reloads the whole index.`,
      remedy: 'Use a stored column.',
    })
  }
  for (const { name, many, node: child, spec } of node.embeds) {
    if (many || spec.orderBy || isUnique(child.table, child.link)) continue
    findings.push({
      id: 'join-not-unique',
      level: 'warning',
      subject: tableLabel(child.table),
      title: `Several rows may match the embed ${name}, and only the first is embedded.`,
      remedy: 'Set `many: true`, or choose the row with `orderBy`.',
    })
  }
  return findings
}

function viewFindings({ compiledRule: { trees }, keyed }: PlannedDataset): Finding[] {
  if (!keyed) return []
  const keys = trees.map(({ table, link }) => link.map((at) => table.columns[at]!))
  const collations = (part: number): string => keys[part]!.map(({ collation }) => collation).join()
  return trees.flatMap(({ table, link }, part) => {
    const flaws = [
      !isUnique(table, link) && 'Rows that share a key become rejects.',
      keys[part]!.some(({ nullable, name }) => nullable && !table.key.includes(name)) &&
        'Rows whose key is NULL belong to no document.',
      collations(part) !== collations(0) &&
        "Its collation differs from the first table's, so they may disagree on which keys are equal.",
    ].filter((flaw) => flaw !== false)
    if (flaws.length === 0) return []
    const needed = 'A unique key without NULLs, of one type in every table'
    return {
      id: 'view-key',
      level: 'warning',
      subject: tableLabel(table),
      title: "The view's key is no sound key here.",
      found: flaws.join(' '),
      needed,
    }
  })
}

async function filterFindings(
  dataset: PlannedDataset,
  { table, filter }: Node,
  ends: Pick<Ends, 'sources'>,
): Promise<Finding[]> {
  if (!filter) return []
  const subject = tableLabel(table)
  const refusal = await checkFilter(ends.sources.get(dataset.source)!, table, filter.sql)
  if (refusal) {
    const found = `WHERE ${filter.sql}${character(refusal.offset)}`
    return [{ id: refusal.code, level: 'error', subject, title: refusal.message, found, remedy: refusal.remedy }]
  }
  const found = `WHERE ${filter.sql}`
  if (!filter.unstable)
    return [{ id: 'filter', level: 'pass', subject, title: 'The server accepts the filter.', found }]
  const title = 'The filter reads the clock or another table. No event says when its answer changes.'
  return [
    {
      id: 'filter-unstable',
      level: 'warning',
      subject,
      title,
      found,
      remedy: 'The task reads the table again by itself, at most once a minute. Until then such rows are out of date.',
    },
  ]
}

/** What stands in a plan's way or makes it costly. It only reads, and throws only if a connection fails. */
export async function checkPlan(plan: Plan, task: Task, ends: Pick<Ends, 'sources'>): Promise<Finding[]> {
  const follows = task.mode !== 'load'
  const findings = [
    ...plan.problems.map(problemFinding),
    ...selectionFindings(plan, task),
    ...passedOverFindings(plan, task),
  ]
  for (const { spec, datasets: all } of plan.indices) {
    const datasets = all.filter((dataset): dataset is PlannedDataset => dataset instanceof BaseDataset)
    for (const dataset of datasets) {
      findings.push(
        ...keyFindings(dataset, follows),
        ...viewFindings(dataset),
        ...sqlViewFindings(dataset, follows),
        ...exposureFindings(dataset),
        ...displacedFindings(dataset),
        ...(follows ? cascadeFindings(dataset) : []),
      )
      for (const node of dataset.compiledRule.trees.flatMap(nodesOf)) {
        findings.push(
          ...joinFindings(node, follows && dataset.keyed, dataset.compiledRule.schemaCache.source.dialect),
          ...(await filterFindings(dataset, node, ends)),
        )
      }
    }
    if (datasets.length > 1) findings.push(compareShards(spec.name, datasets))
    if (datasets.length > 1 && datasets[0]!.shared) findings.push(await findOverlap(spec.name, datasets))
  }
  const every = plan.indices
    .flatMap(({ datasets }) => datasets)
    .filter((dataset): dataset is PlannedDataset => dataset instanceof BaseDataset)
  findings.push(...(await zoneFindings(every, task, ends)))
  // Shards that embed one table would each say the same of it.
  return [...new Map(findings.map((finding) => [JSON.stringify(finding), finding])).values()]
}
