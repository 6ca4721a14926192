import type { CompiledRule } from '../datasets/base-dataset'
import type { SchemaCache } from '../datasets/schema-cache'
import { keyOf, newNode, shapeNode, type Node, type TreeContext } from '../datasets/tree'
import { findColumn, isInteger } from '../documents/columns'
import type { RowOrigin } from '../documents/expression'
import { FieldNames } from '../documents/field-names'
import { idScheme, shardSuffix, type IdScheme } from '../documents/ids'
import { DEFAULT_SEPARATOR } from '../documents/keys'
import { RuleError, within } from '../documents/rule-error'
import type { Sandbox } from '../documents/sandbox'
import { MillraceError } from '../errors'
import { tableLabel, type TableSchema } from '../model/table'
import type { TargetTraits } from '../model/target'
import type { Rule, Task } from '../model/task'
import { malformed, mappingOfRules } from '../task/mapping'
import { quoteTable } from '../task/patterns'
import { memberLabel, type Group, type Member } from '../task/selection'
import { rulesOf } from './index-spec'

/** What the datasets of one index are compiled against. */
export interface CompileContext {
  task: Task
  group: Group
  traits: TargetTraits
  schemaCaches: ReadonlyMap<string, SchemaCache>
  dateFormats: Record<string, string>
  sandbox?: Sandbox
  /** Whether any table that the rule takes has this column. */
  someTableHas(rule: number, column: string): boolean
}

/** A fault in one member of a view, which stops the whole view. */
export class MemberError extends Error {
  constructor(
    readonly member: Member,
    cause: unknown,
  ) {
    super('A member of a view cannot be compiled.', { cause })
  }
}

function refuseBadMapping({ mapping }: Rule, { anyFieldName }: TargetTraits): void {
  if (!mapping) return
  if (anyFieldName) {
    throw new RuleError('Only a search index takes a `mapping`.', 'Remove it, and give types under `fields`.').at(
      'mapping',
    )
  }
  const fault = malformed(mapping)
  if (!fault) return
  const remedy = 'Write it as the server takes it, such as { properties: { note: { type: text } } }.'
  throw new RuleError(`In the mapping, ${fault.path.join('.')} must be ${fault.needs}.`, remedy).at(
    'mapping',
    ...fault.path,
  )
}

function contextOf(scope: CompileContext, member: Member, origin: RowOrigin): TreeContext {
  const rules = rulesOf(scope.task, scope.group)
  for (const rule of rules) refuseBadMapping(rule, scope.traits)
  return {
    origin,
    schemaCache: scope.schemaCaches.get(member.source)!,
    counters: { impossibleDates: 0 },
    timeZone: scope.task.timeZone,
    anyFieldName: scope.traits.anyFieldName,
    dateFormats: scope.dateFormats,
    mapping: mappingOfRules(rules),
    open: (scope.group.viewKey ? rules : [scope.task.tables[member.rule]!]).some(({ code }) => code !== undefined),
    home: member.table?.database,
    mayLack: (column) => member.table !== undefined && scope.someTableHas(member.rule, column),
  }
}

function compiledRuleOf(
  scope: CompileContext,
  member: Member,
  rule: Rule,
  context: TreeContext,
  trees: Node[],
  ids: (IdScheme | undefined)[],
): CompiledRule {
  const { origin, schemaCache, counters } = context
  const { code: codeText, separator = DEFAULT_SEPARATOR } = rule
  const transform = codeText === undefined ? undefined : within(['code'], () => scope.sandbox!.compile(codeText))
  const chosen = ids.filter((scheme) => scheme !== undefined)
  chosen.forEach(({ inputs }, part) => inputs.forEach((at) => trees[part]!.reads.add(at)))
  return {
    id: `${member.source}:${member.table ? quoteTable(member.table) : origin.table}`,
    label: member.table ? tableLabel(member.table) : origin.table,
    source: member.source,
    rule: member.rule,
    schemaCache,
    counters,
    trees,
    ids: chosen.length > 0 ? chosen : undefined,
    suffix: shardSuffix(origin, scope.group.suffix),
    maxIdBytes: scope.traits.maxIdBytes,
    separator,
    codeText,
    code: transform && ((body) => transform(body, origin)),
  }
}

async function schemaOf(scope: CompileContext, member: Member): Promise<{ table: TableSchema; origin: RowOrigin }> {
  const table = await scope.schemaCaches.get(member.source)!.seenBy(member.table!, scope.task.tables[member.rule]!)
  if (!table) throw new MillraceError('table-missing', `The table ${memberLabel(member)} does not exist.`)
  return { table, origin: { table: table.name, database: table.database, source: member.source } }
}

