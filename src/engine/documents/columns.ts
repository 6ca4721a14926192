import type { Column } from '../model/table'
import { RuleError } from './rule-error'

const NAMES_IN_REMEDY = 12

/** The place of a column, or -1. Names match in any case, as in MySQL; an exact match comes first. */
export function findColumn(columns: readonly Column[], name: string): number {
  const exact = columns.findIndex((column) => column.name === name)
  if (exact >= 0) return exact
  const folded = name.toLowerCase()
  return columns.findIndex((column) => column.name.toLowerCase() === folded)
}

export function requireColumn(columns: readonly Column[], name: string, offset?: number): number {
  const at = findColumn(columns, name)
  if (at >= 0) return at
  const names = columns.slice(0, NAMES_IN_REMEDY).map((column) => column.name)
  const more = columns.length > names.length ? ` and ${columns.length - names.length} more` : ''
  throw new RuleError(`There is no column "${name}".`, `Choose from ${names.join(', ')}${more}.`, offset)
}

export function isInteger(column: Column): boolean {
  return column.kind === 'integer' || column.kind === 'year'
}

export function isNumeric(column: Column): boolean {
  return isInteger(column) || ['bit', 'decimal', 'float', 'double'].includes(column.kind)
}

export function isTemporal(column: Column): boolean {
  return column.kind === 'date' || column.kind === 'datetime' || column.kind === 'timestamp'
}

/** Whether two lists hold the same columns, in any order. */
export function sameColumns<T>(some: readonly T[], others: readonly T[]): boolean {
  return some.every((column) => others.includes(column)) && others.every((column) => some.includes(column))
}
