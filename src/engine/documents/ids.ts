import { hash } from 'node:crypto'
import { MillraceError } from '../errors'
import type { Column, Key, Row } from '../model/table'
import type { Rule } from '../model/task'
import { findColumn, isInteger, requireColumn } from './columns'
import { textOf } from './datum'
import { compileExpression, originValue, type RowOrigin, type Piece } from './expression'
import { isTemplate } from './expression-syntax'
import { DEFAULT_SEPARATOR, KeyText, parseCells } from './keys'
import { RuleError, within } from './rule-error'

/** How rows get their ids, before any is hashed. */
export interface IdScheme {
  /** Every id starts and ends with these, which tells the ids of two datasets apart. */
  prefix: string
  suffix: string
  /** The places of the columns that it reads. */
  inputs: number[]
  /** Throws `transform-failed` if the row has no id. */
  of(row: Row): string
  /** The values of `inputs` in an id. Absent if ids cannot be taken apart. */
  parse?(id: string): Key | undefined
  /** Set where the id joins computed fields, so that a target can still store it as their values. */
  computed?: { fields: string[]; text: KeyText }
  signature: unknown
}

/** `-table`, then database and source if asked for. No part holds a bare dash, so suffixes never overlap. */
export function shardSuffix(origin: RowOrigin, parts: readonly (keyof RowOrigin)[]): string {
  return parts.map((part) => `-${origin[part].replaceAll('%', '%25').replaceAll('-', '%2D')}`).join('')
}

export function hasAffixes(id: string, { prefix, suffix }: Pick<IdScheme, 'prefix' | 'suffix'>): boolean {
  return id.length >= prefix.length + suffix.length && id.startsWith(prefix) && id.endsWith(suffix)
}

function missingId(what: string): MillraceError {
  return new MillraceError('transform-failed', `The row has no id, because ${what} is NULL.`, {
    remedy: 'Give the row a value there, or choose an id that is never NULL.',
  })
}

function joinedColumns(
  columns: readonly Column[],
  inputs: number[],
  separator: string,
  prefix: string,
  suffix: string,
): IdScheme {
  const text = new KeyText(columns, inputs, separator)
  return {
    prefix,
    suffix,
    inputs,
    signature: [prefix, inputs.map((at) => columns[at]!.name), inputs.length > 1 && separator, suffix],
    of(row) {
      for (const at of inputs) if (row[at] === null) throw missingId(columns[at]!.name)
      return prefix + text.of(row) + suffix
    },
    parse: (id) =>
      hasAffixes(id, { prefix, suffix }) ? text.parse(id.slice(prefix.length, id.length - suffix.length)) : undefined,
  }
}

/** A list of columns. `$table` and the like go before or after them. */
function listedColumns(
  names: readonly string[],
  rule: IdRule,
  columns: readonly Column[],
  origin: RowOrigin,
  suffix: string,
): IdScheme {
  const { separator = DEFAULT_SEPARATOR } = rule
  const inputs: number[] = []
  let before = ''
  let after = ''
  names.forEach((name, at) => {
    const fixed = originValue(name, origin)
    if (fixed !== undefined && inputs.length === 0) before += fixed + separator
    else if (fixed !== undefined) after += separator + fixed
    else if (after)
      throw new RuleError('A column follows a variable.', 'Put $table first or last, or write an expression.').at(at)
    else inputs.push(within([at], () => requireColumn(columns, columnBehind(name, rule, columns))))
  })
  if (inputs.length === 0) throw new RuleError('The id reads no column.', 'Add a column that differs for every row.')
  return joinedColumns(columns, inputs, separator, before, after + suffix)
}

/** The column or expression behind a field that the rule names. */
function fieldValue(name: string, { fields = {} }: IdRule): string | undefined {
  const entry = Object.entries(fields).find(([key, options]) => (options.name ?? key) === name)
  return entry && (entry[1].value ?? entry[0])
}

/** A column may be given by the name of the field that it is copied to. */
function columnBehind(name: string, rule: IdRule, columns: readonly Column[]): string {
  return findColumn(columns, name) >= 0 ? name : (fieldValue(name, rule) ?? name)
}

/** Alternating literals and other pieces, with a literal, perhaps empty, at both ends. */
function alternate(pieces: readonly Piece[]): { literals: string[]; holes: (number | null)[] } {
  const literals = ['']
  const holes: (number | null)[] = []
  for (const piece of pieces) {
    if (typeof piece === 'string') literals[holes.length] += piece
    else literals[holes.push(piece)] = ''
  }
  return { literals, holes }
}

