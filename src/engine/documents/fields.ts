import { tableLabel, type Column, type Row, type TableSchema } from '../model/table'
import type { FieldSpec } from '../model/target'
import type { FieldOptions, Rule } from '../model/task'
import { findColumn, isTemporal, requireColumn } from './columns'
import { effectiveFormat, refuseMistakenLetters } from './date-patterns'
import type { DateForm } from './dates'
import { datumEncoder, type Datum } from './datum'
import { compileExpression, type Expression, type RowOrigin } from './expression'
import type { NameRequest } from './field-names'
import type { ResultType } from './functions'
import type { Encoder } from './printer'
import { within } from './rule-error'
import { cellEncoder, formOfType, type Counters, type ValueForm } from './values'

export type FieldSelection = Pick<Rule, 'include' | 'exclude' | 'fields'>

export interface FieldContext {
  origin: RowOrigin
  counters: Counters
  /** False for a search index. */
  anyFieldName: boolean
  /** The task's zone. */
  timeZone?: string
  /** The existing index's date format for a field of this object. */
  existingFormat(name: string): string | undefined
  /** What the rule's own `mapping` says of a field of this object. */
  mapped(name: string): { type?: unknown; format?: unknown } | undefined
  /** Custom code may add fields to this object, and `fields` may say how to map them. */
  open: boolean
  /** Whether a column that this table lacks may be named, because another table of the pattern has it. */
  mayLack(name: string): boolean
}

interface FieldBase {
  spec: FieldSpec
  /** The key under which the rule's `fields` has, or would have, its options. */
  entry: string
  /** The places of the columns that it reads. */
  inputs: number[]
  /** All that decides its text, for the dataset's fingerprint. */
  signature: unknown
}

/** Either one column's cell, or something computed from the row. Both write JSON text. */
export type Field = FieldBase &
  ({ at: number; encode: Encoder; compute?: undefined } | { at?: undefined; compute(row: Row): string })

/** A field before it has its final name. */
export interface UnnamedField extends NameRequest {
  /** Its key in the rule's `fields`. */
  key?: string
  options: FieldOptions
  at?: number
  expression?: Expression
}

/** Whether the options say only how a field is mapped, and so make sense for one that code makes. */
export function onlyMaps({ name, value, timeZone, omit }: FieldOptions): boolean {
  return [name, value, timeZone, omit].every((option) => option === undefined)
}

/** These say nothing that is lost with their column, so dropping it must not stop the table. */
const outlivesColumn = (options: FieldOptions): boolean =>
  options.omit === true || Object.keys(options).join() === 'holds'

/** Chooses a table's fields: its columns in their order, then the added ones. */
export function draftFields(table: TableSchema, shape: FieldSelection, context: FieldContext): UnnamedField[] {
  const { columns } = table
  const find = (name: string): number =>
    context.mayLack(name) ? findColumn(columns, name) : requireColumn(columns, name)
  const listed = (list: 'include' | 'exclude'): Set<number> | undefined =>
    shape[list] && new Set(shape[list].map((name, at) => within([list, at], () => find(name))))
  const included = listed('include')
  const excluded = listed('exclude')

  const drafts = new Map<number | string, UnnamedField>()
  columns.forEach(({ name }, at) => {
    if (included?.has(at) !== false && !excluded?.has(at)) drafts.set(at, { name, options: {}, at })
  })
  const entries = Object.entries(shape.fields ?? {})
  for (const [key, options] of entries) {
    if (options.value !== undefined) continue
    if ((outlivesColumn(options) || (context.open && onlyMaps(options))) && findColumn(columns, key) < 0) continue
    const draft = drafts.get(within(['fields', key], () => find(key)))
    if (!draft) continue
    Object.assign(draft, { key, options }, options.name && { name: options.name, chosenAt: ['fields', key, 'name'] })
  }
  for (const [key, options] of entries) {
    const { value, name = key } = options
    if (value === undefined || (findColumn(columns, key) < 0 && context.mayLack(key))) continue
    const expression = options.omit
      ? undefined
      : within(['fields', key, 'value'], () => compileExpression(value, columns, context.origin))
    const draft = { name, chosenAt: ['fields', key], key, options, at: expression?.column, expression }
    // An entry under a column's name takes that column's place, so that masking it leaves no plain copy.
    const namesake = findColumn(columns, name)
    const replaced = [findColumn(columns, key), drafts.get(namesake)?.chosenAt ? -1 : namesake]
    const [place, other] = [...new Set(replaced)].filter((at) => drafts.has(at) && !drafts.get(at)?.expression)
    if (other !== undefined) drafts.delete(other)
    drafts.set(place ?? key, draft)
  }
  return [...drafts.values()].filter(({ options }) => !options.omit)
}

