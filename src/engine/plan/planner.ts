import pMap from 'p-map'
import type { CompiledRule } from '../datasets/base-dataset'
import { KeyedDataset } from '../datasets/keyed-dataset'
import { SchemaCache, embeddedTables } from '../datasets/schema-cache'
import { StreamedDataset } from '../datasets/streamed-dataset'
import { findColumn } from '../documents/columns'
import { disjoint } from '../documents/ids'
import { ruleProblem } from '../documents/problems'
import type { Sandbox } from '../documents/sandbox'
import { zoneOf } from '../documents/zones'
import { problem } from '../errors'
import { claimOf } from '../model/claim'
import type { Ends } from '../model/ends'
import type { IndexPlan, Plan, PlanProblem } from '../model/plan'
import { foldedId, tableId, type TableRef } from '../model/table'
import type { Task } from '../model/task'
import { passedOver } from '../task/passed-over'
import { memberLabel, selectorsOf, selectTables, type Group, type Member, type Selector } from '../task/selection'
import { MemberError, compileQueries, compileTable, compileView, type CompileContext } from './compile-rule'
import { indexSpecOf } from './index-spec'
import { sampleFields } from './sample-fields'
import { findUnreadable, precedentsOf } from './unreadable'

const INDICES_AT_ONCE = 4

export interface PlanOptions {
  /** Plans only the indices with these names. */
  only?: string[]
  /** The numbered index to use, by index name, during a rebuild. */
  generations?: Record<string, number>
  taskId?: string
  /** The names of the indices that new ones will replace. What those hold has no say in the documents. */
  replaced?: ReadonlySet<string>
  /** By source, the tables that the task has taken before. */
  known?: Plan['tables']
  /** Takes what custom code prints. */
  onLog?(line: string): void
}

type Servers = Pick<Ends, 'sources' | 'target'>

/** The tables that exist, of those that the rules could take. A server is only listed if a pattern needs it. */
async function candidates(name: string, schemaCache: SchemaCache, selectors: readonly Selector[]): Promise<TableRef[]> {
  const patterns = selectors.flatMap(({ sources, pattern }) => (pattern && sources.includes(name) ? pattern : []))
  const named = patterns.flatMap(({ literal }) => literal ?? [])
  const [listed] = await Promise.all([
    named.length < patterns.length ? schemaCache.source.listTables() : [],
    schemaCache.load(named),
  ])
  const tables = [...listed, ...named.flatMap((table) => schemaCache.find(table) ?? [])]
  return [...new Map(tables.map((table) => [tableId(table), table])).values()]
}

function tablesOf(task: Task, { rule, table }: Member): TableRef[] {
  return [...(table ? [table] : []), ...embeddedTables(task.tables[rule]!.embed, table?.database)]
}

/** A column that only some tables of a pattern have may be excluded or given options. */
function columnFinder(
  members: readonly Member[],
  schemaCaches: ReadonlyMap<string, SchemaCache>,
): CompileContext['someTableHas'] {
  const answers = new Map<string, boolean>()
  const byRule = new Map<number, Member[]>()
  for (const member of members) if (!byRule.get(member.rule)?.push(member)) byRule.set(member.rule, [member])
  return (rule, column) => {
    const question = `${rule}:${column}`
    const has = ({ source, table }: Member): boolean =>
      findColumn(schemaCaches.get(source)!.get(table!)?.columns ?? [], column) >= 0
    const tables = byRule.get(rule) ?? []
    if (!answers.has(question)) answers.set(question, tables.length > 1 && tables.some(has))
    return answers.get(question)!
  }
}

async function compiledRulesOf(scope: CompileContext, problems: PlanProblem[]): Promise<CompiledRule[]> {
  const { members, viewKey, index } = scope.group
  const compiledRules: CompiledRule[] = []
  const ids = new Map<string, number>()
  for (const member of viewKey ? members.slice(0, 1) : members) {
    try {
      const compiledRule = await (viewKey ? compileView : member.table ? compileTable : compileQueries)(scope, member)
      const count = (ids.get(compiledRule.id) ?? 0) + 1
      ids.set(compiledRule.id, count)
      compiledRules.push(count === 1 ? compiledRule : { ...compiledRule, id: `${compiledRule.id}#${count}` })
    } catch (error) {
      const [culprit, cause] = error instanceof MemberError ? [error.member, error.cause] : [member, error]
      problems.push(ruleProblem(cause, { rule: culprit.rule, label: memberLabel(culprit), index }))
    }
  }
  return compiledRules
}

