import { parseInstant } from '../../gateways/numerals'
import type { Column, Value } from '../../model/table'
import type { FieldSpec } from '../../model/target'
import { excerpt, kindIn } from '../tabular/members'
import { RefusedDocument } from '../tabular/refusals'
import type { TextRow } from './client'
import { columnSql, type TableColumn } from './design'
import type { SqlType } from './sql-types'

/** A column that is written and read. `source` is absent for one that no listed field fills. */
export class BoundColumn {
  readonly sql: string
  readonly selected: string[]
  private readonly spelt: boolean

  constructor(
    readonly field: string,
    readonly column: TableColumn,
    readonly type: SqlType,
    readonly source?: Column,
  ) {
    this.sql = columnSql(column)
    this.selected = type.select?.(this.sql) ?? [this.sql]
    // Only a binary column is base64 in a document. The bytes of anything else are those of its text.
    this.spelt = type.family === 'bytes' && source?.kind !== 'binary'
  }

  /** Throws a `Refusal` rather than let Phoenix change the value. */
  store(text: string): string | null {
    const stored = this.type.store(this.spelt ? Buffer.from(text).toString('base64') : text)
    if (stored !== undefined) return stored
    const limit = Number(/\((\d+)\)/.exec(this.type.name)?.[1])
    const long = (this.type.family === 'text' || this.type.family === 'bytes') && text.length > limit
    const message = `${this.field} holds ${excerpt(text)}, which does not fit ${this.column.name} ${this.type.name}.`
    throw new RefusedDocument(message, long ? 'too-large' : 'document-refused')
  }

  bound(stored: string | null): string | null {
    return stored !== null && this.type.bound ? this.type.bound(stored) : stored
  }

  /** The stored form, from the selected texts that start at `at`. */
  read(row: TextRow, at: number): string | null {
    const text = row[at] ?? null
    return text === null ? null : this.type.read(text, this.selected.length > 1 ? row[at + 1] : undefined)
  }

  json(stored: string | null): string {
    const { family } = this.type
    if (stored === null) return 'null'
    const bare = family === 'boolean' || family === 'integer' || family === 'decimal'
    return bare || (family === 'floating' && Number.isFinite(Number(stored))) ? stored : JSON.stringify(stored)
  }

  /** The source's own form of a stored key part, from which its id is made. */
  canonical(stored: string | null): Value {
    if (stored === null || !this.source) return stored
    const { kind, scale = 0 } = this.source
    const { family } = this.type
    let text = family === 'boolean' ? String(Number(stored === 'true')) : stored
    if (this.spelt) text = Buffer.from(stored, 'base64').toString()
    switch (kind) {
      case 'integer':
      case 'year':
      case 'bit':
        return Number.isSafeInteger(Number(text)) && String(Number(text)) === text ? Number(text) : text
      case 'float':
      case 'double':
        return Number(text)
      case 'decimal': {
        const [whole = '', fraction = ''] = text.split('.')
        return scale > 0 || fraction ? `${whole}.${fraction.padEnd(scale, '0')}` : whole
      }
      default:
        return family === 'instant' ? instantAs(text, this.source) : text
    }
  }
}

export function columnOfField(field: FieldSpec, column: TableColumn, type: SqlType): BoundColumn {
  return new BoundColumn(field.name, column, type, { ...field.column, kind: kindIn(field) })
}

function instantAs(stored: string, { kind, scale = 0 }: Column): string {
  const digits = (fraction: string): string => (scale > 0 ? `.${fraction.padEnd(scale, '0').slice(0, scale)}` : '')
  if (kind === 'date') return stored.slice(0, 10)
  if (kind !== 'time') return stored.slice(0, 19) + digits(stored.slice(20))
  const { ms = 0, nanos = 0 } = parseInstant(stored) ?? {}
  const micros = Math.abs(ms * 1000 + nanos / 1000)
  const part = (unit: number, base: number): string => String(Math.floor(micros / unit) % base).padStart(2, '0')
  const clock = `${part(3600e6, Infinity)}:${part(60e6, 60)}:${part(1e6, 60)}`
  return `${ms < 0 ? '-' : ''}${clock}${digits(String(micros % 1e6).padStart(6, '0'))}`
}

/** The stored forms of consecutive columns of a selected row. */
export function readColumns(columns: readonly BoundColumn[], row: TextRow): (string | null)[] {
  let at = 0
  return columns.map((column) => column.read(row, (at += column.selected.length) - column.selected.length))
}
