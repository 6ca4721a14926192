import { sha256 } from '../../../documents/ids'
import type { ServerInfo } from '../../source'

/** What one connection learnt of its server as it logged in. */
export interface Server extends ServerInfo {
  mariadb: boolean
  /** Tells two servers behind one address apart. */
  identity: string
  /** Those of `VARIABLES` that the server has, with their global values. */
  variables: Partial<Record<Variable, string>>
}

export const VARIABLES = [
  'version',
  'version_comment',
  'server_id',
  'server_uuid',
  'server_uid',
  'hostname',
  'port',
  'datadir',
  'sql_mode',
  'lower_case_table_names',
  'transaction_read_only',
  'query_cache_type',
  'max_execution_time',
  'max_statement_time',
  'in_predicate_conversion_threshold',
  'log_bin',
  'polar_log_bin',
  'rds_release_date',
  'aurora_version',
  'basedir',
  'binlog_format',
  'binlog_row_image',
  'binlog_row_value_options',
  'binlog_order_commits',
  'binlog_expire_logs_seconds',
  'binlog_expire_logs_auto_purge',
  'expire_logs_days',
  'expire_logs_hours',
  'gtid_mode',
  'read_only',
  'innodb_read_only',
  'log_slave_updates',
  'log_replica_updates',
] as const

export type Variable = (typeof VARIABLES)[number]

export function serverOf(variables: Server['variables']): Server {
  const banner = variables.version ?? ''
  const mariadb = /mariadb/i.test(banner)
  const tidb = /TiDB-v?([\d.]+)/.exec(banner)
  const polardb = variables.polar_log_bin !== undefined
  return {
    product: mariadb ? 'MariaDB' : tidb ? 'TiDB' : polardb ? 'PolarDB' : 'MySQL',
    version: tidb?.[1] ?? /^[\d.]+/.exec(banner)?.[0] ?? banner,
    mariadb,
    identity: variables.server_uuid ?? variables.server_id ?? '',
    variables,
  }
}

/** MariaDB has no uuid, and many of its servers keep the default id. The nodes of TiDB are one server. */
export function fingerprintOf({ product, variables }: Server): string | undefined {
  if (product === 'TiDB') return undefined
  const { server_uuid, server_id, server_uid, hostname, port, datadir } = variables
  return server_uuid ?? sha256(JSON.stringify([server_id, server_uid, hostname, port, datadir])).slice(0, 32)
}

export function atLeast(server: ServerInfo, version: string): boolean {
  return server.version.localeCompare(version, 'en', { numeric: true }) >= 0
}

/** Modes that decide what a user's SQL means. The others would change values, or how our own literals are read. */
const KEPT_MODES = ['ANSI_QUOTES', 'PIPES_AS_CONCAT', 'HIGH_NOT_PRECEDENCE', 'NO_UNSIGNED_SUBTRACTION', 'IGNORE_SPACE']

/** Makes a session read-only, in UTC, and independent of the server's defaults. */
export function sessionSettings(server: Server): string {
  const { variables } = server
  const modes = (variables.sql_mode ?? '').split(',').filter((mode) => KEPT_MODES.includes(mode))
  const settings = [
    'NAMES utf8mb4',
    "time_zone = '+00:00'",
    `sql_mode = '${['ALLOW_INVALID_DATES', ...modes].join(',')}'`,
    'autocommit = 1',
    'sql_select_limit = 18446744073709551615',
    'wait_timeout = 600',
    // A stalled target holds a streamed read, or the log, for as long as it stalls.
    'net_write_timeout = 86400',
  ]
  // Left at their defaults, these would cut off a long read, or slow a long IN list.
  for (const name of ['max_execution_time', 'max_statement_time', 'in_predicate_conversion_threshold'] as const) {
    if (variables[name] !== undefined && Number(variables[name]) !== 0) settings.push(`${name} = 0`)
  }
  // TiDB refuses the read-only setting and ignores the others.
  if (server.product !== 'TiDB') {
    // MySQL 8 sorts whole JSON values in this buffer, but allocates only what it needs.
    const sortBuffer = !server.mariadb && atLeast(server, '8.0.12') ? 1 << 28 : 1 << 21
    const transaction = variables.transaction_read_only === undefined ? 'tx' : 'transaction'
    if ((variables.query_cache_type ?? 'OFF') !== 'OFF') settings.push('query_cache_type = OFF')
    settings.push(
      `${transaction}_read_only = 1`,
      `${transaction}_isolation = 'REPEATABLE-READ'`,
      'sql_big_selects = 1',
      'sql_auto_is_null = 0',
      'max_sort_length = 8192',
      `sort_buffer_size = ${sortBuffer}`,
    )
  }
  return `SET ${settings.join(', ')}`
}
