import { sha256 } from '../../../documents/ids'
import type { ServerInfo } from '../../../model/source'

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
  'max_user_connections',
  'sql_quote_show_create',
  'show_gipk_in_create_table_and_information_schema',
  'system_versioning_asof',
  'tidb_enable_external_ts_read',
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
