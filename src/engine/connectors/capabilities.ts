import type { Capabilities } from '../api'

/** Kept apart from the connectors, so that asking loads no driver. */
export const CAPABILITIES: Capabilities = {
  sources: {
    mysql: { sql: true, binlog: true },
    tidb: { sql: true },
    hbase: { cells: true },
  },
  targets: {
    elasticsearch: { search: true, rebuild: true },
    hbase: { columnFamilies: true },
    phoenix: { sqlTables: true },
  },
}
