import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, writeFileSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { CHECKOUT, tempDir } from '../../rig/workspace'
import type { Bench } from '../bench'
import { createIndex, propertiesOf, writesTo } from '../ceiling'
import type { BenchTable } from '../tables'
import { BenchTask, seconds } from '../timed'

const HERE = join(CHECKOUT, 'test/bench/debezium')
const BUILD = join(CHECKOUT, 'node_modules/.cache/debezium')
const CLASS_PATH = [BUILD, join(BUILD, 'jars/*')].join(delimiter)
const TUNING = { 'max.batch.size': 10_000, 'max.queue.size': 40_000, 'poll.interval.ms': 10, 'snapshot.max.threads': 2 }

/** Debezium as its documentation sets it up, and tuned with our mapping. It needs PEERS=debezium, Maven and a JDK. */
export async function debezium(bench: Bench, table: BenchTable) {
  if (process.env.PEERS !== 'debezium') return []
  if (!existsSync(join(BUILD, 'BulkSink.class'))) {
    execFileSync('mvn', [
      '-q',
      '-B',
      '-f',
      join(HERE, 'pom.xml'),
      'dependency:copy-dependencies',
      `-DoutputDirectory=${BUILD}/jars`,
    ])
    execFileSync('javac', ['-proc:none', '-cp', CLASS_PATH, '-d', BUILD, join(HERE, 'BulkSink.java')])
  }
  const ours = await ourProperties(bench, table)
  return [false, true].map((tuned) => ({
    name: tuned ? 'Debezium, tuned' : 'Debezium, as it comes',
    tuned,
    loaded: () => load(bench, table, tuned ? ours : undefined, true),
    async timeLoad() {
      const loaded = await load(bench, table, tuned ? ours : undefined, false)
      await loaded.remove()
      return table.rows / loaded.seconds
    },
  }))
}

/** The mapping that Millrace gives the table. */
async function ourProperties(bench: Bench, table: BenchTable) {
  const model = new BenchTask(bench, [{ from: table.from }])
  await model.catchUp()
  return propertiesOf(bench.search, model.name).finally(() => model.remove())
}

/** It is tuned if it is given a mapping. */
async function load({ mysql, search }: Bench, table: BenchTable, properties: object | undefined, resumable: boolean) {
  const tuned = properties !== undefined
  const index = await createIndex(search, properties)
  const folder = tempDir()
  const settings = {
    name: index,
    'connector.class': 'io.debezium.connector.mysql.MySqlConnector',
    'database.hostname': mysql.host,
    'database.port': mysql.port,
    'database.user': mysql.user,
    'database.password': mysql.password,
    'database.server.id': 434343,
    'database.connectionTimeZone': 'UTC',
    'topic.prefix': 'bench',
    'table.include.list': table.from,
    'database.include.list': table.from.split('.')[0],
    'offset.storage': 'org.apache.kafka.connect.storage.FileOffsetBackingStore',
    'offset.storage.file.filename': join(folder, 'offsets'),
    'offset.flush.interval.ms': 1000,
    'schema.history.internal': 'io.debezium.storage.file.history.FileSchemaHistory',
    'schema.history.internal.file.filename': join(folder, 'history'),
    'schema.history.internal.store.only.captured.tables.ddl': true,
    'sink.index': `${search.url}/${index}`,
    'sink.workers': tuned ? 2 : 1,
    ...(tuned && TUNING),
  }
  const file = join(folder, 'settings')
  writeFileSync(
    file,
    Object.entries(settings)
      .map(([key, value]) => `${key}=${value}\n`)
      .join(''),
  )

  const writes = () => writesTo(search, index)
  /** Timed from outside. It does not collapse changes, so the cheap write counter says when to search. */
  const runUntil = async (changes: number, query: object, rows: number) => {
    const enough = (await writes()) + changes
    const java = spawn('java', ['-cp', CLASS_PATH, 'BulkSink', file], {
      stdio: process.env.VERBOSE === '2' ? 'inherit' : 'ignore',
    })
    const exited = once(java, 'exit')
    const found = async () => {
      await search.request('POST', `${index}/_refresh`)
      return (await search.request<{ count: number }>('POST', `${index}/_count`, { query })).count
    }
    const took = await seconds(async () => {
      while ((await writes()) < enough || (await found()) < rows) {
        if (java.exitCode !== null) throw new Error('Debezium stopped early. VERBOSE=2 shows its output.')
        await sleep(100)
      }
    })
    // It has to save its offset before it stops, or the next start does the same work again.
    if (resumable) await sleep(3000)
    java.kill()
    await exited
    return took
  }
  return {
    seconds: await runUntil(table.rows, { match_all: {} }, table.rows),
    drain: (backlog: { changes: number; query: object; rows: number }) =>
      runUntil(backlog.changes, backlog.query, backlog.rows),
    remove: () => search.dropIndices(index),
  }
}
