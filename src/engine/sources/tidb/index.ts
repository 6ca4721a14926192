import type { Finding } from '../../errors/finding'
import type { Selection, Source, SourceCheck } from '../../model/source'
import type { Row } from '../../model/table'
import { testConnection } from '../../net'
import type { SourceConnector } from '../connector'
import { connectionFinding, forTest, probeOf } from '../mysql/check/connection'
import { readFindings } from '../mysql/check/reading'
import { Pool } from '../mysql/sql/pool'
import { SqlTables } from '../mysql/sql/tables'
import { reachFindings, tidbFindings } from './check'
import { ChangefeedLog, type TidbSpec } from './log'
import { currentTso, SnapshotPool, TIDB_PORT } from './snapshot'

class TidbSource extends SqlTables implements Source {
  readonly log?: ChangefeedLog
  /**
   * Without a changefeed, a load reads every table at one timestamp. With one, each page takes a new timestamp,
   * because a read must never be older than the changes that have already been written.
   */
  private readonly snapshot?: SqlTables

  constructor(spec: TidbSpec, task: string) {
    super(new Pool(spec, TIDB_PORT))
    if (spec.changefeed) this.log = new ChangefeedLog(spec, spec.changefeed, this.pool, task)
    else this.snapshot = new SqlTables(new SnapshotPool(spec, this.pool))
  }

  async check(request: SourceCheck): Promise<Finding[]> {
    return [
      ...(await tidbFindings(this.pool, this.log, request)),
      await connectionFinding(this.pool, request.name),
      ...(await readFindings(this, request)),
    ]
  }

  override page(...request: Parameters<Source['page']>): ReturnType<Source['page']> {
    return this.snapshot?.page(...request) ?? super.page(...request)
  }

  override stream(selection: Selection): AsyncIterable<Row[]> {
    return this.snapshot?.stream(selection) ?? super.stream(selection)
  }

  override async close(): Promise<void> {
    await Promise.all([super.close(), this.snapshot?.close(), this.log?.close()])
  }
}

export const connector: SourceConnector<TidbSpec> = {
  open: (spec, task) => new TidbSource(spec, task),

  test(spec) {
    const source = new TidbSource(forTest(spec), '')
    return testConnection({
      ...probeOf(source.pool),
      login: () => currentTso(source.pool).then(() => source.info()),
      rights: source.log && (() => reachFindings(source.log!)),
    }).finally(() => source.close())
  },
}
