import { rmSync } from 'node:fs'
import { expect, it } from 'vitest'
import { StorageSink } from '../../../src/engine/sources/tidb/storage'
import { tempDir } from '../../rig'
import { hasRecordings, insert, read, RECORDED, RECORDED_STORY, recording } from './readings'
import { StorageWriter } from './sinks'

const T = RECORDED
const TABLE = `demo/readings/${T}`

function folder(): { sink: StorageSink; files: StorageWriter } {
  const root = tempDir()
  return { sink: new StorageSink(root), files: new StorageWriter(root) }
}

it.skipIf(!hasRecordings)('reads the messages recorded from TiCDC 8.5 (needs ../shared/data)', async () => {
  const { sink, files } = folder()
  files.put(`demo/meta/schema_${T + 1n}_1.json`, JSON.stringify({ Query: JSON.parse(recording('ddl_query')).sql }))
  files.put(
    `demo/readings/meta/schema_${T + 2n}_1.json`,
    JSON.stringify({ Query: JSON.parse(recording('ddl_create')).sql }),
  )
  files.append(`${TABLE}/2026-08-10`, ['insert', 'update', 'delete'].map(recording))
  files.checkpoint(T + (5000n << 18n))
  const reading = read(sink, T)
  await expect.poll(reading.tso).toBe(T + (5000n << 18n) - 1n)
  expect(reading.story()).toEqual(RECORDED_STORY)
})

it('tells timestamps apart by their last bit, drops repeats, and keeps versions and days in order', async () => {
  const { sink, files } = folder()
  files.append(`${TABLE}/2026-08-09`, [insert(T + 1n, 1), insert(T + 2n, 2)])
  files.append(`${TABLE}/2026-08-10`, [insert(T + 3n, 3)])
  files.append(`demo/readings/${T + 4n}`, [insert(T + 5n, 5)])
  files.checkpoint(T + 5n)
  const reading = read(sink, T + 1n)
  await expect.poll(reading.tso).toBe(T + 4n)
  files.append(`demo/readings/${T + 4n}`, [insert(T + 3n, 3), insert(T + 5n, 5), insert(T + 6n, 6)])
  files.checkpoint(T + 7n)
  await expect.poll(reading.tso).toBe(T + 6n)
  expect(reading.story()).toEqual([2, 3, 5, 5, 6].map((id) => `> ${id},a,0`))
})

it('asks for a new read of rows that may have moved between table partitions', async () => {
  const { sink, files } = folder()
  files.append(`${TABLE}/101/2026-08-10`, [insert(T + 2n, 1, 'new')])
  files.append(`${TABLE}/102/2026-08-10`, [insert(T + 1n, 1, 'old')])
  files.checkpoint(T + 9n)
  const reading = read(sink, T)
  await expect.poll(reading.tso).toBe(T + 8n)
  expect(reading.story()).toEqual(['> 1,new,0', '> 1,old,0 ?'])
})

it('loses its position only if a file that it needs has been deleted', async () => {
  const { sink, files } = folder()
  const paths = [1n, 2n, 3n, 4n, 5n].map((n) => files.append(TABLE, [insert(T + n, Number(n))]))
  files.checkpoint(T + 9n)
  for (const at of [0, 2]) rmSync(paths[at]!)
  for (const from of [T, T + 2n]) await expect(read(sink, from).ended).rejects.toMatchObject({ code: 'position-lost' })
  expect([await sink.holds(T, true), await sink.holds(T + 4n, true)]).toEqual([false, true])
  await expect.poll(read(sink, T + 4n).story).toEqual(['> 5,a,0'])
})

it("does not trust a user's feed that began after the position", async () => {
  const { sink, files } = folder()
  const now = BigInt(Date.now() + 1000) << 18n
  const reading = read(sink, now, { promised: false, silenceSeconds: 0.3 })
  await expect(reading.ended).rejects.toMatchObject({
    code: 'source-failed',
    message: expect.stringContaining('no progress'),
  })
  expect(reading.position()).toBeUndefined()
  files.checkpoint(now + 9n)
  await expect(read(sink, T, { promised: false }).ended).rejects.toMatchObject({ code: 'position-lost' })
})

it('names a file that is not canal-json, without quoting it', async () => {
  const { sink, files } = folder()
  const path = files.append(TABLE, ['"I","readings","private"'])
  files.checkpoint(T + 9n)
  await expect(read(sink, T).ended).rejects.toMatchObject({
    code: 'unsupported',
    message: `The file ${path} holds a message that is not canal-json.`,
  })
})

it('delivers a huge transaction in small batches, and none while the pipeline is full', async () => {
  const { sink, files } = folder()
  files.append(
    TABLE,
    Array.from({ length: 8000 }, (_, id) => insert(T + 1n, id, 'x'.repeat(1000))),
  )
  files.checkpoint(T + 9n)
  const sizes: number[] = []
  let waiting = 0
  let overlaps = 0
  const reading = read(sink, T, {
    async deliver(batch) {
      overlaps += waiting++
      sizes.push(batch.length)
      await new Promise((resolve) => setTimeout(resolve, 20))
      waiting--
    },
  })
  await expect.poll(reading.tso).toBe(T + 8n)
  expect([reading.story().length, overlaps]).toEqual([8000, 0])
  expect(Math.max(...sizes)).toBeLessThan(1000)
})
