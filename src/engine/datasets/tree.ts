import { findColumn, requireColumn, sameColumns } from '../documents/columns'
import { FieldNames } from '../documents/field-names'
import { compileFields, draftFields, type Field, type FieldContext, type FieldSelection } from '../documents/fields'
import { memberWriter, type MemberWriter } from '../documents/member-writer'
import { cellOrder } from '../documents/order'
import { RuleError, within } from '../documents/rule-error'
import type { Filter } from '../model/dialect'
import type { Selection, Source } from '../model/source'
import { tableLabel, type Row, type TableSchema } from '../model/table'
import type { Embed, Rule } from '../model/task'
import { indexingOf, propertyAt, type MappingObject } from '../task/mapping'
import { embeddedTable, type SchemaCache } from './schema-cache'

const MAX_DEPTH = 10

/** One table in one role: a root, an embedded table or a link table. Columns are named by their places. */
export interface Node {
  /** Unique in its dataset, and the same in every run. */
  readonly id: string
  readonly table: TableSchema
  readonly filter?: Filter
  /** What ties a row to its document: the row key's columns in a root, else those that match the parent's. */
  readonly link: number[]
  readonly parent?: { node: Node; columns: number[] }
  /** The columns that documents are made from, those that tie rows together included. */
  readonly reads: Set<number>
  fields: Field[]
  write: MemberWriter
  readonly embeds: Embedding[]
  /** The rule or the embed that chose its fields. A link table has none. */
  shape?: FieldSelection
  /** Of a root: the parts of the task's `mapping` that documents must be written again for. */
  indexing?: unknown[]
}

/** An embedded row, with the link row that led to it. */
export interface Match {
  row: Row
  link?: Row
}

export interface Embedding {
  name: string
  spec: Embed
  node: Node
  through?: Node
  many: boolean
  order: (left: Match, right: Match) => number
}

export interface TreeContext extends Omit<FieldContext, 'existingFormat' | 'mapped'> {
  schemaCache: SchemaCache
  /** By dotted path. */
  dateFormats: Record<string, string>
  /** The `mapping` of the index's rules. */
  mapping?: MappingObject
  /** The database of an embedded table that names none. */
  home?: string
}

export function keyOf(table: TableSchema): number[] {
  return table.key.map((name) => findColumn(table.columns, name))
}

export function namesOf(table: TableSchema, places: Iterable<number>): string[] {
  return [...places].map((at) => table.columns[at]!.name)
}

/** Whether at most one row can have given values in these columns. */
export function isUnique(table: TableSchema, places: readonly number[]): boolean {
  const names = namesOf(table, places)
  const keys = [table.key, ...table.indexes.filter(({ unique }) => unique).map(({ columns }) => columns)]
  return keys.some((key) => key.length > 0 && key.every((name) => names.includes(name)))
}

export function selectionOf({ table, filter, reads }: Node): Selection {
  return { table, where: filter?.sql, columns: namesOf(table, reads) }
}

/** The columns whose change can change a document. */
export function usedBy(node: Node): number[] {
  return [...new Set([...node.reads, ...(node.filter?.inputs ?? [])])]
}

/** The node and all below it, link tables included. */
export function nodesOf(node: Node): Node[] {
  return [node, ...node.embeds.flatMap((embed) => [...(embed.through ? [embed.through] : []), ...nodesOf(embed.node)])]
}

export function filterOf({ dialect }: Source, table: TableSchema, where: string): Filter {
  if (dialect) return dialect.compileFilter(where, table.columns)
  const remedy = "Remove `where`, and drop rows with the rule's code instead."
  throw new RuleError(`The source has no SQL, so it cannot filter ${tableLabel(table)}.`, remedy)
}

export function newNode(
  { id, table, link, parent }: Pick<Node, 'id' | 'table' | 'link' | 'parent'>,
  source: Source,
  where?: string,
): Node {
  const filter = where === undefined ? undefined : within(['where'], () => filterOf(source, table, where))
  parent?.columns.forEach((at) => parent.node.reads.add(at))
  const reads = new Set([...keyOf(table), ...link])
  return { id, table, filter, link, parent, reads, fields: [], write: memberWriter([]), embeds: [] }
}

function joinedNode(
  id: string,
  spec: Pick<Embed, 'from' | 'match' | 'where'>,
  parent: Node,
  context: TreeContext,
): Node {
  const table = within(['from'], () => {
    const ref = embeddedTable(spec.from, context.home)
    context.schemaCache.refuseFaulty(ref)
    const schema = context.schemaCache.get(ref)
    if (schema) return schema
    throw new RuleError(
      `The table ${tableLabel(ref)} does not exist.`,
      'Check the name, and that this user may read it.',
      0,
    )
  })
  const pairs = Object.entries(spec.match)
  if (pairs.length === 0)
    throw new RuleError('No columns are matched.', 'Write { its_column: this_column }.').at('match')
  const link = pairs.map(([own]) => within(['match', own], () => requireColumn(table.columns, own)))
  const columns = pairs.map(([own, theirs]) =>
    within(['match', own], () => requireColumn(parent.table.columns, theirs)),
  )
  return newNode({ id, table, link, parent: { node: parent, columns } }, context.schemaCache.source, spec.where)
}