function template(text: string, columns: readonly Column[], origin: RowOrigin): IdScheme {
  const { evaluate, inputs, pieces } = compileExpression(text, columns, origin)
  if (inputs.length === 0) throw new RuleError('The id reads no column.', 'Add a column that differs for every row.', 0)
  const { literals, holes } = alternate(pieces)
  const scheme: IdScheme = {
    prefix: literals[0]!,
    suffix: literals.at(-1)!,
    inputs,
    signature: [text, origin],
    of(row) {
      const id = evaluate(row)
      if (id === null) throw missingId('its expression')
      return textOf(id)
    },
  }
  // Only one reading is possible if every column but the last is an integer that a non-digit follows.
  const readable = holes.every((at, place) => {
    const column = at === null ? undefined : columns[at]
    if (!column || at !== inputs[place]) return false
    if (place < holes.length - 1) return isInteger(column) && /^\D/.test(literals[place + 1]!)
    return isInteger(column) || ['text', 'enum', 'binary', 'decimal'].includes(column.kind)
  })
  if (!readable) return scheme
  const escaped = literals.map((literal) => literal.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'))
  const shape = new RegExp(`^${escaped.slice(0, -1).join('(-?\\d+)')}(.*)${escaped.at(-1)}$`, 's')
  const read = inputs.map((at) => columns[at]!)
  return { ...scheme, parse: (id) => parseCells(read, shape.exec(id)?.slice(1) ?? []) }
}

/** A `key` that names a field with an expression, as a Phoenix primary key may. Undefined for any other. */
function computedKey(
  names: readonly string[],
  rule: IdRule,
  columns: readonly Column[],
  origin: RowOrigin,
  suffix: string,
): IdScheme | undefined {
  const values = names.map((name) => fieldValue(name, rule) ?? name)
  if (!values.some(isTemplate)) return undefined
  const parts = values.map((value) => compileExpression(value, columns, origin))
  const texts = names.map((name): Column => ({ name, kind: 'text', sqlType: 'text', nullable: false }))
  const text = new KeyText(texts, [...names.keys()], rule.separator)
  const partOf = (row: Row, at: number): string => {
    const value = parts[at]!.evaluate(row)
    if (value === null) throw missingId(names[at]!)
    return textOf(value)
  }
  return {
    prefix: '',
    suffix,
    inputs: [...new Set(parts.flatMap(({ inputs }) => inputs))],
    computed: { fields: [...names], text },
    signature: [values, rule.separator, origin, suffix],
    of: (row) => text.of(names.map((_, at) => partOf(row, at))) + suffix,
  }
}

export type IdRule = Pick<Rule, 'id' | 'key' | 'separator' | 'fields'>

/** Undefined if neither the rule nor the table names a key. A chosen `id` is taken as it is, with no shard suffix. */
export function idScheme(
  rule: IdRule,
  columns: readonly Column[],
  key: readonly number[],
  origin: RowOrigin,
  suffix: string,
): IdScheme | undefined {
  const { id, key: named, separator = DEFAULT_SEPARATOR } = rule
  if (id !== undefined) {
    return within(['id'], () => {
      if (typeof id !== 'string') return listedColumns(id, rule, columns, origin, '')
      if (isTemplate(id)) return template(id, columns, origin)
      const names = findColumn(columns, id) >= 0 ? [id] : id.split(',').map((name) => name.trim())
      return listedColumns(names, rule, columns, origin, '')
    })
  }
  if (named)
    return within(
      ['key'],
      () => computedKey(named, rule, columns, origin, suffix) ?? listedColumns(named, rule, columns, origin, suffix),
    )
  return key.length > 0 ? joinedColumns(columns, [...key], separator, '', suffix) : undefined
}

const HASHED = /^sha256-[0-9a-f]{64}$/

/** Whether the target can take the id as it is. One that looks like a hash cannot: it might be another's. */
export function fits(id: string, maxBytes: number): boolean {
  if (id.length * 3 > maxBytes && Buffer.byteLength(id) > maxBytes) return false
  return id !== '' && !isHashed(id)
}

export function isHashed(id: string): boolean {
  return id.length === 71 && HASHED.test(id)
}

export function sha256(text: string): string {
  return hash('sha256', text)
}

export function fitted(id: string, maxBytes: number): string {
  return fits(id, maxBytes) ? id : `sha256-${sha256(id)}`
}

/** Whether no id can come from two of the schemes, going by their literal starts or ends. */
export function disjoint(schemes: readonly Pick<IdScheme, 'prefix' | 'suffix'>[]): boolean {
  // Once sorted, a text that starts another also starts its neighbour.
  const prefixFree = (texts: string[]): boolean => texts.sort().every((text, at) => !texts[at + 1]?.startsWith(text))
  const backwards = (text: string): string => text.split('').reverse().join('')
  return prefixFree(schemes.map(({ suffix }) => backwards(suffix))) || prefixFree(schemes.map(({ prefix }) => prefix))
}
