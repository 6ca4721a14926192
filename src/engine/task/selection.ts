import type { RowOrigin } from '../documents/expression'
import { ruleProblem } from '../documents/problems'
import { RuleError, within } from '../documents/rule-error'
import { problem, type Problem } from '../errors'
import { withoutGeneration } from '../model/generation-name'
import type { PlanProblem } from '../model/plan'
import { bareRef, finderOf, foldedId, tableId, tableLabel, type TableRef } from '../model/table'
import type { Rule, Task } from '../model/task'
import { partiesOf, winnerOf, type CopyHistory } from './clashes'
import { indexName, isNumberedShard, parseViews, type RefuseName } from './naming'
import { parsePattern, type TablePattern } from './patterns'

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
  suffix: (keyof RowOrigin)[]
}

/** A rule's choice of tables, parsed. */
export interface Selector {
  rule: number
  sources: string[]
  /** Absent for queries. */
  pattern?: TablePattern
  /** Whether the name fits `from` and `only`, and no entry of `except`. */
  covers(table: TableRef): boolean
  /** The same, if the table is not passed over. */
  takes(table: TableRef): boolean
}

/** Whether a table is one of a list of tables and patterns. An entry without a database holds in every one. */
function listOf(key: 'only' | 'except', entries: readonly string[]): (table: TableRef) => boolean {
  const patterns = entries.map((text, place) =>
    within([key, place], () => parsePattern(/\./.test(text) ? text : `*.${text}`)),
  )
  const literals = patterns.flatMap(({ literal }) => literal ?? [])
  const [named, folded] = [new Set(literals.map(tableId)), new Set(literals.map(foldedId))]
  const wild = patterns.filter(({ literal }) => !literal)
  return (table) =>
    (table.anyCase ? folded.has(foldedId(table)) : named.has(tableId(table))) || wild.some((one) => one.covers(table))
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
    return { rule: at, sources, covers: () => false, takes: () => false }
  }
  const pattern = within(['from'], () => parsePattern(from))
  const [chosen, skipped] = [rule.only && listOf('only', rule.only), listOf('except', rule.except ?? [])]
  const skips = (table: TableRef): boolean => chosen?.(table) === false || skipped(table)
  return {
    rule: at,
    sources,
    pattern,
    covers: (table) => pattern.covers(table) && !skips(table),
    takes: (table) => pattern.matches(table) && !skips(table),
  }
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

interface IndexCandidate extends Member {
  index: string
  selector: Selector
  /** Why the table cannot be read. */
  missing?: 'absent' | 'unreadable' | 'view'
}

export type TablesBySource = ReadonlyMap<string, readonly TableRef[]>

function claimsOf(
  task: Task,
  selectors: Selector[],
  tables: TablesBySource,
  circumstances: SelectionHistory,
): IndexCandidate[] {
  const { unreadable, refuseName } = circumstances
  const finders = new Map([...tables].map(([source, list]) => [source, finderOf(list)]))
  const claimed = new Map<string, Set<string>>()
  const claims: IndexCandidate[] = []
  for (const selector of selectors.toSorted((a, b) => rankOf(task, a) - rankOf(task, b))) {
    const { rule, sources, pattern } = selector
    const { to, source: named } = task.tables[rule]!
    const literal = pattern?.literal
    const has = (source: string): boolean => !!literal && !!finders.get(source)?.(literal)
    for (const source of sources) {
      if (!pattern) {
        claims.push({ rule, source, index: to!, selector })
        continue
      }
      // Unless the rule names its sources, a table need only be on one of them.
      const hidden = unreadable?.get(source) ?? []
      const [listed, findHidden] = [finders.get(source), finderOf(hidden)]
      const optional = literal && named === undefined && !hidden.some((table) => pattern.matches(table))
      if (optional && !has(source) && (sources.some(has) || source !== sources[0])) continue
      const spelt = literal && (listed?.(literal) ?? findHidden(literal) ?? literal)
      for (const found of spelt ? [spelt] : [...(tables.get(source) ?? []), ...hidden]) {
        if (!selector.takes(found)) continue
        const table = bareRef(found)
        const index = to ?? indexName(task, source, table, refuseName)
        const key = source + tableId(table)
        const indices = claimed.get(key) ?? new Set()
        if (!literal && (to === undefined ? indices.size > 0 : indices.has(index))) continue
        claimed.set(key, indices.add(index))
        const today = listed?.(table)
        const missing = !today
          ? findHidden(table)
            ? 'unreadable'
            : 'absent'
          : selector.takes(today)
            ? undefined
            : 'view'
        claims.push({ rule, source, table, index, selector, missing })
      }
    }
  }
  const order = (claim: IndexCandidate): string => `${claim.source} ${memberLabel(claim)}`
  return claims.sort((a, b) => a.rule - b.rule || (order(a) < order(b) ? -1 : 1))
}

function suffixOf(task: Task, claims: IndexCandidate[], feeding: Selector[]): Group['suffix'] {
  const several = (values: unknown[]): boolean => new Set(values).size > 1
  const listsSources = claims.some(({ rule, selector }) => task.tables[rule]!.source && selector.sources.length > 1)
  const sources =
    several([...claims.map(({ source }) => source), ...feeding.flatMap((selector) => selector.sources)]) ||
    (listsSources && !task.naming?.template?.includes('{source}'))
  const patterns = feeding.flatMap(({ pattern }) => pattern ?? [])
  const spelt = (database?: string): string | undefined =>
    claims.find(({ table }) => table?.anyCase && table.database.toLowerCase() === database?.toLowerCase())?.table
      ?.database ?? database
  const databases =
    patterns.some(({ database }) => database === undefined) ||
    several([
      ...claims.flatMap(({ table }) => table?.database ?? []),
      ...patterns.map(({ database }) => spelt(database)),
    ])
  const merged =
    sources ||
    claims.length > 1 ||
    feeding.length > 1 ||
    patterns.some(({ literal }) => !literal) ||
    claims.some(({ rule, table }) => !task.tables[rule]!.to && table && isNumberedShard(task.naming, table))
  if (!merged) return []
  return ['table', ...(databases ? (['database'] as const) : []), ...(sources ? (['source'] as const) : [])]
}

