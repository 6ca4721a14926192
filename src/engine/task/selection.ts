import type { Origin } from '../documents/expression'
import { RuleError, within } from '../documents/rule-error'
import { problem } from '../errors'
import type { PlanProblem } from '../plan/plan'
import { ruleProblem } from '../plan/problems'
import { tableId, tableLabel, type TableRef } from '../sources/table'
import { indexName, isNumberedShard, mappedTable, parseViews } from './naming'
import { parsePattern, type TablePattern } from './patterns'
import type { Rule, Task } from './schema'

/** One table, or one rule's queries, of one source. */
export interface Member {
  rule: number
  source: string
  /** Absent for queries. */
  table?: TableRef
}

/** All that goes into one index. */
export interface Group {
  index: string
  members: Member[]
  /** The key columns, if the members merge into one document rather than side by side. */
  viewKey?: string[]
  /** What default ids end in. It follows from the rules, so that a new shard changes no id. */
  suffix: (keyof Origin)[]
}

/** A rule's choice of tables, parsed. */
export interface Selector {
  rule: number
  sources: string[]
  /** Absent for queries. */
  pattern?: TablePattern
  takes(table: TableRef): boolean
}

function selectorOf(task: Task, rule: Rule, at: number): Selector {
  const known = Object.keys(task.sources)
  const sources = rule.source === undefined ? known : [...new Set([rule.source].flat())]
  const unknown = sources.find((source) => !known.includes(source))
  if (unknown !== undefined) {
    throw new RuleError(`There is no source "${unknown}".`, `Choose from ${known.join(', ')}.`).at('source')
  }
  const { from } = rule
  if ((from === undefined) === (rule.querySql === undefined)) {
    throw new RuleError('A rule needs either `from` or `querySql`.', 'Give exactly one of them.').at('from')
  }
  if (from === undefined) {
    if (rule.to === undefined) throw new RuleError('A query has no index.', 'Name one with `to`.').at('to')
    return { rule: at, sources, takes: () => false }
  }
  const pattern = within(['from'], () => parsePattern(from))
  const skipped = (rule.except ?? []).map((text, place) =>
    within(['except', place], () => parsePattern(/\./.test(text) ? text : `*.${text}`)),
  )
  const named = new Set(skipped.flatMap(({ literal }) => (literal ? tableId(literal) : [])))
  const wild = skipped.filter(({ literal }) => !literal)
  const takes = (table: TableRef): boolean =>
    pattern.matches(table) && !named.has(tableId(table)) && !wild.some((skip) => skip.matches(table))
  return { rule: at, sources, pattern, takes }
}

export function selectorsOf(task: Task): { selectors: Selector[]; problems: PlanProblem[] } {
  const selectors: Selector[] = []
  const problems: PlanProblem[] = []
  task.tables.forEach((rule, at) => {
    try {
      selectors.push(selectorOf(task, rule, at))
    } catch (error) {
      problems.push(ruleProblem(error, { rule: at, label: rule.from ?? 'query', index: rule.to }))
    }
  })
  return { selectors, problems }
}

export function memberLabel({ table }: Member): string {
  return table ? tableLabel(table) : 'query'
}

/** Of two rules that take one table, the lower rank has it. */
function rankOf(task: Task, { rule, pattern }: Selector): number {
  return !pattern || pattern.literal ? 0 : task.tables[rule]!.to === undefined ? 2 : 1
}

interface Claim extends Member {
  index: string
  selector: Selector
  /** Why the table cannot be read. */
  missing?: 'absent' | 'unreadable'
}

type TablesBySource = ReadonlyMap<string, readonly TableRef[]>

function claimsOf(task: Task, selectors: Selector[], tables: TablesBySource, unreadable: TablesBySource): Claim[] {
  const present = new Map([...tables].map(([source, list]) => [source, new Set(list.map(tableId))]))
  const claimed = new Map<string, Set<string>>()
  const claims: Claim[] = []
  for (const selector of selectors.toSorted((a, b) => rankOf(task, a) - rankOf(task, b))) {
    const { rule, sources, pattern } = selector
    const { to, source: named } = task.tables[rule]!
    const literal = pattern?.literal
    const has = (source: string): boolean =>
      literal !== undefined && present.get(source)?.has(tableId(literal)) === true
    for (const source of sources) {
      if (!pattern) {
        claims.push({ rule, source, index: to!, selector })
        continue
      }
      // Unless the rule names its sources, a table need only be on one of them.
      const hidden = unreadable.get(source) ?? []
      const optional = literal && named === undefined && !hidden.some((table) => pattern.matches(table))
      if (optional && !has(source) && (sources.some(has) || source !== sources[0])) continue
      for (const found of literal ? [literal] : [...(tables.get(source) ?? []), ...hidden]) {
        if (!selector.takes(found)) continue
        const table = { database: found.database, name: found.name }
        const index = to ?? indexName(task, source, table)
        const key = source + tableId(table)
        const indices = claimed.get(key) ?? new Set()
        if (!literal && (to === undefined ? indices.size > 0 : indices.has(index))) continue
        claimed.set(key, indices.add(index))
        const why = hidden.some((one) => tableId(one) === tableId(table)) ? 'unreadable' : 'absent'
        claims.push({
          rule,
          source,
          table,
          index,
          selector,
          missing: present.get(source)?.has(tableId(table)) ? undefined : why,
        })
      }
    }
  }
  const order = (claim: Claim): string => `${claim.source} ${memberLabel(claim)}`
  return claims.sort((a, b) => a.rule - b.rule || (order(a) < order(b) ? -1 : 1))
}

