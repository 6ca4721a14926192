import { filterOf } from '../datasets/tree'
import { isLocalFault } from '../documents/problems'
import { RuleError, type TextProblem } from '../documents/rule-error'
import { toProblem } from '../errors'
import type { Source } from '../model/source'
import type { TableSchema } from '../model/table'

/** What is wrong with a filter, if anything. The server judges it without reading a row. */
export async function checkFilter(source: Source, table: TableSchema, where: string): Promise<TextProblem | undefined> {
  try {
    await source.count({ table, where: `(${filterOf(source, table, where).sql}) AND 0` })
    return undefined
  } catch (error) {
    if (error instanceof RuleError) return error.problem
    if (!isLocalFault(error)) throw error
    return { ...toProblem(error), offset: source.dialect?.offsetIn(where, table, error.message) }
  }
}
