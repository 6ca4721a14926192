import { fits } from '../../documents/ids'
import type { IndexSpec } from '../../model/target'
import { excerpt } from '../tabular/members'
import { RefusedDocument } from '../tabular/refusals'
import type { BoundColumn } from './columns'
import type { BoundParameter } from './wire'

const KEYS_A_STATEMENT = 200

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
    if (this.ids && !fits(id, Infinity))
      throw new RefusedDocument('The key is empty, or too long for a Phoenix primary key.')
    const values = this.ids ? this.ids.parse(id) : [id]
    if (!values) throw new RefusedDocument(`The id ${excerpt(id)} cannot be split into the primary key's columns.`)
    return this.columns.map((column, i) => {
      const text = String(values[i] ?? '')
      const stored = text === '' ? null : column.store(text)
      if (stored === null) throw new RefusedDocument(`${column.field} is empty, which a Phoenix primary key cannot be.`)
      // CHAR drops trailing spaces, and a zero byte ends a part of a row key. Either could merge two rows.
      const merges = column.type.family === 'text' && (stored !== text || text.includes('\0'))
      // Phoenix reads such a key back without its last byte.
      const clipped = column.type.name.startsWith('VARBINARY') && Buffer.from(stored, 'base64').at(-1) === 0xff
      if (merges || clipped) {
        throw new RefusedDocument(
          `${column.field} holds ${excerpt(text)}, which a ${column.type.name} key cannot keep.`,
        )
      }
      return stored
    })
  }

  /** Undefined if no row can have this id. */
  find(id: string): StoredKey | undefined {
    try {
      return this.of(id)
    } catch (error) {
      if (error instanceof RefusedDocument) return undefined
      throw error
    }
  }

  idOf(stored: readonly (string | null)[]): string {
    return this.ids ? this.ids.format(this.columns.map((column, i) => column.canonical(stored[i] ?? null))) : stored[0]!
  }

  /** Conditions that together hold for exactly these rows. */
  *conditions(keys: readonly StoredKey[]): Generator<{ sql: string; parameters: BoundParameter[] }> {
    const { columns } = this
    // Phoenix takes no parameters within a list of tuples, and has no exact literals for these types.
    const listable = columns.length === 1 || !columns.some(({ type }) => ['floating', 'bytes'].includes(type.family))
    const step = listable ? KEYS_A_STATEMENT : 1
    for (let start = 0; start < keys.length; start += step) {
      const chunk = keys.slice(start, start + step)
      const parameters: BoundParameter[] = []
      const operand = (column: BoundColumn, stored: string): string => {
        if (column.type.family === 'instant' || (columns.length > 1 && chunk.length > 1)) return literal(column, stored)
        parameters.push([column.type.binding, column.bound(stored)])
        return '?'
      }
      const tuples = chunk.map((key) => columns.map((column, i) => operand(column, key[i]!)))
      const names = columns.map(({ sql }) => sql)
      const sql =
        chunk.length === 1
          ? names.map((name, i) => `${name} = ${tuples[0]![i]}`).join(' AND ')
          : `(${names.join(', ')}) IN (${tuples.map((tuple) => `(${tuple.join(', ')})`).join(', ')})`
      yield { sql, parameters }
    }
  }
}

function literal({ type }: BoundColumn, stored: string): string {
  if (type.family === 'text') return `'${stored.replaceAll('\\', '\\\\').replaceAll("'", "''")}'`
  if (type.family === 'instant') return `${type.name.replace('UNSIGNED_', '')} '${stored}'`
  // Without a point, a number must fit 64 bits.
  return type.family === 'decimal' && !stored.includes('.') ? `${stored}.0` : stored
}
