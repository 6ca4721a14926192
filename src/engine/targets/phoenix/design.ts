import { formOfType } from '../../documents/values'
import type { Column } from '../../model/table'
import type { FieldSpec, IndexSpec, ProposedField } from '../../model/target'
import type { TableInfo } from '../tabular/tabular-target'
import { foldName, quoteName } from './names'
import { sqlType, type SqlType, type TypeFamily } from './sql-types'

export interface TableColumn {
  name: string
  family?: string
  ddl: string
}

/** Its `name` is quoted for SQL, and its `parts` are the names of its columns. */
export interface PhoenixTable extends TableInfo {
  columns: TableColumn[]
  key: string[]
  /** Why no task can write it. */
  unfit?: string
}

/** A field, and the column that holds it or would. */
export interface ColumnAssignment {
  field: FieldSpec
  column: TableColumn
  type?: SqlType
  /** The table has the column already. */
  exists: boolean
  conflict?: string
}

export interface Design {
  placements: ColumnAssignment[]
  /** The fields of the primary key, in the order of the id's parts. Empty if `idColumn` holds the whole id. */
  key: ColumnAssignment[]
  idColumn?: TableColumn
  conflict?: string
}

const ID_COLUMN: TableColumn = { name: 'DOC_ID', ddl: 'VARCHAR' }

function integerType(bits: number): string {
  return bits <= 8
    ? 'TINYINT'
    : bits <= 16
      ? 'SMALLINT'
      : bits <= 32
        ? 'INTEGER'
        : bits <= 64
          ? 'BIGINT'
          : 'DECIMAL(20,0)'
}

function defaultType({ column, options, many }: FieldSpec): string {
  const { kind, bits = 64, precision = 65, scale = 0 } = column
  if (many) return 'VARCHAR'
  if (options.format) return options.format.startsWith('epoch_') ? 'DECIMAL' : 'VARCHAR'
  switch (kind) {
    case 'integer':
      return integerType(bits + Number(column.unsigned === true))
    case 'bit':
      return bits === 1 ? 'BOOLEAN' : integerType(bits + 1)
    case 'year':
      return 'SMALLINT'
    case 'decimal':
      return precision <= 38 ? `DECIMAL(${precision},${scale})` : 'VARCHAR'
    case 'float':
    case 'double':
    case 'date':
      return kind.toUpperCase()
    case 'time':
      return scale <= 3 ? 'TIME' : 'TIMESTAMP'
    case 'datetime':
    case 'timestamp':
      return 'TIMESTAMP'
    case 'binary':
      return /^binary\b/.test(column.sqlType) && column.length ? `BINARY(${column.length})` : 'VARBINARY'
    default:
      return 'VARCHAR'
  }
}

const NUMBERS: TypeFamily[] = ['boolean', 'integer', 'decimal', 'floating']
const DATES = new Set<Column['kind']>(['date', 'datetime', 'timestamp', 'time'])

/** Whether some value of the field could fit. Text may spell anything, so it is judged row by row. */
function suits({ column: { kind }, options }: FieldSpec, family: TypeFamily): boolean {
  if (family === 'text' || family === 'bytes' || kind === 'text' || kind === 'enum' || options.format) return true
  if (DATES.has(kind)) return family === 'instant' || formOfType(options.type) === 'number'
  if (['binary', 'geometry', 'object', 'set'].includes(kind)) return false
  return NUMBERS.includes(family) || kind === 'integer'
}

export function findColumn(table: PhoenixTable | undefined, field: string): TableColumn | undefined {
  const named = (name: string): TableColumn | undefined => table?.columns.find((column) => column.name === name)
  return named(field) ?? named(foldName(field))
}

function place(field: FieldSpec, table: PhoenixTable | undefined, taken: Map<string, string>): ColumnAssignment {
  const existing = findColumn(table, field.name)
  const asked = field.options.type ?? defaultType(field)
  const column = existing ?? { name: foldName(field.name), ddl: sqlType(asked)?.name ?? asked }
  const type = sqlType(column.ddl)
  const rival = taken.get(column.name)
  taken.set(column.name, field.name)
  let conflict: string | undefined
  if (!type) conflict = `${column.ddl} is not a Phoenix type that Millrace can write.`
  else if (!suits(field, type.family)) conflict = `A ${type.name} column cannot hold ${field.column.sqlType} values.`
  else if (rival !== undefined) conflict = `The column ${column.name} already holds ${rival}.`
  else if (column.name.includes('"')) conflict = "A Phoenix column's name cannot hold a double quote."
  return { field, column, type, exists: existing !== undefined, conflict }
}

