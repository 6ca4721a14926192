import { expect, it } from 'vitest'
import type { HbaseClient } from '../../../src/engine/gateways/hbase/client'
import type { Change } from '../../../src/engine/model/source'
import { PollingLog, type PolledTables } from '../../../src/engine/sources/hbase/polling-log'
import { table } from '../plan/schemas'

it('is heard during a poll that takes long, and says how far behind it is', async () => {
  const watched = table('default.t', ['key'])
  const endless = { pages: () => ({ [Symbol.asyncIterator]: () => ({ next: () => new Promise(() => {}) }) }) }
  const tables = { rows: () => endless, described: new Map(), scannedAt: 0 } as unknown as PolledTables
  const log = new PollingLog({ info: async () => ({}) } as HbaseClient, tables, {})
  const position = await log.visible()
  const changes: Change[] = []
  const stop = new AbortController()
  const deliver = (batch: Change[]): undefined => void changes.push(...batch)
  void log.follow(position, { schemaOf: () => watched, tables: () => [watched], deliver }, stop.signal)
  await expect
    .poll(() => changes[0], { timeout: 20_000 })
    .toEqual({ kind: 'commit', position, time: Number.parseInt(position) })
  stop.abort()
})
