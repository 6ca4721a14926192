import type { Row } from '../../../model/table'
import type { SqlTable } from '../sql/columns'

const BLANK = /^(0|''| *)$/

/**
 * MariaDB logs a REPLACE as an update, and a reduced image of it omits the columns that went back to their defaults.
 * Tells by its before-image whether an update that omits these columns can have been one: it then met the row on a
 * unique key, and took a default for every part of the table's key that it did not name.
 */
export function mayBeReplace(table: SqlTable, omitted: readonly number[]): (before: Row) => boolean {
  const { defaults, columns, key, indexes } = table
  const omittedOf = (names: string[]): number[] => omitted.filter((at) => names.includes(columns[at]!.name))
  const defaulted = (places: number[]): boolean => places.every((at) => defaults?.[at] !== undefined)
  if (!defaults || !defaulted(omittedOf(key))) return () => false
  const uniques = indexes.flatMap((index) => (index.unique ? [omittedOf(index.columns)] : [])).filter(defaulted)
  // Old schemas give most keys a default of 0 or '', which few rows have.
  const blanks = uniques.map((places) => places.filter((at) => BLANK.test(defaults[at]!)))
  return (before) => blanks.some((places) => places.every((at) => BLANK.test(String(before[at] ?? ''))))
}
