import type { SelectionEdit } from '../../api'
import { finderOf, tableId, type TableRef } from '../../model/table'
import type { Rule, Task } from '../../model/task'
import { indexName, type RefuseName } from '../../task/naming'
import { parsePattern, quoteTable, whyPassedOver } from '../../task/patterns'
import { selectorsOf, type Selector } from '../../task/selection'
import { outlineOf, type Listing } from './outline'

const idsOf = (tables: readonly TableRef[]): Set<string> => new Set(tables.map(tableId))
const oneOrList = (names: string[]): Rule['source'] => (names.length === 1 ? names[0] : names)

/** The pattern for the tables of a database whose names start with `stem`. */
const startingWith = (database: string, stem = ''): string => `${quoteTable({ database, name: stem })}*`

/** It says which tables to take, and nothing about what becomes of them. */
const isBare = (rule: Rule): boolean =>
  Object.keys(rule).every((key) => ['from', 'source', 'only', 'except'].includes(key))

function withExcept({ except: _before, ...rule }: Rule, except: string[]): Rule {
  return except.length ? { ...rule, except: [...new Set(except)] } : rule
}

/** The pattern for numbered shards and those to come, if that is what these tables are. It skips all else that it matches. */
export function shardPattern(
  shards: readonly TableRef[],
  all: readonly TableRef[],
): Pick<Rule, 'from' | 'only' | 'except'> | undefined {
  const [from, other] = new Set(
    shards.map(({ database, name }) => startingWith(database, name.replace(/(?<=._)\d+$/s, ''))),
  )
  if (!from || other) return undefined
  const only = [...'0123456789'].map((digit) => `${from.slice(0, -1)}${digit}*`)
  return withExcept({ from, only }, strangersTo(from, shards, all))
}

/** The other tables that the pattern of these shards matches. */
function strangersTo(from: string, shards: readonly TableRef[], all: readonly TableRef[]): string[] {
  const [pattern, own] = [parsePattern(from), idsOf(shards)]
  return all.filter((table) => pattern.matches(table) && !own.has(tableId(table))).map(quoteTable)
}

/** Changes the rules of a task so that they take, or leave, some tables of one source. No other table is affected. */
class SelectionEditor {
  rules: Rule[]
  private readonly all: readonly TableRef[]
  /** The listed table that a name stands for, or the name itself if there is none. */
  readonly listed: (named: TableRef) => TableRef

  constructor(
    private readonly task: Task,
    private readonly listing: Listing,
    private readonly source: string,
    private readonly refuseName?: RefuseName,
  ) {
    this.rules = task.tables
    this.all = listing.get(source) ?? []
    const find = finderOf(this.all)
    this.listed = (named) => find(named) ?? named
  }

  /** The tables of a source that each rule sends somewhere, by the rule's place. */
  holdings(of = this.source): Map<number, TableRef[]> {
    const held = new Map<number, TableRef[]>()
    for (const { parts } of outlineOf({ ...this.task, tables: this.rules }, this.listing).indices) {
      for (const { rule, source, tables } of parts) {
        if (source === of && !held.get(rule)?.push(...tables)) held.set(rule, [...tables])
      }
    }
    return held
  }

  add(tables: readonly TableRef[]): void {
    const names = new Set(tables.map(quoteTable))
    this.unskip((name) => names.has(name))
    this.append(this.untaken(tables).map((table) => ({ from: quoteTable(table) })))
  }

  addAll(database: string | undefined): void {
    const from = database === undefined ? '*.*' : startingWith(database)
    const inside = (name: string): boolean => database === undefined || name.startsWith(from.slice(0, -1))
    const selectors = this.selectors()
    const replaced = (rule: Rule, place: number): boolean => {
      const literal = selectors.get(place)?.pattern?.literal
      if (literal && whyPassedOver(this.listed(literal))) return false
      return isBare(rule) && this.isOwn(rule) && !!rule.from && inside(rule.from)
    }
    this.rules = this.rules.filter((rule, place) => !replaced(rule, place))
    this.unskip((name, rule) => rule.to === undefined && inside(name))
    const tables = this.all.filter((table) => database === undefined || table.database === database)
    if (this.untaken(tables).some((table) => !whyPassedOver(table))) this.append([{ from }])
  }

