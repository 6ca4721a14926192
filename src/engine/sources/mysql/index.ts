import type { Finding } from '../../errors/finding'
import type { Source, SourceCheck } from '../../model/source'
import type { TableRef, TableSchema } from '../../model/table'
import type { SourceSpecOf } from '../../model/task'
import { testConnection } from '../../net'
import type { SourceConnector } from '../connector'
import { connectionFinding, forTest, probeOf } from './check/connection'
import { followFindings } from './check/following'
import { readFindings } from './check/reading'
import { timeoutFindings } from './check/settings'
import { Binlog } from './log/binlog'
import { Pool } from './sql/pool'
import { SqlTables } from './sql/tables'

type MysqlSpec = SourceSpecOf<'mysql'>

class MysqlSource extends SqlTables implements Source {
  readonly log: Binlog

  constructor(spec: MysqlSpec) {
    super(new Pool(spec))
    this.log = new Binlog(this.pool, spec)
  }

  /** DDL is logged before the catalog shows it. */
  override async describe(tables: readonly TableRef[]): Promise<TableSchema[]> {
    await this.log.settled()
    return super.describe(tables)
  }

  async check(request: SourceCheck): Promise<Finding[]> {
    const [following, reading] = await Promise.all([
      request.follow ? followFindings(this.pool, request) : [],
      readFindings(this, request),
    ])
    return [
      await connectionFinding(this.pool, request.name),
      ...following,
      ...reading,
      ...timeoutFindings(await this.pool.server()).map((finding) => ({ subject: request.name, ...finding })),
    ]
  }
}

export const connector: SourceConnector<MysqlSpec> = {
  open: (spec) => new MysqlSource(spec),

  async test(spec) {
    const source = new MysqlSource(forTest(spec))
    try {
      return await testConnection({
        ...probeOf(source.pool),
        login: () => source.info(),
        async rights() {
          const findings = await followFindings(source.pool, { name: 'source', selections: [], estimatedSeconds: 0 })
          // A connection without a log still serves for loads.
          return findings.filter(({ level }) => level === 'error').map((finding) => ({ ...finding, level: 'warning' }))
        },
      })
    } finally {
      await source.close()
    }
  },
}