/** Whether two datasets of the index may produce one id. A dataset that is missing today may still have documents there. */
function sharesIds(compiledRules: readonly CompiledRule[], incomplete: boolean): boolean {
  if (incomplete)
    return compiledRules.some(({ ids, suffix, code }) => code || !suffix || (ids && ids[0]!.suffix !== suffix))
  if (compiledRules.length === 1) return false
  return (
    compiledRules.some(({ code }) => code) ||
    !disjoint(compiledRules.map(({ ids, suffix }) => ids?.[0] ?? { prefix: '', suffix }))
  )
}

function concernsOf(
  task: Task,
  selectors: readonly Selector[],
  members: readonly Member[],
  indices: readonly IndexPlan[],
): Pick<Plan, 'concerns' | 'concernsDatabase'> {
  const tables = new Set<string>()
  const databases = new Set<string>()
  const add = (source: string, table: TableRef): void => {
    tables.add(source + foldedId(table))
    databases.add(JSON.stringify([source, table.database.toLowerCase()]))
  }
  for (const member of members) for (const table of tablesOf(task, member)) add(member.source, table)
  for (const { source, watches } of indices.flatMap(({ datasets }) => datasets))
    for (const table of watches) add(source, table)
  for (const { sources, pattern } of selectors)
    for (const source of sources) if (pattern?.literal) add(source, pattern.literal)
  const wild = selectors.filter(({ pattern }) => pattern && !pattern.literal)
  return {
    concerns: (source, table) =>
      tables.has(source + foldedId(table)) ||
      wild.some(
        ({ sources, takes }) => sources.includes(source) && (takes(table) || takes({ ...table, anyCase: true })),
      ),
    concernsDatabase: (source, database) =>
      databases.has(JSON.stringify([source, database.toLowerCase()])) ||
      wild.some(({ sources, pattern }) => sources.includes(source) && pattern!.matchesDatabase(database)),
  }
}

function legalGroups(groups: readonly Group[], { target }: Servers, problems: PlanProblem[]): Group[] {
  return groups.filter(({ index, members }) => {
    const reason = target.traits.refuseName(index)
    if (reason === undefined) return true
    const refusal = problem(
      'bad-task',
      `The name "${index}" is not allowed. ${reason}`,
      'Choose another with `to` or `naming`.',
    )
    problems.push(
      ...members.map((member) => ({ ...refusal, rule: member.rule, label: memberLabel(member), index, path: ['to'] })),
    )
    return false
  })
}

/**
 * Resolves a task against today's schemas. A fault of one rule or table becomes one of the plan's problems; a lost
 * connection, or a fault in a setting of the whole task, is thrown.
 */