/** Two rules may send one table to one index only under different ids. */
function repetitionIn(task: Task, claims: IndexCandidate[]): string | undefined {
  const seen = new Set<string>()
  const twice = claims.find(({ rule, source, table }) => {
    const key = JSON.stringify([source, table, task.tables[rule]!.id])
    return table && seen.size === seen.add(key).size
  })
  return twice && `${memberLabel(twice)} would go to the index ${twice.index} twice, with the same ids.`
}

function clashOf(task: Task, parties: IndexCandidate[][], own: IndexCandidate[], winner?: IndexCandidate[]): string {
  const several = Object.keys(task.sources).length > 1
  const rival = winner ?? parties.find((party) => party !== own)
  const [one, other] = parties
    .filter((party) => party === own || party === rival)
    .map(([claim]) => memberLabel(claim!) + (several ? ` on ${claim!.source}` : ''))
  return `${one} and ${other} would both go to the index ${own[0]!.index}.`
}

function missingProblem({ missing, source }: IndexCandidate, label: string): Problem {
  if (missing === 'absent') return problem('table-missing', `The table ${label} does not exist on ${source}.`)
  if (missing === 'view') {
    const message = `${label} on ${source} has become a SQL view, which a pattern passes over. Its documents are kept.`
    return problem('table-missing', message, 'Name it in a rule of its own, or under `except`.')
  }
  const message = `This user can no longer read ${label} on ${source}. Its documents are kept.`
  return problem('table-missing', message, 'Grant SELECT on it again, or take it out of the task.')
}

function push<K, V>(lists: Map<K, V[]>, key: K, value: V): void {
  if (!lists.get(key)?.push(value)) lists.set(key, [value])
}

export interface SelectionHistory {
  /** By source, the tables that the task has taken, and that it now cannot take though they have not been dropped. */
  unreadable?: TablesBySource
  refuseName?: RefuseName
  precedents?: CopyHistory
}

/** Which tables go into which index. `tables` holds, by source, those that are listed. */
export function selectTables(
  task: Task,
  tables: TablesBySource,
  circumstances: SelectionHistory = {},
): { groups: Group[]; problems: PlanProblem[]; clashing: Pick<Group, 'index' | 'members'>[] } {
  const { selectors, problems } = selectorsOf(task)
  const views = parseViews(task.views)
  const byIndex = new Map<string, IndexCandidate[]>()
  for (const claim of claimsOf(task, selectors, tables, circumstances)) push(byIndex, claim.index, claim)
  const byTarget = new Map<string | undefined, Selector[]>()
  for (const selector of selectors) push(byTarget, task.tables[selector.rule]!.to, selector)
  const membersOf = (claims: IndexCandidate[]): Member[] =>
    claims.filter(({ missing }) => !missing).map(({ rule, source, table }) => ({ rule, source, table }))

  const groups: Group[] = []
  const clashing: Pick<Group, 'index' | 'members'>[] = []
  for (const [index, all] of byIndex) {
    const alias = withoutGeneration(index)
    if (alias !== index && byIndex.has(alias)) {
      const why = problem(
        'bad-task',
        `The name ${index} is kept for a generation of ${alias}.`,
        'Give it another `to`.',
      )
      for (const claim of all)
        problems.push({ ...why, rule: claim.rule, label: memberLabel(claim), index, path: ['to'] })
      continue
    }
    const viewKey = views.get(index.toLowerCase())
    const parties = viewKey ? [all] : partiesOf(task, all)
    const winner = parties.length === 1 ? all : winnerOf(task, parties, circumstances.precedents ?? [])
    const repetition = winner && !viewKey ? repetitionIn(task, winner) : undefined
    for (const party of parties.length === 1 ? [all] : parties) {
      const accident = party === winner ? repetition : clashOf(task, parties, party, winner)
      if (accident) clashing.push({ index, members: membersOf(party) })
      // The index is whole without a table that has no right to it.
      const where = winner && party !== winner ? { contested: index } : { index }
      for (const claim of party) {
        const place = { rule: claim.rule, label: memberLabel(claim), ...where }
        const remedy = 'Give one of them its own `to`, or both the same `to` to merge them as shards.'
        if (claim.missing) problems.push({ ...missingProblem(claim, place.label), ...place, path: ['from'] })
        else if (accident) problems.push({ ...problem('bad-task', accident, remedy), ...place, path: ['to'] })
      }
    }
    if (!winner || repetition) continue
    const members = membersOf(winner)
    // A view that lacks a member would strip that member's fields from every document.
    if (members.length === 0 || (viewKey && members.length < winner.length)) continue
    const outvoted = parties.length > 1 && task.tables[winner[0]!.rule]!.to === undefined
    const feeding = outvoted ? [] : (byTarget.get(index) ?? [])
    groups.push({ index, members, viewKey, suffix: viewKey ? [] : suffixOf(task, winner, feeding) })
  }
  return { groups, problems, clashing }
}