function orderOf(spec: Embed, node: Node, through: Node | undefined): Embedding['order'] {
  const step = (owner: Node, at: number, sign = 1): Embedding['order'] => {
    const compare = cellOrder(owner.table.columns[at]!)
    const side = owner === node ? 'row' : 'link'
    owner.reads.add(at)
    return (left, right) => sign * compare(left[side]![at], right[side]![at])
  }
  const steps = (spec.orderBy ?? []).map((text, place) => {
    const [, name = '', direction] = /^(.*?)(?:\s+(asc|desc))?$/is.exec(text.trim()) ?? []
    const ofLink = through && findColumn(node.table.columns, name) < 0 && findColumn(through.table.columns, name) >= 0
    const owner = ofLink ? through : node
    const at = within(['orderBy', place], () => requireColumn(owner.table.columns, name, 0))
    return step(owner, at, direction?.toLowerCase() === 'desc' ? -1 : 1)
  })
  // A lookup gives one table's rows in key order, and sorting is stable. Other rows have no order to keep.
  if (node.table.key.length === 0) steps.push(...[...node.reads].map((at) => step(node, at)))
  else if (through) steps.push(...keyOf(node.table).map((at) => step(node, at)))
  return (left, right) => {
    for (const compare of steps) {
      const sign = compare(left, right)
      if (sign !== 0) return sign
    }
    return 0
  }
}

function embedding(spec: Embed, parent: Node, path: string[], context: TreeContext): Embedding {
  if (path.length > MAX_DEPTH) {
    throw new RuleError(`Embeds nest more than ${MAX_DEPTH} levels deep.`, 'Embed fewer levels.')
  }
  const id = `${parent.id}/${spec.as}`
  const { through: via } = spec
  const through = via && within(['through'], () => joinedNode(`${id}?through`, via, parent, context))
  const node = joinedNode(id, spec, through ?? parent, context)
  const origin = { ...context.origin, table: node.table.name, database: node.table.database }
  shapeNode(
    node,
    spec,
    new FieldNames(context.anyFieldName),
    { ...context, origin, mayLack: () => false, open: false },
    { path },
  )
  return {
    name: spec.as,
    spec,
    node,
    through,
    many: spec.many ?? via !== undefined,
    order: orderOf(spec, node, through),
  }
}

export interface Placement {
  /** The fields that lead to this object. */
  path?: string[]
  /** The key of a data view, which an earlier member has already placed. */
  omit?: readonly number[]
}

/** Gives a node its fields and embeds. An embed that is named like a column takes the column's place. */
export function shapeNode(
  node: Node,
  shape: FieldSelection & Pick<Rule, 'embed'>,
  names: FieldNames,
  context: TreeContext,
  { path = [], omit }: Placement = {},
): void {
  const { embed: embeds = [] } = shape
  const { dateFormats } = context
  const existingFormat = (name: string): string | undefined => {
    const dotted = [...path, name].join('.')
    return Object.hasOwn(dateFormats, dotted) ? dateFormats[dotted] : undefined
  }
  const mapped = (name: string): MappingObject | undefined => propertyAt(context.mapping, [...path, name].join('.'))
  const fieldContext = { ...context, existingFormat, mapped }
  if (path.length === 0) node.indexing = indexingOf(context.mapping)
  const drafts = draftFields(node.table, shape, fieldContext).filter(({ name, chosenAt, at = -1, expression }) => {
    if (!expression && omit?.includes(at)) return false
    return chosenAt !== undefined || !embeds.some(({ as }) => as === name)
  })
  const embedNames = embeds.map(({ as }, at) => ({ name: as, chosenAt: ['embed', at, 'as'] }))
  const assigned = names.assign([...drafts, ...embedNames], omit && node.table.name)
  node.fields = compileFields(node.table, drafts, assigned, fieldContext)
  node.shape = shape
  node.write = memberWriter(node.fields)
  for (const { inputs } of node.fields) inputs.forEach((at) => node.reads.add(at))
  embeds.forEach((spec, at) => {
    node.embeds.push(within(['embed', at], () => embedding(spec, node, [...path, spec.as], context)))
  })
}

/** All that decides which text a node's rows give. */
export function signatureOf(node: Node): unknown {
  const { table, filter, link, parent, fields, embeds, indexing = [] } = node
  return [
    [table.database, table.name, table.key, filter?.sql, namesOf(table, link)],
    parent && namesOf(parent.node.table, parent.columns),
    fields.map(({ signature }) => signature),
    embeds.map(({ name, many, spec, through, node }) => [
      name,
      many,
      spec.orderBy,
      through && signatureOf(through),
      signatureOf(node),
    ]),
    ...indexing,
  ]
}

/** The values of `from`'s columns, in the order of `to`, which holds the same columns. */
export function rearranged(values: Row, from: readonly number[], to: readonly number[]): Row | undefined {
  return sameColumns(from, to) ? to.map((place) => values[from.indexOf(place)]) : undefined
}