export async function planTask(task: Task, ends: Servers, options: PlanOptions = {}): Promise<Plan> {
  if (task.timeZone !== undefined) zoneOf(task.timeZone)
  const { selectors } = selectorsOf(task)
  const schemaCaches = new Map([...ends.sources].map(([name, source]) => [name, new SchemaCache(source)]))
  const listed = new Map<string, TableRef[]>()
  await Promise.all(
    [...schemaCaches].map(async ([name, schemaCache]) =>
      listed.set(name, await candidates(name, schemaCache, selectors)),
    ),
  )

  const generations = new Map(Object.entries(options.generations ?? {}))
  const only = options.only && new Set(options.only)
  const { taskId } = options
  // An index records its tables, so a new state folder knows of an unreadable shard too.
  const refuseName = (name: string): string | undefined => ends.target.traits.refuseName(name)
  let selected = selectTables(task, listed, { refuseName })
  const names = [...new Set([...selected.groups, ...selected.clashing].map(({ index }) => index))].filter(
    (index) => only?.has(index) !== false && !refuseName(index),
  )
  const found =
    names.length === 0
      ? []
      : await ends.target.inspect(names.map((name) => ({ name, generation: generations.get(name), taskId })))
  const existing = new Map(names.map((name, at) => [name, found[at]]))
  const recorded = new Map(
    [...existing].map(([name, index]) => [name, claimOf(index?.claims ?? [], taskId, task.name)?.origins ?? []]),
  )
  const unreadable = await findUnreadable(ends.sources, selectors, listed, options.known, [...recorded.values()].flat())
  if (unreadable.size > 0 || selected.clashing.length > 0)
    selected = selectTables(task, listed, { unreadable, refuseName, precedents: precedentsOf(recorded, options.known) })

  const problems = selected.problems.filter(({ index, contested }) => {
    const name = index ?? contested
    return name === undefined || only?.has(name) !== false
  })
  const groups = legalGroups(
    selected.groups.filter(({ index }) => only?.has(index) !== false),
    ends,
    problems,
  )
  const members = selected.groups.flatMap((group) => group.members)

  // With `only`, the other tables of a pattern are read only where the rule names columns that some may lack.
  const planned = new Set(groups.flatMap((group) => group.members))
  const rules = new Set([...planned].map(({ rule }) => rule))
  const needed = members.filter((member) => {
    const { include, exclude, fields } = task.tables[member.rule]!
    return planned.has(member) || (rules.has(member.rule) && (include || exclude || fields))
  })
  await Promise.all([
    ...[...schemaCaches].map(([name, schemaCache]) =>
      schemaCache.loadWithParents(
        needed.filter(({ source }) => source === name).flatMap((member) => tablesOf(task, member)),
      ),
    ),
  ])

  let sandbox: Sandbox | undefined
  if ([...rules].some((rule) => task.tables[rule]!.code !== undefined)) {
    sandbox = await (await import('../documents/sandbox')).openSandbox((line) => options.onLog?.(line))
  }
  const common = {
    task,
    schemaCaches,
    sandbox,
    traits: ends.target.traits,
    someTableHas: columnFinder(needed, schemaCaches),
  }
  const troubled = new Set(problems.map(({ index }) => index))

  const planIndex = async (group: Group): Promise<IndexPlan[]> => {
    const replaces = options.replaced?.has(group.index) || undefined
    const current = replaces ? undefined : existing.get(group.index)
    const generation = generations.get(group.index)
    let compiledRules = await compiledRulesOf({ ...common, group, dateFormats: current?.dateFormats ?? {} }, problems)
    if (compiledRules.length === 0) return []
    // Which template maps a field depends on the field, so its date format is known only now.
    const dateFormats =
      (!current && (await ends.target.templateDateFormats?.(indexSpecOf(task, group, compiledRules, generation)))) || {}
    if (Object.keys(dateFormats).length > 0) {
      const [compiled, faults] = [new Set(compiledRules.map(({ id }) => id)), [] as PlanProblem[]]
      compiledRules = (await compiledRulesOf({ ...common, group, dateFormats }, faults)).filter(({ id }) =>
        compiled.has(id),
      )
      problems.push(
        ...faults.filter(
          (fault) => !problems.some(({ label, index }) => label === fault.label && index === fault.index),
        ),
      )
      if (compiledRules.length === 0) return []
    }
    if (!current)
      await sampleFields(
        compiledRules.reduce((most, next) => (next.trees[0]!.table.rows > most.trees[0]!.table.rows ? next : most)),
      )
    const shared =
      !group.viewKey &&
      sharesIds(compiledRules, troubled.has(group.index) || compiledRules.length < group.members.length)
    const datasets = compiledRules.map(
      (compiledRule) =>
        new (compiledRule.trees[0]!.link.length > 0 ? KeyedDataset : StreamedDataset)(compiledRule, shared),
    )
    const spec = { ...indexSpecOf(task, group, compiledRules, generation), taskId, replaces }
    return [{ spec, datasets, existing: existing.get(group.index) }]
  }
  const indices = (await pMap(groups, planIndex, { concurrency: INDICES_AT_ONCE })).flat()
  problems.sort((a, b) => a.rule - b.rule)
  const taken = (name: string): TableRef[] => [
    ...members.flatMap(({ source, table }) => (source === name && table) || []),
    ...(unreadable.get(name) ?? []),
  ]
  const tables = Object.fromEntries([...schemaCaches.keys()].map((name) => [name, taken(name)]))
  const indexCount = new Set([...selected.groups, ...selected.problems].flatMap(({ index }) => index ?? [])).size
  const concerns = concernsOf(task, selectors, members, indices)
  return { indices, problems, indexCount, tables, passedOver: passedOver(task, listed), ...concerns }
}