  remove(tables: readonly TableRef[]): void {
    const leaving = idsOf(tables)
    const staying = this.all.filter((table) => !leaving.has(tableId(table)))
    const databasesLeft = new Set(staying.map(({ database }) => database))
    const selectors = this.selectors()
    this.rules = this.rules.flatMap((rule, place) => {
      const { pattern, sources = [], takes } = selectors.get(place) ?? {}
      if (!pattern || !takes || !sources.includes(this.source)) return rule
      const taken = pattern.literal
        ? [this.listed(pattern.literal)].filter((table) => leaving.has(tableId(table)))
        : tables.filter(takes)
      if (taken.length === 0) return rule
      const [elsewhere, here] = this.parted(rule)
      if (pattern.literal || !staying.some(takes)) return elsewhere
      const skipped = taken.map((table) =>
        databasesLeft.has(table.database) ? quoteTable(table) : startingWith(table.database),
      )
      return [...elsewhere, withExcept(here, [...(rule.except ?? []), ...skipped])]
    })
  }

  /** The merged rule lists its tables, unless it takes the place of a pattern that the user wrote. */
  merge(ticked: readonly TableRef[]): void {
    const from = shardPattern(ticked, this.all)?.from
    if (!from) return this.add(ticked)
    const holdings = this.holdings()
    const [merged, mergedTables = []] =
      [...holdings].find(([place]) => this.rules[place]!.from === from && this.rules[place]!.to !== undefined) ?? []
    const shards = [...new Map([...mergedTables, ...ticked].map((table) => [tableId(table), table])).values()]
    const own = idsOf(shards)
    const isShard = (table: TableRef): boolean => own.has(tableId(table))
    const naming = { ...this.task.naming, stripDigits: true }
    const to =
      this.rules[merged ?? -1]?.to ?? indexName({ ...this.task, naming }, this.source, ticked[0]!, this.refuseName)
    // What a pattern said about the shards, such as a masked column, goes on holding for them.
    const [wider] =
      [...holdings].find(([place, held]) => this.rules[place]!.from?.includes('*') && held.some(isShard)) ?? []
    const { source: _source, except: _except, only: _only, ...options } = this.rules[merged ?? wider ?? -1] ?? {}
    const selectors = this.selectors()
    let choice: Rule = { only: shards.map(quoteTable) }
    this.rules = this.rules.flatMap((rule, place) => {
      const literal = selectors.get(place)?.pattern?.literal
      const replaced = rule.from === from && (holdings.get(place) ?? []).every(isShard)
      if (!(literal ? isShard(this.listed(literal)) : replaced) || !this.sourcesOf(rule).includes(this.source))
        return rule
      if (replaced && !rule.only) choice = withExcept({}, strangersTo(from, shards, this.all))
      const [elsewhere, here] = this.parted(rule)
      return isBare(rule) || replaced ? elsewhere : [...elsewhere, { ...here, to }]
    })
    this.append([{ ...options, from, ...choice, to }])
  }

  split(shards: readonly TableRef[]): void {
    const places = new Set(this.isolate(shards))
    const unnamed = this.rules.filter((_, place) => places.has(place)).map(({ to: _to, ...rule }) => rule)
    // Of two patterns without a name the earlier takes a table, so these go first to keep their options.
    this.rules = [...unnamed, ...this.rules.filter((_, place) => !places.has(place))]
  }

