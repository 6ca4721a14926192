import { findColumn } from '../documents/columns'
import { RuleError, type TextProblem } from '../documents/rule-error'
import { toProblem } from '../errors'
import { tokenize } from '../sources/mysql/sql/tokens'
import type { Source } from '../sources/source'
import type { TableSchema } from '../sources/table'
import { compileFilter, nameOf } from './filter'
import { isLocalFault } from './problems'

/** The server gives no position, but it quotes the name that it lacks or the text where it stopped. */
function offsetIn(where: string, table: TableSchema, message: string): number | undefined {
  const tokens = [...tokenize(where)]
  const culprit =
    tokens.find(({ offset }) => message.includes(`near '${where.slice(offset, offset + 40).trimEnd()}`)) ??
    tokens.find((token) => {
      const name = nameOf(token)
      if (name === undefined || findColumn(table.columns, name) >= 0) return false
      return [`'${name}'`, `.${name}'`, `.${name} `].some((quoted) => message.includes(quoted))
    })
  return culprit?.offset ?? (message.includes("near ')") ? where.trimEnd().length : undefined)
}

/** What is wrong with a filter, if anything. The server judges it without reading a row. */
export async function checkFilter(source: Source, table: TableSchema, where: string): Promise<TextProblem | undefined> {
  try {
    await source.count({ table, where: `(${compileFilter(where, table.columns).sql}) AND 0` })
    return undefined
  } catch (error) {
    if (error instanceof RuleError) return error.problem
    if (!isLocalFault(error)) throw error
    return { ...toProblem(error), offset: offsetIn(where, table, error.message) }
  }
}
