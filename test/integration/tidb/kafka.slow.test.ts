import { Admin } from '@platformatic/kafka'
import { expect, it, onTestFinished } from 'vitest'
import { KafkaSink } from '../../../src/engine/sources/tidb/kafka'
import { describeWith, freePort, uniqueName } from '../../rig'
import { hasRecordings, insert, read, RECORDED, RECORDED_STORY, recording } from './readings'
import { kafkaWriter, watermarkJson } from './sinks'
import { changefeedSuite } from './suite'

describeWith('TiDB through Kafka', ['mysql8', 'opensearch', 'kafka'], (mysql, search, { brokers }) =>
  changefeedSuite(mysql, search, () => ({ brokers, topic: uniqueName('feed') })),
)

describeWith('canal-json in a topic', ['kafka'], ({ brokers }) => {
  const T = BigInt(Date.now()) << 18n
  const mark = (partition: number, tso: bigint): [number, string] => [partition, watermarkJson(tso)]

  async function topic(partitions: number, name = uniqueName('feed')) {
    const { send, close } = await kafkaWriter(brokers, name, partitions)
    onTestFinished(close)
    return { name, send, sink: new KafkaSink(brokers, name) }
  }

  it.skipIf(!hasRecordings)('reads the messages recorded from TiCDC 8.5 (needs ../shared/data)', async () => {
    const { sink, send } = await topic(1)
    expect(await sink.examine()).toBe('empty')
    await send(['ddl_query', 'ddl_create', 'insert', 'update', 'delete'].map((name) => [0, recording(name)]))
    expect(await sink.examine()).toBe('no-watermarks')
    const reading = read(sink, RECORDED)
    await expect.poll(reading.story).toEqual(RECORDED_STORY)
    expect(reading.tso()).toBe(RECORDED)
    await expect(read(sink, RECORDED, { silenceSeconds: 1 }).ended).rejects.toMatchObject({
      remedy: expect.stringContaining('enable-tidb-extension'),
    })
  })

  it('follows the slowest watermark, drops repeats, and resumes before rows that ran ahead', async () => {
    const { sink, send } = await topic(2)
    await send([
      [0, insert(T + 1n, 1)],
      [0, insert(T + 7n, 7)],
      mark(0, T + 6n),
      [0, insert(T + 1n, 1)],
      mark(1, T + 3n),
    ])
    const first = read(sink, T)
    await expect.poll(first.tso).toBe(T + 2n)
    await first.stop()
    expect(first.story()).toEqual(['> 1,a,0', '> 7,a,0'])

    await send([[1, insert(T + 4n, 7, 'older')], mark(1, T + 9n), mark(0, T + 9n)])
    const second = read(sink, first.position()!)
    await expect.poll(second.tso).toBe(T + 8n)
    // The table has spread over two partitions, so whichever row comes second is only a reason to ask TiDB.
    expect(second.story().map((line) => line.endsWith('?'))).toEqual([false, true])
    expect(second.position()).toMatch(/ 5,3$/)
  })

  it('finds a position by time, and knows when a feed began too late for it', async () => {
    const { sink, send } = await topic(1)
    await send([mark(0, T + 5n), [0, insert(T + 6n, 6)], [0, insert(T + 8n, 8)], mark(0, T + 9n)])
    expect([await sink.holds(T, false), await sink.holds(T + 5n, false)]).toEqual([false, true])
    await expect(read(sink, T, { promised: false }).ended).rejects.toMatchObject({ code: 'position-lost' })
    await expect.poll(read(sink, T + 6n, { promised: false }).story).toEqual(['> 8,a,0'])
  })

  it('loses its position when records are gone or the topic is another', async () => {
    const { name, sink, send } = await topic(1)
    await send([mark(0, T + 2n)])
    const reading = read(sink, T)
    await expect.poll(reading.tso).toBe(T + 1n)
    await reading.stop()
    const position = reading.position()!
    await expect(read(sink, position.replace(/ 1$/, ' 99')).ended).rejects.toMatchObject({ code: 'position-lost' })

    const admin = new Admin({ clientId: 'test', bootstrapBrokers: brokers })
    await admin.deleteTopics({ topics: [name] }).finally(() => admin.close())
    await expect.poll(() => sink.examine()).toBe('absent')
    await expect(read(sink, position).ended).rejects.toMatchObject({ code: 'position-lost' })
    await (await topic(1, name)).send([mark(0, T + 8n), mark(0, T + 9n)])
    await expect(read(sink, position).ended).rejects.toMatchObject({ code: 'position-lost' })
  })

  it('reads a backlog of many fetches in order', async () => {
    const { sink, send } = await topic(1)
    const ids = Array.from({ length: 60_000 }, (_, id) => id)
    await send([...ids.map((id): [number, string] => [0, insert(T + 1n, id)]), mark(0, T + 2n)])
    const reading = read(sink, T)
    await expect.poll(reading.tso).toBe(T + 1n)
    expect(reading.story()).toEqual(ids.map((id) => `> ${id},a,0`))
  })

  it('says that a broker is out of reach', async () => {
    await expect(new KafkaSink([`127.0.0.1:${await freePort()}`], 'feed').examine()).rejects.toMatchObject({
      code: 'unreachable',
    })
  })
})
