/** The least that a replicator can do: the drivers and `JSON.stringify`, with no versions, checkpoints or start-up. */
import { PassThrough } from 'node:stream'
import ZongJi from 'zongji'
import type { SearchServer, SqlServer } from '../rig'
import { Bulks, connect, createIndex, lineOf, send, writesTo } from './ceiling'
import type { Backlog } from './changes'
import { type BenchTable, DATABASE } from './tables'

/** Reads the table in pages of the ready-made bulks' rows, and sends them as the ceiling does. Gives rows a second. */
export async function bareCopy(mysql: SqlServer, search: SearchServer, table: BenchTable, bulks: Bulks) {
  const index = await createIndex(search, table.properties)
  const firsts = bulks.bodies.map((body) => JSON.parse(body.toString('utf8', 0, body.indexOf('\n'))).index._id)
  const pages = firsts.map((id, at) => `id >= '${id}'${firsts[at + 1] ? ` AND id < '${firsts[at + 1]}'` : ''}`)
  const took = await send(search, index, async function* () {
    const connection = connect(mysql).promise()
    for (let page = pages.shift(); page; page = pages.shift()) {
      const [rows] = await connection.query(`SELECT * FROM ${table.from} WHERE ${page}`)
      yield Buffer.from((rows as object[]).map(lineOf).join(''))
    }
    await connection.end()
  })
  if ((await search.count(index)) !== table.rows) throw new Error('The bare copy lost documents.')
  await search.dropIndices(index)
  return table.rows / took
}

/** Gives the row after each of the backlog's updates. */
export function decode({ host, port, user, password }: SqlServer, backlog: Backlog, take: (row: object) => void) {
  const log = new ZongJi({ host, port, user, password })
  let left = backlog.changes
  return new Promise<void>((resolve, reject) => {
    log.on('error', reject).on('binlog', (event) => {
      if (!('rows' in event)) return
      for (const { after } of event.rows as { after: object }[]) take(after)
      if ((left -= event.rows.length) <= 0) resolve()
    })
    log.start({
      filename: backlog.start.File,
      position: Number(backlog.start.Position),
      serverId: 424242,
      includeEvents: ['tablemap', 'updaterows'],
      includeSchema: { [DATABASE]: true },
    })
  }).finally(() => log.stop())
}

/** Sends the backlog's rows as the ceiling does, while they are decoded. Gives changes a second. */
export async function bareFollow(mysql: SqlServer, search: SearchServer, index: string, backlog: Backlog) {
  const [bulks, ready] = [new Bulks(), new PassThrough({ objectMode: true })]
  const pass = () => bulks.bodies.splice(0).forEach((body) => ready.write(body))
  const waiting = ready[Symbol.asyncIterator]()
  const before = await writesTo(search, index)
  const [took] = await Promise.all([
    send(search, index, () => waiting),
    decode(mysql, backlog, (row) => (bulks.add(lineOf(row)), pass())).then(() => (bulks.close(), pass(), ready.end())),
  ])
  if ((await writesTo(search, index)) - before !== backlog.changes) throw new Error('The bare follower lost changes.')
  return backlog.changes / took
}