export async function compileTable(scope: CompileContext, member: Member): Promise<CompiledRule> {
  const rule = scope.task.tables[member.rule]!
  const { table, origin } = await schemaOf(scope, member)
  const context = contextOf(scope, member, origin)
  const root = newNode({ id: '0', table, link: keyOf(table) }, context.schemaCache.source, rule.where)
  shapeNode(root, rule, new FieldNames(context.anyFieldName), context)
  const ids = idScheme(rule, table.columns, root.link, origin, shardSuffix(origin, scope.group.suffix))
  return compiledRuleOf(scope, member, rule, context, [root], [ids])
}

export async function compileQueries(scope: CompileContext, member: Member): Promise<CompiledRule> {
  const rule = scope.task.tables[member.rule]!
  const queries = rule.querySql!
  const ordinal = scope.task.tables
    .slice(0, member.rule)
    .filter(({ to, querySql }) => querySql && to === rule.to).length
  const origin = { table: `query${ordinal === 0 ? '' : ordinal + 1}`, database: '', source: member.source }
  const context = contextOf(scope, member, origin)
  const { sql } = context.schemaCache.source
  if (!sql) throw new RuleError(`${member.source} does not speak SQL.`, 'Name a table with `from`.').at('querySql')
  if (rule.where) throw new RuleError('A query takes no filter.', 'Put the condition into the query.').at('where')

  const trees: Node[] = []
  for (const [part, query] of queries.entries()) {
    const columns = await sql.describe(query).catch((error: unknown) => {
      if (!(error instanceof MillraceError) || !['query-failed', 'table-missing', 'bad-task'].includes(error.code))
        throw error
      throw new RuleError(error.message, error.remedy).at('querySql', part)
    })
    const table = {
      database: '',
      name: origin.table,
      rows: 0,
      bytes: 0,
      columns,
      key: [],
      indexes: [],
      foreignKeys: [],
    }
    const root = newNode({ id: String(part), table, link: [] }, context.schemaCache.source)
    shapeNode(root, rule, new FieldNames(context.anyFieldName), context)
    trees.push(root)
  }
  const suffix = shardSuffix(origin, scope.group.suffix)
  const ids = trees.map(({ table }) => idScheme(rule, table.columns, [], origin, suffix))
  return { ...compiledRuleOf(scope, member, rule, context, trees, ids), queries }
}

function viewLink(table: TableSchema, key: readonly string[], first: Node | undefined): number[] {
  const remedy = 'Give every table of the view a primary key, and the columns of the view with the same types.'
  if (table.key.length === 0) throw new RuleError(`${tableLabel(table)} has no key.`, remedy)
  return key.map((name, place) => {
    const at = findColumn(table.columns, name)
    if (at < 0) throw new RuleError(`${tableLabel(table)} has no column "${name}".`, remedy)
    const own = table.columns[at]!
    const theirs = first?.table.columns[first.link[place]!] ?? own
    if ((isInteger(own) && isInteger(theirs)) || (own.kind === theirs.kind && own.scale === theirs.scale)) return at
    throw new RuleError(
      `"${name}" is ${own.sqlType} here and ${theirs.sqlType} in ${tableLabel(first!.table)}.`,
      remedy,
    )
  })
}

/** Each member keeps its own filter, fields and embeds. The id and the code come from the first rule that has one. */
export async function compileView(scope: CompileContext): Promise<CompiledRule> {
  const { members, viewKey, index } = scope.group
  const names = new FieldNames(scope.traits.anyFieldName)
  const leader = members[0]!
  const trees: Node[] = []
  let context: TreeContext | undefined
  for (const member of members) {
    try {
      if (!member.table || member.source !== leader.source) {
        throw new RuleError('A data view merges tables of one source.', `Take this out of the view ${index}.`)
      }
      const rule = scope.task.tables[member.rule]!
      const { table, origin } = await schemaOf(scope, member)
      const own = { ...contextOf(scope, member, origin), ...(context && { counters: context.counters }) }
      context ??= own
      const root = newNode(
        { id: String(trees.length), table, link: viewLink(table, viewKey!, trees[0]) },
        own.schemaCache.source,
        rule.where,
      )
      shapeNode(root, rule, names, own, { omit: trees.length > 0 ? root.link : undefined })
      trees.push(root)
    } catch (error) {
      throw new MemberError(member, error)
    }
  }
  const rules = members.map(({ rule }) => scope.task.tables[rule]!)
  const given = <K extends keyof Rule>(key: K): Rule[K] => rules.find((rule) => rule[key] !== undefined)?.[key]
  const rule = { id: given('id'), separator: given('separator'), code: given('code') }
  const { table, link } = trees[0]!
  const ids = idScheme(rule, table.columns, link, context!.origin, '')!
  if (ids.inputs.some((at) => !link.includes(at))) {
    throw new RuleError('The id of a view can only use its key.', `Use ${viewKey!.join(', ')}.`).at('id')
  }
  const label = members.map(memberLabel).join(' + ')
  return { ...compiledRuleOf(scope, leader, rule, context!, trees, [ids]), id: `${leader.source}:view`, label }
}
