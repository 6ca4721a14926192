import { Consumer, type GenericError } from '@platformatic/kafka'
import { MillraceError } from '../../errors'
import { defect, isSystemError, networkError } from '../../net'

export interface TopicRecord {
  offset: bigint
  /** When it was produced, in epoch ms. */
  time: number
  text: string
}

export interface Fetched {
  partition: number
  records: TopicRecord[]
  /** The offset to fetch next. */
  next: bigint
}

export interface TopicLayout {
  id: string
  /** The broker that leads each partition. */
  leaders: number[]
}

export const EARLIEST = -2
export const LATEST = -1

const PARTITION_BYTES = 512 << 10
const FETCH_BYTES = 2 << 20
const WAIT_MS = 500
const CONTROL_BATCH = 0x20

/** Reads a topic by offset, with no consumer group: the task's checkpoint is the only record of progress. */
export class Topic {
  private readonly consumer: Consumer

  constructor(
    private readonly brokers: string[],
    readonly name: string,
    timeoutSeconds = 15,
  ) {
    const timeout = timeoutSeconds * 1000 + WAIT_MS
    this.consumer = new Consumer({
      clientId: 'millrace',
      groupId: 'millrace',
      bootstrapBrokers: brokers,
      // Enough for a new topic, or a restarted broker's partitions, to get a leader.
      retries: 8,
      retryDelay: 250,
      timeout,
      connectTimeout: timeout,
      requestTimeout: timeout,
    })
    // A failed call rejects too.
    this.consumer.on('error', () => {})
  }

  /** Undefined if there is no such topic yet. */
  async layout(): Promise<TopicLayout | undefined> {
    try {
      const { topics } = await this.consumer.metadata({ topics: [this.name], forceUpdate: true })
      const { id, partitions } = topics.get(this.name)!
      return { id, leaders: partitions.map(({ leader }) => leader) }
    } catch (error) {
      // The library turns Kafka's "unknown topic" into this code. No other use of it is possible here.
      if (find(error, 'code', 'PLT_KFK_USER')) return undefined
      return this.fail(error)
    }
  }

  /** In each partition, the first offset at or after a time, or -1 if there is none. */
  async offsets(time: number): Promise<bigint[]> {
    const found = await this.consumer.listOffsets({ topics: [this.name], timestamp: BigInt(time) }).catch(this.fail)
    return found.get(this.name)!
  }

  /** Waits a moment for records of some partitions that one broker leads. */
  async fetch(layout: TopicLayout, wanted: { partition: number; offset: bigint }[]): Promise<Fetched[]> {
    const partitions = wanted.map(({ partition, offset }) => ({
      partition,
      fetchOffset: offset,
      currentLeaderEpoch: -1,
      lastFetchedEpoch: -1,
      partitionMaxBytes: PARTITION_BYTES,
    }))
    const node = layout.leaders[wanted[0]!.partition]!
    const request = {
      node,
      topics: [{ topicId: layout.id, partitions }],
      minBytes: 1,
      maxBytes: FETCH_BYTES,
      maxWaitTime: WAIT_MS,
    }
    const { responses } = await this.consumer.fetch(request).catch(this.fail)
    return (responses[0]?.partitions ?? []).map(({ partitionIndex: partition, records: batches }) => {
      const start = wanted.find((one) => one.partition === partition)!.offset
      const fetched: Fetched = { partition, records: [], next: start }
      for (const { firstOffset, firstTimestamp, lastOffsetDelta, attributes, records } of batches ?? []) {
        fetched.next = firstOffset + BigInt(lastOffsetDelta + 1)
        for (const { offsetDelta, timestampDelta, value } of attributes & CONTROL_BATCH ? [] : records) {
          const offset = firstOffset + BigInt(offsetDelta)
          // A batch comes whole, even if the offset lies in its middle.
          if (offset < start || !value) continue
          fetched.records.push({ offset, time: Number(firstTimestamp + timestampDelta), text: value.toString() })
        }
      }
      return fetched
    })
  }

  async close(): Promise<void> {
    await new Promise((resolve) => this.consumer.close(true, resolve))
  }

  private readonly fail = (error: unknown): never => {
    throw kafkaError(error, this.brokers, this.name)
  }
}

export function kafkaError(cause: unknown, brokers: string[], name: string): MillraceError {
  const topic = `the topic ${name}`
  if (find(cause, 'apiId', 'OFFSET_OUT_OF_RANGE')) {
    return new MillraceError('position-lost', `Kafka has deleted records of ${topic} that were not yet read.`, {
      cause,
    })
  }
  if (find(cause, 'apiId', 'TOPIC_AUTHORIZATION_FAILED')) {
    return new MillraceError('forbidden', `Kafka does not let Millrace read ${topic}.`, { cause })
  }
  if (find(cause, 'code', 'PLT_KFK_UNSUPPORTED_COMPRESSION')) {
    const remedy = 'Set compression in the sink URI to gzip, snappy, lz4 or none.'
    return new MillraceError('unsupported', `The compression of ${topic} cannot be read here.`, { cause, remedy })
  }
  if (!isReported(cause)) return defect(cause)
  const network = find(cause, 'code', 'PLT_KFK_NETWORK')
  const { address: host, port } = (network?.cause ?? {}) as { address?: string; port?: number }
  const known = host && port ? networkError(network, { host, port }) : undefined
  const reason = (network ?? find(cause, 'code', 'PLT_KFK_PROTOCOL') ?? (cause as Error)).message
  const message = `Kafka at ${brokers.join(', ')} did not serve ${topic}: ${known?.message ?? reason}`
  const remedy = 'Check the brokers, and that the addresses they advertise can be reached from here.'
  return new MillraceError(known?.code ?? 'source-failed', message, { cause, remedy })
}

/** Whether the library reports a failure of the broker or the network. It also wraps its own exceptions in lists. */
function isReported(error: unknown): boolean {
  const { code, errors } = error as Partial<GenericError>
  if (code === 'PLT_KFK_MULTIPLE') return (errors as unknown[]).some(isReported)
  return String(code).startsWith('PLT_KFK_') || isSystemError(error)
}

/** The library nests its errors, in lists and as causes. */
function find(error: unknown, property: string, value: string): GenericError | undefined {
  if (!(error instanceof Error)) return undefined
  const known = error as GenericError
  if (known[property] === value) return known
  return [...(known.errors ?? []), known.cause].map((inner) => find(inner, property, value)).find(Boolean)
}
