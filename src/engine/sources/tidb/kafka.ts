import { setTimeout as sleep } from 'node:timers/promises'
import { MillraceError } from '../../errors'
import { type CanalEvent, parseEvent } from './canal'
import { EARLIEST, type Fetched, LATEST, Topic, type TopicLayout, type TopicRecord } from './kafka-topic'
import { notHeld, type TidbPosition, timeOf, type Tso } from './position'
import type { Relay } from './relay'
import type { Sink } from './sink'

/** A record is produced after its commit. This allows for TiCDC's clock being behind PD's. */
const CLOCK_SLACK_MS = 5 * 60_000
const LAYOUT_CHECK_MS = 10_000
const AWAIT_TOPIC_MS = 500

class Partition {
  /** Every commit below this has been sent to the partition. */
  watermark?: Tso
  /** Fetches that held commits beyond the position, oldest first. TiCDC sends rows ahead of its watermark. */
  private readonly ahead: { offset: bigint; newest: Tso }[] = []

  constructor(
    readonly index: number,
    public next: bigint,
    /** Set while nothing proves that the partition reaches back to the position: its first record must. */
    public proves?: (record: TopicRecord, event: CanalEvent) => boolean,
  ) {}

  note(offset: bigint, newest: Tso): void {
    this.ahead.push({ offset, newest })
  }

  /** The offset from which every commit after `tso` is read again. */
  resumeAt(tso: Tso): bigint {
    const open = this.ahead.findIndex(({ newest }) => newest > tso)
    this.ahead.splice(0, open < 0 ? this.ahead.length : open)
    return this.ahead[0]?.offset ?? this.next
  }
}

export class KafkaSink implements Sink {
  readonly label: string
  readonly uri: string

  constructor(
    private readonly brokers: string[],
    private readonly topic: string,
    private readonly timeoutSeconds?: number,
  ) {
    this.label = `the topic ${topic}`
    this.uri = `kafka://${brokers.join()}/${topic}`
  }

  read(from: TidbPosition, relay: Relay, promised: boolean, signal: AbortSignal): Promise<void> {
    return this.withTopic(async (topic) => {
      let layout: TopicLayout | undefined
      // TiCDC creates the topic as the changefeed starts.
      while (!(layout = await topic.layout())) {
        if (from.bookmark) throw this.lost(from.tso)
        if (!promised)
          throw new MillraceError('source-failed', `Kafka has no topic ${this.topic}.`, {
            remedy: 'Check its name, and that the changefeed is running.',
          })
        relay.requireProgress(this.label)
        await sleep(AWAIT_TOPIC_MS, undefined, { signal })
      }
      await this.pump(topic, layout, await this.seek(topic, layout, from, promised), relay, signal)
    })
  }

  holds(tso: Tso, promised: boolean): Promise<boolean> {
    return this.withTopic(async (topic) => {
      const layout = await topic.layout()
      if (!layout) return promised
      for (const { index: partition, next: offset, proves } of await this.seek(topic, layout, { tso }, promised)) {
        if (!proves) continue
        const first = (await topic.fetch(layout, [{ partition, offset }]))[0]?.records[0]
        if (!first || !proves(first, parseEvent(first.text, this.label))) return false
      }
      return true
    })
  }

  examine(): ReturnType<Sink['examine']> {
    return this.withTopic(async (topic) => {
      const layout = await topic.layout()
      if (!layout) return 'absent'
      const [[earliest], [latest]] = [await topic.offsets(EARLIEST), await topic.offsets(LATEST)]
      const fetched = latest! > earliest! ? await topic.fetch(layout, [{ partition: 0, offset: latest! - 1n }]) : []
      const last = fetched[0]?.records.at(-1)
      if (!last) return 'empty'
      return parseEvent(last.text, this.label).message._tidb ? 'ready' : 'no-watermarks'
    })
  }

