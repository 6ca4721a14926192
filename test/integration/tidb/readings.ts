import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { onTestFinished } from 'vitest'
import type { Change, LogConsumer } from '../../../src/engine/model/source'
import type { Column, TableSchema } from '../../../src/engine/model/table'
import { placeOf } from '../../../src/engine/sources/tidb/position'
import { Relay } from '../../../src/engine/sources/tidb/relay'
import type { Sink } from '../../../src/engine/sources/tidb/sink'
import { CHECKOUT } from '../../rig/workspace'
import { canalJson } from './sinks'

const RECORDINGS = join(CHECKOUT, '../shared/data/ticdc')
export const hasRecordings = existsSync(RECORDINGS)
export const recording = (name: string): string => readFileSync(join(RECORDINGS, `${name}.json`), 'utf8').trim()
/** A moment before the first of the recorded messages. */
export const RECORDED = 1786358942000n << 18n

const column = (name: string, kind: Column['kind'], sqlType: string): Column => ({
  name,
  kind,
  sqlType,
  nullable: true,
})

/** The table of the recordings. */
export const READINGS: TableSchema = {
  database: 'demo',
  name: 'readings',
  columns: [column('id', 'integer', 'int'), column('device', 'text', 'varchar(64)'), column('value', 'integer', 'int')],
  ...{ key: ['id'], indexes: [], foreignKeys: [], rows: 0, bytes: 0 },
}

/** What the recordings say, in the words of `story`. */
export const RECORDED_STORY = [
  'schema demo',
  'schema demo.readings',
  '> 1,dev-a,10',
  '1,dev-a,10 > 1,dev-a,11',
  '1,dev-a,11 >',
]

export function insert(tso: bigint, id: number, device = 'a'): string {
  const members = { isDdl: false, type: 'INSERT', data: [{ id: String(id), device, value: '0' }] }
  return canalJson({ tso, database: 'demo', table: 'readings', members })
}

export interface Reading {
  /** One line for each change. A doubtful row ends in `?`. */
  story(): string[]
  position(): string | undefined
  tso(): bigint | undefined
  ended: Promise<void>
  stop(): Promise<void>
}

interface Options {
  promised?: boolean
  silenceSeconds?: number
  deliver?: LogConsumer['deliver']
}

export function read(
  sink: Sink,
  from: bigint | string,
  { promised = true, silenceSeconds, deliver }: Options = {},
): Reading {
  const changes: Change[] = []
  const abort = new AbortController()
  const consumer: LogConsumer = {
    schemaOf: ({ name }) => (name === READINGS.name ? READINGS : undefined),
    tables: () => [READINGS],
    deliver: (batch) => (changes.push(...batch), deliver?.(batch)),
  }
  const place = placeOf(String(from))
  const ended = sink.read(place, new Relay(place, consumer, undefined, silenceSeconds), promised, abort.signal)
  const settled = ended.catch(() => {})
  const stop = (): Promise<void> => (abort.abort(), settled)
  onTestFinished(stop)
  const position = (): string | undefined => changes.findLast((change) => change.kind === 'commit')?.position
  const lineOf = (change: Change): string[] => {
    if (change.kind === 'row')
      return [`${change.before ?? ''} > ${change.after ?? ''}${change.doubtful ? ' ?' : ''}`.trim()]
    if (change.kind !== 'schema') return []
    return [
      `schema ${[...change.databases, ...change.tables.map(({ database, name }) => `${database}.${name}`)].sort()}`,
    ]
  }
  return {
    story: () => changes.flatMap(lineOf),
    position,
    tso: () => (position() ? placeOf(position()!).tso : undefined),
    ended,
    stop,
  }
}
