import type { FieldPacket } from 'mysql2'
import type { Column, ColumnKind, TableSchema } from '../../../model/table'
import type { CatalogRow } from './catalog-rows'

/** A schema with what only this source needs. Plain data: the pipeline stores it and hands it back. */
export interface SqlTable extends TableSchema {
  /** The index behind `key`. `descending` names the columns that run against its first. */
  keyIndex?: { name: string; descending: string[]; unordered: boolean }
  /** Columns at the end of a logged row that no query shows (MariaDB's hashes and row periods). */
  hiddenColumns?: number
  /** System-versioned: its log also holds the history rows. */
  versioned?: boolean
  /** On MariaDB, by place: the defaults that are constants other than NULL, as SQL. */
  defaults?: (string | undefined)[]
}

const INTEGER_BITS: Record<string, number> = { tinyint: 8, smallint: 16, mediumint: 24, int: 32, bigint: 64 }
/** MariaDB's types that are stored as bytes and printed as text, with their most characters. */
const PRINTED_LENGTHS: Record<string, number> = { inet4: 15, inet6: 45, uuid: 36 }

function kindOf(type: string): ColumnKind {
  if (type in INTEGER_BITS) return 'integer'
  if (/^(year|bit|decimal|float|double|enum|set|date|datetime|timestamp|time|json)$/.test(type)) {
    return type as ColumnKind
  }
  if (/geom|point|linestring|polygon/.test(type)) return 'geometry'
  return /blob|binary|vector/.test(type) ? 'binary' : 'text'
}

/** From a row of `information_schema.COLUMNS`. */
export function columnOf(record: CatalogRow): Column {
  const type = record.DATA_TYPE!.toLowerCase()
  const kind = kindOf(type)
  const sqlType = record.COLUMN_TYPE!
  const column: Column = { name: record.COLUMN_NAME!, kind, sqlType, nullable: record.IS_NULLABLE === 'YES' }
  if (kind === 'integer') Object.assign(column, { bits: INTEGER_BITS[type], unsigned: sqlType.includes('unsigned') })
  if (kind === 'bit') Object.assign(column, { bits: Number(record.NUMERIC_PRECISION), unsigned: true })
  if (kind === 'decimal') {
    Object.assign(column, { precision: Number(record.NUMERIC_PRECISION), scale: Number(record.NUMERIC_SCALE) })
  }
  if (kind === 'datetime' || kind === 'timestamp' || kind === 'time') {
    column.scale = Number(record.DATETIME_PRECISION ?? 0)
  }
  if (kind === 'text' || kind === 'binary') {
    column.length = PRINTED_LENGTHS[type] ?? Number(record.CHARACTER_MAXIMUM_LENGTH ?? 0)
  }
  if (kind === 'json') column.parsed = true
  if (kind === 'enum' || kind === 'set') column.labels = labelsOf(sqlType)
  if (record.CHARACTER_SET_NAME) {
    Object.assign(column, { charset: record.CHARACTER_SET_NAME, collation: record.COLLATION_NAME })
  }
  if (record.SRS_ID) column.srid = Number(record.SRS_ID)
  if (record.EXTRA?.includes('VIRTUAL')) column.virtual = true
  return column
}

/** From the rows of `information_schema.COLUMNS`, in order. A name that the catalog may misprint counts as mentioned. */
export function derivedOf(records: CatalogRow[], columns: Column[]): TableSchema['derived'] {
  let derived: TableSchema['derived']
  for (const [at, { virtual }] of columns.entries()) {
    if (!virtual) continue
    const words = new Set(records[at]!.GENERATION_EXPRESSION?.toLowerCase().match(/\w+/g))
    const inputs = columns.flatMap(({ name, virtual }, input) => {
      if (!/\W/.test(name) && !words.has(name.toLowerCase())) return []
      return virtual ? (derived?.[input] ?? []) : input
    })
    derived = { ...derived, [at]: [...new Set(inputs)] }
  }
  return derived
}

/** From a row of MariaDB's `information_schema.COLUMNS`. An expression has a bracket outside quotes. */
export function constantDefaultOf({ COLUMN_DEFAULT: text = 'NULL' }: CatalogRow): string | undefined {
  return text === 'NULL' || /^[^']*\(/.test(text) ? undefined : text
}

const ESCAPES: Record<string, string> = { '\\0': '\0', '\\n': '\n', '\\r': '\r', '\\Z': '\x1a' }

function labelsOf(sqlType: string): string[] {
  return [...sqlType.matchAll(/(x?)'((?:[^'\\]|''|\\.)*)'/gs)].map(([, hex, label = '']) =>
    hex ? Buffer.from(label, 'hex').toString() : label.replace(/''|\\./gs, (pair) => ESCAPES[pair] ?? pair[1]!),
  )
}

/** The catalog holds no character beyond U+FFFF, and prints a question mark in its place. */
export function isLabelCertain(column: Column, label: string): boolean {
  return !label.includes('?') || !/^(utf8mb4|utf16|utf32|gb18030|binary)/.test(column.charset ?? 'binary')
}

const FIELD_TYPES: Record<number, string> = {
  0: 'decimal',
  1: 'tinyint',
  2: 'smallint',
  3: 'int',
  4: 'float',
  5: 'double',
  7: 'timestamp',
  8: 'bigint',
  9: 'mediumint',
  10: 'date',
  11: 'time',
  12: 'datetime',
  13: 'year',
  16: 'bit',
  245: 'json',
  246: 'decimal',
  255: 'geometry',
}
const FLAGS = { notNull: 1, unsigned: 32, zerofill: 64, enum: 256, set: 2048 }
const BINARY_CHARSET = 63
const NULL_TYPE = 6

/** From a result's metadata, for a user's query. */
export function columnOfField(field: FieldPacket & { extendedFormat?: string }): Column {
  const has = (flag: number): boolean => (Number(field.flags) & flag) !== 0
  const { columnType = NULL_TYPE, columnLength = 0, decimals } = field
  const binary = field.characterSet === BINARY_CHARSET && columnType !== NULL_TYPE
  let type = FIELD_TYPES[columnType]
  if (field.extendedFormat === 'json') type = 'json'
  else if (!type && (has(FLAGS.enum) || has(FLAGS.set))) type = has(FLAGS.set) ? 'set' : 'enum'
  type ??= columnType >= 249 && columnType <= 252 ? (binary ? 'blob' : 'text') : binary ? 'varbinary' : 'varchar'
  const numeric = /int|decimal/.test(type)
  const unsigned = numeric && has(FLAGS.unsigned)
  const column = columnOf({
    COLUMN_NAME: field.name,
    DATA_TYPE: type,
    COLUMN_TYPE: type + (unsigned ? ' unsigned' : '') + (numeric && has(FLAGS.zerofill) ? ' zerofill' : ''),
    IS_NULLABLE: has(FLAGS.notNull) ? 'NO' : 'YES',
    // A decimal's display length counts its sign and point.
    NUMERIC_PRECISION: String(type === 'bit' ? columnLength : columnLength - Number(!unsigned) - Number(decimals > 0)),
    NUMERIC_SCALE: String(decimals),
    DATETIME_PRECISION: String(Math.min(decimals, 6)),
    CHARACTER_MAXIMUM_LENGTH: String(binary ? columnLength : Math.ceil(columnLength / 4)),
  })
  // MariaDB's JSON is text under another name.
  return field.extendedFormat === 'json' ? { ...column, parsed: false } : column
}