const CANONICAL_DATE = /^\d{4}-\d\d-\d\d( \d\d:\d\d:\d\d(\.\d+)?)?$/

const RESULT_COLUMNS: Partial<Record<ResultType, Omit<Column, 'name' | 'nullable'>>> = {
  integer: { kind: 'integer', sqlType: 'bigint', bits: 64 },
  double: { kind: 'double', sqlType: 'double' },
  boolean: { kind: 'bit', sqlType: 'bit(1)', bits: 1 },
}

function columnSignature({ name, kind, scale, bits }: Column): unknown {
  return [name, kind, scale, kind === 'bit' && bits === 1]
}

/** An expression that passes a date on, such as `default(changed, created)`, gives a date if its field asks for one. */
function computedEncoder(
  read: readonly Column[],
  options: FieldOptions,
  form: ValueForm | undefined,
  dates: DateForm,
  counters: Counters,
): (datum: Datum) => string {
  const encode = datumEncoder(form)
  const temporal = read.filter(isTemporal)
  const column = temporal[0]
  if (!column || !(dates.format || /^(date|timestamp)/i.test(options.type ?? ''))) return encode
  const kind = temporal.every((one) => one.kind === 'timestamp') ? 'timestamp' : 'datetime'
  const encodeTime = cellEncoder({ ...column, kind }, form, dates, counters)
  const encodeDay = cellEncoder({ ...column, kind: 'date' }, form, dates, counters)
  return (datum) => {
    if (typeof datum !== 'string' || !CANONICAL_DATE.test(datum)) return encode(datum)
    return datum.length > 10 ? encodeTime(datum) : encodeDay(datum)
  }
}

function compileField(table: TableSchema, draft: UnnamedField, name: string, context: FieldContext): Field {
  const { options, at, expression, key: entry = draft.name } = draft
  const mapped = context.mapped(name)
  // A search server takes a number or text for any type but this one.
  const form = formOfType(options.type ?? (mapped?.type === 'boolean' ? 'boolean' : undefined))
  const inputs = at === undefined ? expression!.inputs : [at]
  const read = inputs.map((input) => table.columns[input]!)
  const base = { name, options, inputs: read.map((column) => ({ table: tableLabel(table), column: column.name })) }
  const existing = context.existingFormat(name)
  const format = effectiveFormat(options.format ?? existing ?? (mapped?.format as string | undefined)?.toString())
  // An index that has the pattern already goes on taking it.
  if (options.format && format && format !== existing)
    within(['format'], () => refuseMistakenLetters(format, !context.anyFieldName))
  const dates = read.some(isTemporal) ? { format, timeZone: options.timeZone, wallZone: context.timeZone } : {}
  const signature = [name, form, at === undefined && options.type, options.value, read.map(columnSignature), dates]

  if (at === undefined) {
    const { evaluate, type = 'any' } = expression!
    const encode = computedEncoder(read, options, form, dates, context.counters)
    if (expression!.byItem) signature.push('by item')
    const column: Column = { name, nullable: true, ...(RESULT_COLUMNS[type] ?? { kind: 'text', sqlType: 'text' }) }
    const spec = { ...base, column, ...(type === 'texts' && { many: true }), ...(type === 'any' && { untyped: true }) }
    return { spec, entry, inputs, signature, compute: (row) => encode(evaluate(row)) }
  }
  const column = read[0]!
  const keyed = [{ columns: table.key }, ...table.indexes, ...table.foreignKeys].some(({ columns }) =>
    columns.includes(column.name),
  )
  const encode = cellEncoder(column, form, dates, context.counters)
  return { spec: { ...base, column, keyed }, entry, inputs, signature, at, encode }
}

export function compileFields(
  table: TableSchema,
  drafts: readonly UnnamedField[],
  names: readonly string[],
  context: FieldContext,
): Field[] {
  return drafts.map((draft, at) =>
    within(['fields', draft.key ?? draft.name], () => compileField(table, draft, names[at]!, context)),
  )
}