function suffixOf(task: Task, claims: Claim[], feeding: Selector[]): Group['suffix'] {
  const several = (values: unknown[]): boolean => new Set(values).size > 1
  const listsSources = claims.some(({ rule, selector }) => task.tables[rule]!.source && selector.sources.length > 1)
  const sources =
    several([...claims.map(({ source }) => source), ...feeding.flatMap((selector) => selector.sources)]) ||
    (listsSources && !task.naming?.template?.includes('{source}'))
  const patterns = feeding.flatMap(({ pattern }) => pattern ?? [])
  const databases =
    patterns.some(({ database }) => database === undefined) ||
    several([...claims.flatMap(({ table }) => table?.database ?? []), ...patterns.map(({ database }) => database)])
  const merged =
    sources ||
    claims.length > 1 ||
    feeding.length > 1 ||
    patterns.some(({ literal }) => !literal) ||
    claims.some(({ rule, table }) => !task.tables[rule]!.to && table && isNumberedShard(task.naming, table))
  if (!merged) return []
  return ['table', ...(databases ? (['database'] as const) : []), ...(sources ? (['source'] as const) : [])]
}

/** Why these tables should not share an index, if nothing in the task asks for it. */
function accidentOf(task: Task, claims: Claim[]): string | undefined {
  const intents = new Map<string, Claim>()
  for (const claim of claims) {
    const { to, source } = task.tables[claim.rule]!
    const server = source === undefined || claim.selector.sources.length === 1 ? claim.source : ''
    intents.set(to === undefined ? server + tableId(mappedTable(task.naming, claim.table!)) : 'to', claim)
  }
  const several = Object.keys(task.sources).length > 1
  const names = [...intents.values()].map((claim) => memberLabel(claim) + (several ? ` on ${claim.source}` : ''))
  if (intents.size > 1) return `${names[0]} and ${names[1]} would both go to the index ${claims[0]!.index}.`
  const seen = new Set<string>()
  const twice = claims.find(({ rule, source, table }) => {
    const key = JSON.stringify([source, table, task.tables[rule]!.id])
    return table && seen.size === seen.add(key).size
  })
  return twice && `${memberLabel(twice)} would go to the index ${twice.index} twice, with the same ids.`
}

function push<K, V>(lists: Map<K, V[]>, key: K, value: V): void {
  if (!lists.get(key)?.push(value)) lists.set(key, [value])
}

/** Which tables go into which index. `tables` holds, by source, those that are listed. */
export function selectTables(
  task: Task,
  tables: TablesBySource,
  unreadable: TablesBySource = new Map(),
): { groups: Group[]; problems: PlanProblem[] } {
  const { selectors, problems } = selectorsOf(task)
  const views = parseViews(task.views)
  const byIndex = new Map<string, Claim[]>()
  for (const claim of claimsOf(task, selectors, tables, unreadable)) push(byIndex, claim.index, claim)
  const byTarget = new Map<string | undefined, Selector[]>()
  for (const selector of selectors) push(byTarget, task.tables[selector.rule]!.to, selector)

  const groups: Group[] = []
  for (const [index, claims] of byIndex) {
    const viewKey = views.get(index.toLowerCase())
    const accident = viewKey ? undefined : accidentOf(task, claims)
    for (const claim of claims) {
      const place = { rule: claim.rule, label: memberLabel(claim), index }
      if (claim.missing === 'unreadable') {
        const message = `This user can no longer read ${place.label} on ${claim.source}. Its documents are kept.`
        const remedy = 'Grant SELECT on it again, or take it out of the task.'
        problems.push({ ...problem('table-missing', message, remedy), ...place, path: ['from'] })
      } else if (claim.missing) {
        const message = `The table ${place.label} does not exist on ${claim.source}.`
        problems.push({ ...problem('table-missing', message), ...place, path: ['from'] })
      } else if (accident) {
        const remedy = 'Give each its own `to`, or the same `to` to merge them as shards.'
        problems.push({ ...problem('bad-task', accident, remedy), ...place, path: ['to'] })
      }
    }
    const members = claims.filter(({ missing }) => !missing).map(({ rule, source, table }) => ({ rule, source, table }))
    // A view that lacks a member would strip that member's fields from every document.
    if (accident || members.length === 0 || (viewKey && members.length < claims.length)) continue
    groups.push({ index, members, viewKey, suffix: viewKey ? [] : suffixOf(task, claims, byTarget.get(index) ?? []) })
  }
  return { groups, problems }
}