/** Fits the index to its table, or to a new one. */
export function designOf(index: IndexSpec, table: PhoenixTable | undefined): Design {
  const taken = new Map<string, string>()
  const placements = index.fields.map((field) => place(field, table, taken))
  const parts = index.key?.fields.map((name) => placements.find(({ field }) => field.name === name)) ?? []
  const key = parts.every((part) => part !== undefined) ? parts : []
  const names = key.map(({ column }) => column.name)

  if (!table) {
    // A VARBINARY can only end a key, and is read back from there without a last byte of 0xFF.
    if (key.length > 0 && !key.some(({ column }) => column.ddl.startsWith('VARBINARY'))) {
      return { placements, key }
    }
    let name = ID_COLUMN.name
    while (taken.has(name)) name += '_'
    return { placements, key: [], idColumn: { ...ID_COLUMN, name } }
  }
  const conflict = table.unfit
  if (names.length === table.key.length && table.key.every((name) => names.includes(name))) {
    return { placements, key, conflict }
  }
  const only = table.key.length === 1 ? table.columns.find(({ name }) => name === table.key[0]) : undefined
  if (only?.ddl.startsWith('VARCHAR') && !taken.has(only.name)) return { placements, key: [], idColumn: only, conflict }
  const wanted = names.length > 0 ? `(${names.join(', ')})` : 'an id that no field holds'
  const mismatch = `Its primary key is (${table.key.join(', ')}), but the task identifies rows by ${wanted}.`
  return { placements, key, conflict: conflict ?? mismatch }
}

function lossOf({ field, type }: ColumnAssignment): string | undefined {
  if (type?.name.startsWith('CHAR')) return 'Trailing spaces are dropped, and only ASCII fits.'
  const emptiable = ['text', 'set', 'binary'].includes(field.column.kind)
  return emptiable && field.column.nullable ? 'Phoenix stores an empty value as NULL.' : undefined
}

export function proposedFields({ placements, key, idColumn, conflict }: Design): ProposedField[] {
  const fields = placements.map((placement): ProposedField => {
    const { field, column, exists } = placement
    return {
      path: field.name,
      type: column.ddl,
      traits: [`column ${column.name}`, ...(key.includes(placement) ? ['primary key'] : [])],
      lossy: lossOf(placement),
      existingType: exists ? column.ddl : undefined,
      conflict: placement.conflict,
    }
  })
  if (idColumn) fields.unshift({ path: idColumn.name, type: idColumn.ddl, traits: ['primary key', 'holds the id'] })
  const first = fields.find(({ traits }) => traits.includes('primary key')) ?? fields[0]
  if (first && conflict) first.conflict = conflict
  return fields
}

export function columnSql({ family, name }: TableColumn): string {
  return family === undefined ? quoteName(name) : `${quoteName(family)}.${quoteName(name)}`
}

export function createSql(table: string, { placements, key, idColumn }: Design): string {
  const keyColumns = idColumn ? [idColumn] : key.map(({ column }) => column)
  const others = placements.map(({ column }) => column).filter((column) => !keyColumns.includes(column))
  const lines = [
    ...keyColumns.map((column) => `${columnSql(column)} ${column.ddl} NOT NULL`),
    ...others.map((column) => `${columnSql(column)} ${column.ddl}`),
  ]
  const constraint = `CONSTRAINT PK PRIMARY KEY (${keyColumns.map(columnSql).join(', ')})`
  return `CREATE TABLE ${table} (\n  ${lines.join(',\n  ')}\n  ${constraint}\n)`
}

/** Undefined if the table has every column. */
export function extendSql(table: string, { placements }: Design): string | undefined {
  const lacking = placements.filter(({ exists }) => !exists).map(({ column }) => `${columnSql(column)} ${column.ddl}`)
  return lacking.length > 0 ? `ALTER TABLE ${table} ADD ${lacking.join(', ')}` : undefined
}
