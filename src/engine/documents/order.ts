import type { Column, Value } from '../model/table'
import { compareNumbers } from './arithmetic'
import { isNumeric } from './columns'

type SortValue = Value | undefined

export function compareTexts(left: string, right: string): number {
  return left < right ? -1 : left > right ? 1 : 0
}

/** `-HH:MM:SS.f` as a signed number whose digits keep the order. */
const timeRank = (text: string): string => text.replaceAll(':', '').replace(/^(-?)0+(?=\d)/, '$1')

// Not Intl.Collator: its order changes with the runtime's version, and two machines must build the same array.
const fold = (text: string): string => text.normalize('NFD').replace(/\p{M}/gu, '').toLowerCase()

function comparison(column: Column): (left: string | number, right: string | number) => number {
  if (isNumeric(column)) return compareNumbers
  const onText =
    (compare: (left: string, right: string) => number) => (left: string | number, right: string | number) =>
      compare(left as string, right as string)
  const { labels = [] } = column
  if (column.kind === 'enum') return onText((left, right) => labels.indexOf(left) - labels.indexOf(right))
  if (column.kind === 'time') return onText((left, right) => compareNumbers(timeRank(left), timeRank(right)))
  if (column.kind === 'binary')
    return onText((left, right) => Buffer.from(left, 'base64').compare(Buffer.from(right, 'base64')))
  return onText(
    column.collation?.endsWith('_ci') ? (left, right) => compareTexts(fold(left), fold(right)) : compareTexts,
  )
}

/** Orders a column's cells much as the server does, NULL first. */
export function cellOrder(column: Column): (left: SortValue, right: SortValue) => number {
  const compare = comparison(column)
  return (left = null, right = null) => {
    if (left === null || right === null) return Number(left !== null) - Number(right !== null)
    return compare(left, right)
  }
}
