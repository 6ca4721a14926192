import { once } from 'node:events'
import { type AddressInfo, connect, createServer, type Server, type Socket } from 'node:net'
import type { RowDataPacket } from 'mysql2/promise'
import type { SourceSpecOf } from '../../../src/engine/model/task'
import { withoutTls } from '../../faults/greeting'
import type { SqlServer } from '../../rig'

/** A row change or a DDL statement, as TiKV would hand it to TiCDC. */
export interface Committed {
  tso: bigint
  database: string
  table: string
  /** The members of its canal-json message that depend on what happened. */
  members: Record<string, unknown>
}

type Cells = Record<string, string | null>

const COM_QUERY = 3

/** TiCDC's text for each type, where that is not what MySQL prints. */
function encoded(name: string, type: string): string {
  if (/^(enum|set|bit)/.test(type)) return `CAST(CAST(\`${name}\` AS UNSIGNED) AS CHAR)`
  return /binary|blob/.test(type) ? `\`${name}\`` : `CAST(\`${name}\` AS CHAR)`
}

/**
 * TiDB cannot be installed here. A MySQL server holds the data, behind a proxy that answers the few statements that
 * are TiDB's own. Changes made through `change` and `alter` get a timestamp and are kept for the fake TiCDC.
 */
export class TidbStandIn {
  readonly committed: Committed[] = []
  /** Every value that `tidb_snapshot` was set to. */
  readonly snapshots: string[] = []
  gcLifeTime = '10m0s'
  gcSafePoint = 0
  /** The next statement that matches fails as one does whose snapshot has been collected. */
  collectBefore?: RegExp
  private last = 0n
  private readonly sockets = new Set<Socket>()
  private readonly server: Server = createServer((client) => this.serve(client))

  constructor(private readonly mysql: SqlServer) {}

  async start(): Promise<SourceSpecOf<'tidb'>> {
    await once(this.server.listen(0, '127.0.0.1'), 'listening')
    const { user, password } = this.mysql
    return { kind: 'tidb', host: '127.0.0.1', port: (this.server.address() as AddressInfo).port, user, password }
  }

  close(): void {
    this.server.close()
    for (const socket of this.sockets) socket.destroy()
  }

  /** Odd, so that a trip through a double would change it. */
  tso(): bigint {
    const now = (BigInt(Date.now()) << 18n) + 1n
    return (this.last = now > this.last ? now : this.last + 2n)
  }

  /** Runs one transaction on a table whose first column is its key. A changed key is a delete and an insert. */
  async change(database: string, table: string, sql: string, values?: unknown[]): Promise<void> {
    const before = await this.read(database, table)
    await this.mysql.query(`USE \`${database}\`; SET time_zone = '+00:00', sql_mode = ''; ${sql}`, values)
    const { rows, mysqlType } = await this.read(database, table)
    const tso = this.tso()
    const add = (type: string, data: Cells, old?: Cells): unknown =>
      this.committed.push({
        tso,
        database,
        table,
        members: { isDdl: false, type, mysqlType, old: old ? [old] : null, data: [data] },
      })
    for (const [key, row] of before.rows) if (!rows.has(key)) add('DELETE', row)
    for (const [key, row] of rows) {
      const old = before.rows.get(key)
      if (JSON.stringify(old) !== JSON.stringify(row)) add(old ? 'UPDATE' : 'INSERT', row, old)
    }
  }

  async alter(database: string, table: string, sql: string): Promise<void> {
    await this.mysql.query(`USE \`${database}\`; ${sql}`)
    this.committed.push({ tso: this.tso(), database, table, members: { isDdl: true, type: 'ALTER', sql } })
  }

  private async read(
    database: string,
    table: string,
  ): Promise<{ rows: Map<unknown, Cells>; mysqlType: Record<string, string> }> {
    const session = await this.mysql.connect()
    try {
      await session.query("SET time_zone = '+00:00'")
      const [columns] = await session.query<RowDataPacket[]>('SHOW COLUMNS FROM ??.??', [database, table])
      const list = columns.map(({ Field, Type }) => `${encoded(Field, String(Type))} AS \`${Field}\``)
      const [rows] = await session.query<RowDataPacket[]>(`SELECT ${list} FROM ??.??`, [database, table])
      const cells = rows.map((row) =>
        Object.fromEntries(
          Object.entries(row).map(([name, cell]) => [name, Buffer.isBuffer(cell) ? cell.toString('latin1') : cell]),
        ),
      )
      return {
        rows: new Map(cells.map((row) => [row[columns[0]!.Field], row])),
        mysqlType: Object.fromEntries(columns.map(({ Field, Type }) => [Field, String(Type).replace(/\(.*\)/, '')])),
      }
    } finally {
      await session.end()
    }
  }

  private rewrite(sql: string): string {
    if (this.collectBefore?.test(sql)) {
      this.collectBefore = undefined
      return sql.replace(/SELECT.*/s, "SIGNAL SQLSTATE 'HY000' SET MYSQL_ERRNO = 9006")
    }
    const safePoint = new Date(this.gcSafePoint)
      .toISOString()
      .replaceAll('-', '')
      .replace('T', '-')
      .replace('Z', ' +0000')
    return sql
      .replace('@@tidb_current_ts', () => String(this.tso()))
      .replace(/SET @@tidb_snapshot = '(\d+)'/, (_, tso) => `DO ${this.snapshots.push(tso)}`)
      .replace("SHOW GLOBAL VARIABLES LIKE 'tidb_gc_life_time'", `SELECT 'tidb_gc_life_time', '${this.gcLifeTime}'`)
      .replace(/VARIABLE_VALUE FROM mysql\.tidb .*/, `'${safePoint}'`)
      .replace(
        'SHOW GLOBAL VARIABLES WHERE',
        "SELECT Variable_name, IF(Variable_name = 'version', '8.0.11-TiDB-v8.5.0', Variable_value) FROM performance_schema.global_variables WHERE",
      )
  }

  private serve(client: Socket): void {
    const upstream = connect(this.mysql.port, this.mysql.host)
    for (const socket of [client, upstream]) {
      this.sockets.add(socket.setNoDelay())
      socket.on('error', () => {}).on('close', () => (client.destroy(), upstream.destroy()))
    }
    // Statements can only be rewritten in the clear, so the greeting offers no TLS.
    upstream.once('data', (greeting: Buffer) => withoutTls(greeting)).pipe(client)
    let pending = Buffer.alloc(0)
    client.on('data', (data: Buffer) => {
      pending = Buffer.concat([pending, data])
      for (
        let end;
        pending.length >= 4 && pending.length >= (end = 4 + pending.readUIntLE(0, 3));
        pending = pending.subarray(end)
      ) {
        const [header, payload] = [Buffer.from(pending.subarray(0, 4)), pending.subarray(4, end)]
        const isQuery = header[3] === 0 && payload[0] === COM_QUERY
        const sent = isQuery ? Buffer.from(this.rewrite(payload.toString('latin1')), 'latin1') : payload
        header.writeUIntLE(sent.length, 0, 3)
        upstream.write(Buffer.concat([header, sent]))
      }
    })
  }
}
