import { atLeast, serverOf, VARIABLES, type Server, type Variable } from './server'
import type { Session } from './session'

/** Modes that decide what a user's SQL means. The others would change values, or how our own literals are read. */
const KEPT_MODES = ['ANSI_QUOTES', 'PIPES_AS_CONCAT', 'HIGH_NOT_PRECEDENCE', 'NO_UNSIGNED_SUBTRACTION', 'IGNORE_SPACE']

/** Every server has these, and even its list of variables depends on them. */
const FIRST = 'SET NAMES utf8mb4, sql_select_limit = 18446744073709551615, sql_big_selects = 1'

/** Set where the server has them, whatever their global values: `init_connect` or the account may have changed them. */
const FIXED: Partial<Record<Variable, string>> = {
  // These would cut off a long read, or slow a long IN list.
  max_execution_time: '0',
  max_statement_time: '0',
  in_predicate_conversion_threshold: '0',
  // These would change or hide parts of a table's definition.
  sql_quote_show_create: '1',
  show_gipk_in_create_table_and_information_schema: 'ON',
  // These would give the rows of an earlier time.
  system_versioning_asof: 'DEFAULT',
  tidb_enable_external_ts_read: 'OFF',
}

/** Makes a new session read-only, in UTC, and independent of the server's defaults. */
export async function prepareSession(session: Session): Promise<{ server: Server; roundTripMs: number }> {
  await session.query(FIRST)
  const names = VARIABLES.map((name) => `'${name}'`).join(', ')
  const rows = await session.query(`SHOW GLOBAL VARIABLES WHERE Variable_name IN (${names})`)
  const server = serverOf(Object.fromEntries(rows as [string, string][]))
  // Within a transaction that `init_connect` began, every read would see the rows as the first one did.
  if (session.inTransaction) await session.query('COMMIT AND NO CHAIN NO RELEASE')
  const sentAt = performance.now()
  await session.query(settingsFor(server))
  return { server, roundTripMs: performance.now() - sentAt }
}

/** How many connections this user may have at once. */
export async function connectionCap(session: Session, { variables }: Server): Promise<number> {
  if (variables.max_user_connections === undefined) return Infinity
  // Unlike the global value, the session's is the account's own.
  const cap = Number((await session.query('SELECT @@max_user_connections'))[0]![0])
  return cap > 0 ? cap : Infinity
}

function settingsFor(server: Server): string {
  const { variables } = server
  const modes = (variables.sql_mode ?? '').split(',').filter((mode) => KEPT_MODES.includes(mode))
  const settings = [
    "time_zone = '+00:00'",
    `sql_mode = '${['ALLOW_INVALID_DATES', ...modes].join(',')}'`,
    'autocommit = 1',
    'wait_timeout = 600',
    // A stalled target holds the log for as long as it stalls.
    'net_write_timeout = 86400',
    ...Object.entries(FIXED).flatMap(([name, value]) => (name in variables ? `${name} = ${value}` : [])),
  ]
  // TiDB refuses the read-only setting and ignores the others.
  if (server.product !== 'TiDB') {
    // MySQL 8 sorts whole JSON values in this buffer, but allocates only what it needs.
    const sortBuffer = !server.mariadb && atLeast(server, '8.0.12') ? 1 << 28 : 1 << 21
    const transaction = variables.transaction_read_only === undefined ? 'tx' : 'transaction'
    if ((variables.query_cache_type ?? 'OFF') !== 'OFF') settings.push('query_cache_type = OFF')
    settings.push(
      `${transaction}_read_only = 1`,
      `${transaction}_isolation = 'REPEATABLE-READ'`,
      'sql_auto_is_null = 0',
      'max_sort_length = 8192',
      `sort_buffer_size = ${sortBuffer}`,
    )
  }
  return `SET ${settings.join(', ')}`
}