  private async seek(
    topic: Topic,
    layout: TopicLayout,
    { tso, bookmark }: TidbPosition,
    promised: boolean,
  ): Promise<Partition[]> {
    if (bookmark) {
      if (bookmark.topicId !== layout.id || bookmark.offsets.length !== layout.leaders.length) throw this.lost(tso)
      return bookmark.offsets.map((offset, index) => new Partition(index, offset))
    }
    const earliest = await topic.offsets(EARLIEST)
    // Taken before the search by time, so that a record which arrives between the two is not stepped over.
    const latest = await topic.offsets(LATEST)
    const timed = await topic.offsets(Math.max(0, timeOf(tso) - CLOCK_SLACK_MS))
    return earliest.map((first, index) => {
      const start = timed[index]! < 0n ? latest[index]! : timed[index]!
      // An older record, or a whole topic that was begun in time, leaves nothing to prove.
      if (start > first || (first === 0n && promised)) return new Partition(index, start)
      return new Partition(index, start, (record, event) =>
        first === 0n ? event.tso <= tso : record.time <= timeOf(tso),
      )
    })
  }

  /** One fetch is open to each broker. None is begun while the pipeline is full, so unread records stay in Kafka. */
  private async pump(
    topic: Topic,
    layout: TopicLayout,
    partitions: Partition[],
    relay: Relay,
    signal: AbortSignal,
  ): Promise<void> {
    const open = new Map<number, Promise<{ broker: number; fetched: Fetched[] }>>()
    const from = relay.tso
    let checkedAt = performance.now()
    for (let round = 0; !signal.aborted; round++) {
      for (const broker of new Set(layout.leaders)) {
        if (open.has(broker)) continue
        const led = partitions.filter(({ index }) => layout.leaders[index] === broker)
        // The broker fills its reply in the order asked, so the order turns.
        const wanted = led
          .map((_, at) => led[(at + round) % led.length]!)
          .map(({ index, next }) => ({ partition: index, offset: next }))
        const fetch = topic.fetch(layout, wanted).then((fetched) => ({ broker, fetched }))
        fetch.catch(() => {})
        open.set(broker, fetch)
      }
      const { broker, fetched } = await Promise.race(open.values())
      open.delete(broker)
      for (const batch of fetched)
        if (!signal.aborted) await this.relayBatch(batch, partitions[batch.partition]!, relay, from)
      if (signal.aborted) return

      if (performance.now() - checkedAt > LAYOUT_CHECK_MS) {
        // Rows may have gone to a new partition while the position moved on without it.
        if ((await topic.layout())?.leaders.length !== partitions.length) throw this.lost(relay.tso)
        checkedAt = performance.now()
      }
      const slowest = partitions.reduce((a, b) => ((b.watermark ?? -1n) < (a.watermark ?? -1n) ? b : a))
      relay.requireProgress(`partition ${slowest.index} of ${this.label}`)
      if (partitions.some(({ proves }) => proves)) continue
      await relay.commit(slowest.watermark, (tso) => ({
        topicId: layout.id,
        offsets: partitions.map((one) => one.resumeAt(tso)),
      }))
    }
  }

  private async relayBatch({ records, next }: Fetched, partition: Partition, relay: Relay, from: Tso): Promise<void> {
    const stream = String(partition.index)
    let newest: Tso | undefined
    for (const record of records) {
      const event = parseEvent(record.text, this.label)
      if (partition.proves && !partition.proves(record, event)) throw this.lost(from)
      partition.proves = undefined
      const { message, tso, watermark } = event
      if (tso < (partition.watermark ?? 0n)) continue
      if (watermark) {
        // A feed that is still catching up to the position is alive.
        if (tso <= relay.tso && tso !== partition.watermark) relay.heard()
        partition.watermark = tso
        continue
      }
      if (tso > (newest ?? 0n)) newest = tso
      const pause = relay.take(message, tso, stream, record.text.length)
      if (pause) await pause
    }
    if (newest !== undefined) partition.note(partition.next, newest)
    partition.next = next
  }

  private lost(tso: Tso): MillraceError {
    return notHeld(`The topic ${this.topic}`, tso)
  }

  private async withTopic<T>(work: (topic: Topic) => Promise<T>): Promise<T> {
    const topic = new Topic(this.brokers, this.topic, this.timeoutSeconds)
    try {
      return await work(topic)
    } finally {
      await topic.close()
    }
  }
}
