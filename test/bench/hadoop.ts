import { randomUUID } from 'node:crypto'
import { Pool } from 'undici'
import { PROTOBUF, rowEncoder } from '../../src/engine/gateways/hbase/cell-set'
import type { TargetSpec } from '../../src/engine/model/task'
import {
  type Binding,
  CONTENT_TYPE,
  decodeResponse,
  encodeRequest,
  encodeRow,
  type Responses,
} from '../../src/engine/targets/phoenix/wire'
import { HbaseRest, phoenixSql } from '../integration/hadoop/gateways'
import { server } from '../rig/servers'
import { uniqueName } from '../rig/workspace'
import type { Bench } from './bench'
import { benchTable } from './tables'
import { BenchTask, seconds } from './timed'

const IN_FLIGHT = 3
const ROWS_A_REQUEST = 2000

/** The narrow table's columns, as Phoenix holds them. Times are bound as numbers, which it takes fastest. */
const COLUMNS: [name: string, ddl: string, binding: Binding][] = [
  ['id', 'DECIMAL(20,0) PRIMARY KEY', 'decimal'],
  ['customer_id', 'INTEGER', 'long'],
  ['sku', 'VARCHAR', 'string'],
  ['title', 'VARCHAR', 'string'],
  ['note', 'VARCHAR', 'string'],
  ['status', 'VARCHAR', 'string'],
  ['qty', 'SMALLINT', 'long'],
  ['price', 'DECIMAL(12,2)', 'decimal'],
  ['weight', 'DOUBLE', 'double'],
  ['created', 'TIMESTAMP', 'long'],
  ['updated', 'TIMESTAMP', 'long'],
  ['attrs', 'VARCHAR', 'string'],
]

type Batch = string[][]

interface Contender {
  spec: TargetSpec
  /** The seconds that a new table takes to accept the batches, once they are encoded. */
  ceiling(table: string, batches: Batch[]): Promise<number>
  drop(table: string): Promise<unknown>
}

/** Each lane sends its share in turn. */
const inLanes = <T>(items: T[], send: (item: T, lane: number) => Promise<void>) =>
  seconds(() =>
    Promise.all(
      Array.from({ length: IN_FLIGHT }, async (_, lane) => {
        for (let at = lane; at < items.length; at += IN_FLIGHT) await send(items[at]!, lane)
      }),
    ),
  )

async function hbase(): Promise<Contender> {
  const { spec, url } = await server('hbase')
  const [rest, pool] = [new HbaseRest(url), new Pool(url)]
  const columns = COLUMNS.map(([name]) => Buffer.from(`f:${name}`))
  const rowOf = (row: string[]) => ({
    key: Buffer.from(row[0]!),
    cells: row.map((value, at) => ({ column: columns[at]!, value })),
  })
  return {
    spec,
    drop: (table) => rest.drop(table),
    async ceiling(table, batches) {
      await rest.create(table, 'f')
      const bodies = batches.map((batch) => Buffer.concat(batch.map(rowOf).map(rowEncoder(Date.now()))))
      return inLanes(bodies, async (body) => {
        const reply = await pool.request({
          method: 'PUT',
          path: `/${table}/row`,
          headers: { 'content-type': PROTOBUF },
          body,
        })
        await reply.body.dump()
        if (reply.statusCode !== 200) throw new Error(`A ready-made put gave ${reply.statusCode}.`)
      })
    },
  }
}

async function phoenix(): Promise<Contender> {
  const { spec, url } = await server('phoenix')
  const pool = new Pool(url)
  async function send<Call extends keyof Responses>(call: Call, body: Uint8Array): Promise<Responses[Call]> {
    const reply = await pool.request({ method: 'POST', path: '/', headers: { 'content-type': CONTENT_TYPE }, body })
    const answer = decodeResponse(call, Buffer.from(await reply.body.arrayBuffer()))
    if (!answer || 'fault' in answer) throw new Error(`A ready-made ${call} failed: ${answer?.fault.message}`)
    return answer.response
  }
  const call = <Call extends keyof Responses>(name: Call, request: object) => send(name, encodeRequest(name, request))
  const bindings = COLUMNS.map(([, , binding]) => binding)
  const bound = (text: string, at: number) => (COLUMNS[at]![1] === 'TIMESTAMP' ? String(Date.parse(`${text}Z`)) : text)
  return {
    spec,
    drop: (table) => phoenixSql(url, `DROP TABLE ${table}`),
    async ceiling(table, batches) {
      await phoenixSql(url, `CREATE TABLE ${table} (${COLUMNS.map(([name, ddl]) => `"${name}" ${ddl}`)})`)
      const lanes: { connection: string; statement: number }[] = []
      while (lanes.length < IN_FLIGHT) {
        const connection = randomUUID()
        await call('OpenConnection', { connection })
        await call('ConnectionSync', { connection, properties: { dirty: true, autoCommit: true, hasAutoCommit: true } })
        const sql = `UPSERT INTO ${table} VALUES (${COLUMNS.map(() => '?')})`
        lanes.push({ connection, statement: (await call('Prepare', { connection, sql, maxRows: -1 })).statement.id })
      }
      const bodies = batches.map((batch, at) =>
        encodeRequest('ExecuteBatch', {
          ...lanes[at % IN_FLIGHT],
          rows: batch.map((row) => encodeRow(bindings, row.map(bound))),
        }),
      )
      const took = await inLanes(bodies, async (body) => {
        if ((await send('ExecuteBatch', body)).counts.length === 0) throw new Error('A ready-made batch wrote nothing.')
      })
      for (const { connection } of lanes) await call('CloseConnection', { connection })
      return took
    },
  }
}

/** A load into HBase and one into Phoenix, from the start of the process, each beside its own ceiling. */
export default async function (bench: Bench) {
  const table = await benchTable(bench.mysql, 'narrow', Math.round(bench.rows / 2))
  const select = `SELECT ${COLUMNS.map(([name]) => `CAST(${name} AS CHAR) AS ${name}`)} FROM ${table.from}`
  const rows = (await bench.mysql.query<Record<string, string>>(select)).map((row) => Object.values(row))
  const batches = Array.from({ length: Math.ceil(rows.length / ROWS_A_REQUEST) }, (_, at) =>
    rows.slice(at * ROWS_A_REQUEST, (at + 1) * ROWS_A_REQUEST),
  )

  for (const [title, start] of Object.entries({ HBase: hbase, Phoenix: phoenix })) {
    const { spec, ceiling, drop } = await start()
    let peak = 0
    const contenders = {
      async ceiling() {
        const name = uniqueName('bench')
        const took = await ceiling(name, batches)
        await drop(name)
        return table.rows / took
      },
      async ours() {
        const task = new BenchTask(bench, [{ from: table.from }], { target: spec })
        const load = await task.catchUp()
        peak = Math.max(peak, load.megabytes, (await task.verify()).megabytes)
        await drop(task.name)
        return table.rows / load.seconds
      },
    }
    // The servers' code is compiled as it runs.
    await contenders.ceiling()
    const rates = await bench.alternate(contenders)
    const against = { name: 'ceiling', value: rates.ceiling }
    bench.record({ name: `Load, ${title}`, value: rates.ours, unit: 'rows/s', against, goal: { atLeast: 0.7 } })
    bench.record({ name: `Peak memory, ${title}`, value: peak, unit: 'MB', goal: { atMost: 300 } })
  }
}
