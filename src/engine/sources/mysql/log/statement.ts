import type { TableRef } from '../../../model/table'
import type { SqlTable } from '../sql/columns'
import type { SqlMode } from '../sql/tokens'
import { objectOf, termsOf, type SqlTerm } from './terms'
import { writesOf, type Writes } from './writes'

/** What a logged statement may do to tables. */
export type Statement =
  | { kind: 'none' }
  | { kind: 'schema'; tables: TableRef[]; databases: string[] }
  /** It changes rows, and the log holds no images of them. */
  | ({ kind: 'write' } & Writes)
  /** It defines or drops a trigger, view or routine, which decide what other statements write. */
  | { kind: 'program'; removed: TableRef[] }

export interface StatementContext {
  /** The session's default database. */
  database: string
  mode?: SqlMode
  /** The schema of a table that is being followed. Without it, more statements count as schema changes. */
  known?(table: TableRef): SqlTable | undefined
}

const NONE: Statement = { kind: 'none' }
const WRITES = /^(INSERT|REPLACE|UPDATE|DELETE|LOAD|SELECT|WITH|DO|CALL|\()$/
const OBJECTS =
  /^(TABLES?|DATABASE|SCHEMA|INDEX|VIEW|TRIGGER|FUNCTION|PROCEDURE|PACKAGE|EVENT|USER|ROLE|SEQUENCE|SERVER|TABLESPACE)$/
const PROGRAMS = /^(VIEW|TRIGGER|FUNCTION|PROCEDURE|PACKAGE)$/

export function readStatement(sql: string, context: StatementContext): Statement {
  const terms = withoutSettings(termsOf(sql, context.mode))
  const first = terms.next().value as SqlTerm | undefined
  if (!first) return NONE
  if (WRITES.test(first.key)) return { kind: 'write', ...writesOf(prepend(first, terms), context.database) }
  if (first.key === 'ANALYZE') {
    // MariaDB's ANALYZE UPDATE runs the statement.
    const rest = [...terms]
    return rest.slice(0, 2).some(({ key }) => key === 'TABLE' || key === 'TABLES')
      ? NONE
      : { kind: 'write', ...writesOf(rest, context.database) }
  }
  if (!/^(CREATE|ALTER|DROP|RENAME|TRUNCATE|REPAIR)$/.test(first.key)) return NONE
  return readDdl(first.key, [...terms], context)
}

function* prepend(first: SqlTerm, rest: Iterable<SqlTerm>): Generator<SqlTerm> {
  yield first
  yield* rest
}

/** Drops MariaDB's `SET STATEMENT … FOR`. */
function* withoutSettings(terms: Generator<SqlTerm>): Generator<SqlTerm> {
  let first = true
  let skipping = false
  for (const term of terms) {
    if (first && term.key === 'SET') skipping = true
    else if (!skipping) yield term
    else if (term.key === 'FOR') skipping = false
    first = false
  }
}

function readDdl(verb: string, terms: SqlTerm[], context: StatementContext): Statement {
  const { database, known } = context
  const schema = (tables: TableRef[]): Statement => ({ kind: 'schema', tables, databases: [] })
  if (verb === 'TRUNCATE') return schema(objectOf(terms[terms[0]?.key === 'TABLE' ? 1 : 0], database))

  // A definer's name, such as user@host, is not the object's type.
  const at = terms.findIndex(
    ({ key }, i) => OBJECTS.test(key) && terms[i - 1]?.key !== '=' && terms[i - 1]?.key !== '@',
  )
  if (at < 0) return NONE
  const object = terms[at]!.key
  const has = (modifier: string): boolean => terms.slice(0, at).some(({ key }) => key === modifier)
  const conditional = terms[at + 1]?.key === 'IF'
  const rest = terms.slice(conditional ? terms.findIndex(({ key }) => key === 'EXISTS') + 1 : at + 1)
  const listed = (): TableRef[] =>
    rest.flatMap((term, i) => (i === 0 || /^(,|TO)$/.test(rest[i - 1]!.key) ? objectOf(term, database) : []))

  if (PROGRAMS.test(object)) {
    if (verb === 'DROP') return { kind: 'program', removed: listed() }
    return { kind: 'program', removed: verb === 'ALTER' || has('REPLACE') ? objectOf(rest[0], database) : [] }
  }
  if (object === 'DATABASE' || object === 'SCHEMA') {
    return verb === 'DROP' || has('REPLACE') ? { kind: 'schema', tables: [], databases: rest[0]?.parts ?? [] } : NONE
  }
  if (object === 'INDEX') {
    const tables = objectOf(rest[rest.findIndex(({ key }) => key === 'ON') + 1], database)
    const table = tables[0] && known?.(tables[0])
    const keepsOld = (verb === 'CREATE' && !has('REPLACE')) || keepsKey(table, rest[0])
    return keepsOld && (!has('UNIQUE') || hasPrimaryKey(table)) ? NONE : schema(tables)
  }
  if (!object.startsWith('TABLE') || object === 'TABLESPACE' || has('TEMPORARY')) return NONE

  const named = objectOf(rest[0], database)
  if (verb === 'CREATE') {
    // MySQL logs this even if the table exists, and many applications send it at each start.
    const idle = conditional && named[0] && known?.(named[0]) && !rest.some(({ key }) => key === 'SELECT')
    return idle ? NONE : schema(named)
  }
  if (verb !== 'ALTER') return schema(listed())
  const clauses = clausesOf(rest.slice(1))
  const table = named[0] && known?.(named[0])
  if (!has('IGNORE') && clauses.every((clause) => isHarmless(clause, table))) return NONE
  return schema([...named, ...clauses.flatMap((clause) => otherTables(clause, database))])
}

/** The comma-separated parts of an ALTER TABLE. */
function clausesOf(terms: SqlTerm[]): SqlTerm[][] {
  const clauses: SqlTerm[][] = [[]]
  let depth = 0
  for (const term of terms) {
    depth += Number(term.key === '(') - Number(term.key === ')')
    if (term.key === ',' && depth === 0) clauses.push([])
    else clauses.at(-1)!.push(term)
  }
  return clauses
}

/** A table option or an index clause, with `_` for anything quoted. */
const OPTION = String.raw`((COMMENT|AUTO_INCREMENT|ALGORITHM|LOCK|ROW_FORMAT|KEY_BLOCK_SIZE|STATS_\w+) (= )?\w+ |ENGINE (= )?INNODB |FORCE )`
const HARMLESS = new RegExp(
  String.raw`^(${OPTION}*$|(ENABLE|DISABLE) KEYS |ADD (INDEX|KEY|FULLTEXT|SPATIAL|PARTITION) |ALTER (INDEX|KEY) |` +
    String.raw`ALTER (COLUMN )?\S+ (SET|DROP) DEFAULT |(ANALYZE|CHECK|OPTIMIZE|COALESCE) PARTITION |` +
    // REORGANIZE and REBUILD silently drop the rows that fit no partition. Every row fits a range that has no end.
    String.raw`REORGANIZE PARTITION .* LESS THAN (MAXVALUE|\( MAXVALUE (, MAXVALUE )*\)) )`,
)

/** Whether a clause leaves every row, column, key and cascade as it was. */
function isHarmless(clause: SqlTerm[], table?: SqlTable): boolean {
  const text = clause.map(({ key }) => `${key || '_'} `).join('')
  if (/^(DROP|RENAME) (INDEX|KEY) /.test(text)) return keepsKey(table, clause[clause[2]?.key === 'IF' ? 4 : 2])
  if (/^ADD (CONSTRAINT (\S+ )?)?UNIQUE /.test(text)) return hasPrimaryKey(table)
  return HARMLESS.test(text)
}

/** Otherwise a new unique index may become the key. */
function hasPrimaryKey(table?: SqlTable): boolean {
  return table?.keyIndex?.name === 'PRIMARY'
}

function keepsKey(table: SqlTable | undefined, dropped?: SqlTerm): boolean {
  return table !== undefined && dropped?.parts[0]?.toLowerCase() !== table.keyIndex?.name.toLowerCase()
}

/** The new name in a RENAME, and the table with which a partition is exchanged. */
function otherTables(clause: SqlTerm[], database: string): TableRef[] {
  return clause.flatMap(({ key }, i) => {
    const next = clause[i + 1]?.key ?? ''
    if (key === 'TABLE') return objectOf(clause[i + 1], database)
    if (key !== 'RENAME' || /^(COLUMN|INDEX|KEY)$/.test(next)) return []
    return objectOf(clause[i + (/^(TO|AS|=)$/.test(next) ? 2 : 1)], database)
  })
}
