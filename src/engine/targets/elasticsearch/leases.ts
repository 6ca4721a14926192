import { MillraceError } from '../../errors'
import type { LeaseRecord, LeaseRegistry } from '../../model/target'
import { type Item, itemsOf } from './bulk'
import { pathOf } from './client'
import type { Cluster } from './cluster'
import { classify, ifOffered, type ServerError } from './failures'
import { documentError } from './hits'

const LEASE_TYPE = 'doc'

export const leaseIndexOf = (cluster: Cluster): string => cluster.spec.leaseIndex ?? 'millrace_runs'

type Stamped = Pick<Item, '_version' | '_seq_no' | '_primary_term'>

/** One document for each task. Ids go in the body, where a task's name needs no escaping. */
export class SearchLeases implements LeaseRegistry {
  constructor(private readonly cluster: Cluster) {}

  async read(task: string): Promise<{ record: LeaseRecord; stamp: string } | undefined> {
    const name = leaseIndexOf(this.cluster)
    type Reply = { docs: (Stamped & { _source?: LeaseRecord; error?: ServerError })[] }
    const call = {
      method: 'POST',
      path: `${await this.path()}/_mget`,
      body: { ids: [task] },
      what: `to read ${name}`,
    } as const
    try {
      const [document] = (await this.cluster.client.json<Reply>(call)).docs
      if (document?.error) throw documentError(document.error, name)
      return document?._source && { record: document._source, stamp: await this.stampOf(document) }
    } catch (error) {
      if (error instanceof MillraceError && error.code === 'index-missing') return undefined
      throw this.explain(error)
    }
  }

  async write(task: string, record: LeaseRecord, stamp: string | undefined): Promise<string | undefined> {
    const what = `to write ${leaseIndexOf(this.cluster)}`
    try {
      if (stamp === undefined) await this.createIndex()
      const action = stamp === undefined ? { create: { _id: task } } : { index: { _id: task, ...JSON.parse(stamp) } }
      const call = { method: 'POST', path: `${await this.path()}/_bulk`, what } as const
      const [item] = itemsOf(await this.cluster.client.bytes({ ...call, lines: [action, record] }))
      if (item!.status === 409) return undefined
      if (!item!.error) return await this.stampOf(item!)
      const failure = classify(item!.status, item!.error, what, 'target-failed')
      if (failure.code === 'index-missing') return undefined
      throw MillraceError.from(failure)
    } catch (error) {
      throw this.explain(error)
    }
  }

  /** A stamp is the condition under which the next write may go ahead. */
  private async stampOf({ _version, _seq_no, _primary_term }: Stamped): Promise<string> {
    const bySequence = (await this.cluster.dialect()).has('sequenceNumbers')
    return JSON.stringify(bySequence ? { if_seq_no: _seq_no, if_primary_term: _primary_term } : { version: _version })
  }

  private async path(): Promise<string> {
    return pathOf(leaseIndexOf(this.cluster)) + ((await this.cluster.dialect()).typeName ? `/${LEASE_TYPE}` : '')
  }

  /** It may exist already, made by another task or by an administrator for a user who may only write. */
  private async createIndex(): Promise<void> {
    const mapping = { dynamic: false }
    const body = {
      settings: { number_of_shards: 1, auto_expand_replicas: '0-1', 'translog.durability': 'request' },
      mappings: (await this.cluster.dialect()).typeName ? { [LEASE_TYPE]: mapping } : mapping,
    }
    const name = leaseIndexOf(this.cluster)
    await ifOffered(this.cluster.client.bytes({ method: 'PUT', path: pathOf(name), body, what: `to create ${name}` }))
  }

  private explain(error: unknown): unknown {
    if (!(error instanceof MillraceError) || error.code !== 'forbidden') return error
    const remedy = `Grant read, write and create_index on ${leaseIndexOf(this.cluster)}, or set target.leaseIndex to a name that this user may write.`
    return new MillraceError('forbidden', error.message, { remedy, cause: error })
  }
}
