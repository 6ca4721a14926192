import { fits } from '../../documents/ids'
import { excerpt } from '../tabular/members'
import { Refusal } from '../tabular/refusals'
import type { IndexSpec } from '../target'
import type { BoundColumn } from './columns'
import type { Parameter } from './wire'

/** The stored form of each key column. */
export type StoredKey = readonly string[]

/** A table's key columns, which are always taken from the id, so that an upsert and its delete name one row. */
export class PrimaryKey {
  /** Whether a prepared statement can name a row. Phoenix compares no text parameter with a date. */
  readonly bindable: boolean

  /** Without `ids`, the only column holds the whole id. */
  constructor(
    readonly columns: readonly BoundColumn[],
    private readonly ids: IndexSpec['key'],
  ) {
    this.bindable = columns.every(({ type }) => type.family !== 'instant')
  }

  /** Throws a `Refusal` if no row can have this id. */
  of(id: string): StoredKey {
    if (this.ids && !fits(id, Infinity)) throw new Refusal('The key is empty, or too long for a Phoenix primary key.')
    const values = this.ids ? this.ids.parse(id) : [id]
    if (!values) throw new Refusal(`The id ${excerpt(id)} cannot be split into the primary key's columns.`)
    return this.columns.map((column, i) => {
      const text = String(values[i] ?? '')
      const stored = text === '' ? null : column.store(text)
      if (stored === null) throw new Refusal(`${column.field} is empty, which a Phoenix primary key cannot be.`)
      // CHAR drops trailing spaces, and a zero byte ends a part of a row key. Either could merge two rows.
      if (column.type.family === 'text' && (stored !== text || text.includes('\0'))) {
        throw new Refusal(`${column.field} holds ${excerpt(text)}, which a ${column.type.name} key cannot keep.`)
      }
      return stored
    })
  }

  /** Undefined if no row can have this id. */
  find(id: string): StoredKey | undefined {
    try {
      return this.of(id)
    } catch (error) {
      if (error instanceof Refusal) return undefined
      throw error
    }
  }

  idOf(stored: readonly (string | null)[]): string {
    return this.ids ? this.ids.format(this.columns.map((column, i) => column.canonical(stored[i] ?? null))) : stored[0]!
  }

  /** A condition that holds for exactly these rows. */
  condition(keys: readonly StoredKey[]): { sql: string; parameters: Parameter[] } {
    const parameters: Parameter[] = []
    const operand = (column: BoundColumn, stored: string): string => {
      // A stored instant is only digits and separators.
      if (column.type.family === 'instant') return `${column.type.name.replace('UNSIGNED_', '')} '${stored}'`
      parameters.push([column.type.binding, column.bound(stored)])
      return '?'
    }
    const tuples = keys.map((key) => `(${this.columns.map((column, i) => operand(column, key[i]!)).join(', ')})`)
    return { sql: `(${this.columns.map(({ sql }) => sql).join(', ')}) IN (${tuples.join(', ')})`, parameters }
  }
}