  isolate(tables: readonly TableRef[]): number[] {
    const wanted = idsOf(tables)
    const places: number[] = []
    const rules = [...this.rules]
    const selectors = this.selectors()
    const everywhere = new Map([...this.listing.keys()].map((source) => [source, this.holdings(source)]))
    for (const [place, held] of everywhere.get(this.source) ?? []) {
      const own = held.filter((table) => wanted.has(tableId(table)))
      if (own.length === 0) continue
      const rule = rules[place]!
      // Given a `to`, a pattern would also take the tables that it now leaves to other rules.
      const { pattern, takes } = selectors.get(place)!
      if (pattern?.literal || this.all.every((table) => wanted.has(tableId(table)) || !takes(table))) {
        places.push(place)
        continue
      }
      // A rule that names a table takes it from a pattern, unless the pattern names an index.
      if (rule.to !== undefined) rules[place] = withExcept(rule, [...(rule.except ?? []), ...own.map(quoteTable)])
      const readers = this.sourcesOf(rule).map((source) => ({
        source,
        ids: idsOf(everywhere.get(source)?.get(place) ?? []),
      }))
      const { only: _only, except: _except, ...options } = rule
      for (const table of own) {
        const sources = readers.filter(({ ids }) => ids.has(tableId(table))).map(({ source }) => source)
        const copy = {
          ...options,
          from: quoteTable(table),
          ...(readers.length > 1 && { source: oneOrList(sources) }),
        }
        places.push(rules.push(copy) - 1)
      }
    }
    this.rules = rules
    return places
  }

  private selectors(): Map<number, Selector> {
    return new Map(selectorsOf({ ...this.task, tables: this.rules }).selectors.map((one) => [one.rule, one]))
  }

  private sourcesOf(rule: Rule): string[] {
    return [rule.source ?? Object.keys(this.task.sources)].flat()
  }

  private isOwn(rule: Rule): boolean {
    return this.sourcesOf(rule).every((source) => source === this.source)
  }

  /** The rule for its other sources, if it has any, and the rule for this one. */
  private parted(rule: Rule): [elsewhere: Rule[], here: Rule] {
    const others = this.sourcesOf(rule).filter((source) => source !== this.source)
    return others.length ? [[{ ...rule, source: oneOrList(others) }], { ...rule, source: this.source }] : [[], rule]
  }

  private untaken(tables: readonly TableRef[]): TableRef[] {
    const taken = idsOf([...this.holdings().values()].flat())
    return tables.filter((table) => !taken.has(tableId(table)))
  }

  /** Drops `except` entries, though not those that keep a stranger out of merged shards. */
  private unskip(drops: (name: string, rule: Rule) => boolean): void {
    const isStranger = (name: string, { to }: Rule): boolean => to !== undefined && !/_\d+`?$/.test(name)
    this.rules = this.rules.map((rule) =>
      rule.except && this.isOwn(rule)
        ? withExcept(
            rule,
            rule.except.filter((name) => !drops(name, rule) || isStranger(name, rule)),
          )
        : rule,
    )
  }

  /** The same choice on a second server joins the first one's rule: such tables are shards of each other. */
  private append(added: Rule[]): void {
    const several = Object.keys(this.task.sources).length > 1
    const choice = ({ from, to, only, except }: Rule): string => JSON.stringify([from, to, only, except])
    const elsewhere = new Map(
      this.rules.flatMap((rule, place) =>
        this.sourcesOf(rule).includes(this.source) ? [] : [[choice(rule), place] as const],
      ),
    )
    const rules = [...this.rules]
    for (const rule of added) {
      const place = elsewhere.get(choice(rule))
      if (place === undefined) rules.push(several ? { ...rule, source: this.source } : rule)
      else rules[place] = { ...rules[place], source: [...this.sourcesOf(rules[place]!), this.source] }
    }
    this.rules = rules
  }
}

/** The task's rules after the edit. For `isolate`, `places` are those of the rules that now take just its tables. */
export function editedRules(
  task: Task,
  listing: Listing,
  edit: SelectionEdit,
  refuseName?: RefuseName,
): { tables: Rule[]; places: number[] } {
  const editor = new SelectionEditor(task, listing, edit.source, refuseName)
  const places =
    edit.kind === 'add-all' ? editor.addAll(edit.database) : editor[edit.kind](edit.tables.map(editor.listed))
  return { tables: editor.rules, places: places ?? [] }
}
