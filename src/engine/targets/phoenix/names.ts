const PLAIN = /^\p{L}[\p{L}\p{N}_]*$/u
const PART = String.raw`"\w[\w-]*"|\w[\w-]*`
const TABLE = new RegExp(`^(?:(${PART})\\.)?(${PART})$`)

/** The name that Phoenix gives an identifier: upper case, unless it is in double quotes or would need them. */
export function foldName(name: string): string {
  return /^"(.+)"$/s.exec(name)?.[1] ?? (PLAIN.test(name) ? name.toUpperCase() : name)
}

/** Phoenix has no way to write a double quote within a name, so callers refuse those. */
export function quoteName(name: string): string {
  return `"${name}"`
}

export interface TableName {
  schema?: string
  table: string
  /** Quoted, for SQL. */
  sql: string
}

/** Reads `table` or `schema.table`. */
export function tableName(name: string): TableName | undefined {
  const [, schema, table] = TABLE.exec(name)?.map((part?: string) => part && foldName(part)) ?? []
  if (table === undefined) return undefined
  return { schema, table, sql: (schema ? [schema, table] : [table]).map(quoteName).join('.') }
}
