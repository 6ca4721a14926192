import { MillraceError, problem, toProblem } from '../../errors'
import type { Write, WriteFailure } from '../../model/target'
import { encode } from './bulk-body'
import { findUuids } from './catalog'
import type { Call } from './client'
import type { Cluster } from './cluster'
import { indexGone, type SearchIndex } from './destination'
import { classify, type ServerError } from './failures'

export const MAX_ID_BYTES = 512

const ALL_WELL = Buffer.from('{"errors":false')

export interface Item {
  status: number
  error?: ServerError
  _version?: number
  _seq_no?: number
  _primary_term?: number
}

export function itemsOf(reply: Buffer): Item[] {
  const { items = [] } = JSON.parse(reply.toString()) as { items?: Record<string, Item>[] }
  return items.map((item) => Object.values(item)[0]!)
}

/** The items of a bulk that failed, by place. Items keep their status, or a failure could not be placed. */
export async function sendBulk(
  cluster: Cluster,
  call: Pick<Call, 'path' | 'query' | 'lines'>,
  count: number,
): Promise<WriteFailure[]> {
  const query = { ...call.query, filter_path: 'errors,items.*.status,items.*.error' }
  const reply = await cluster.client.bytes({ ...call, query, method: 'POST', what: 'a write' })
  if (ALL_WELL.equals(reply.subarray(0, ALL_WELL.length))) return []
  const items = itemsOf(reply)
  if (items.length !== count) {
    throw new MillraceError('target-failed', `The search server answered ${items.length} of ${count} writes.`)
  }
  // A delete that finds no document is a 404 without an error.
  return items.flatMap(({ status, error }, at) =>
    error || (status >= 300 && status !== 404)
      ? [{ at, ...classify(status, error ?? {}, 'the document', 'document-refused') }]
      : [],
  )
}

/** One bad id makes the server refuse the whole request. */
const badId = ({ id }: Write): boolean =>
  id === '' || (id.length * 3 > MAX_ID_BYTES && Buffer.byteLength(id) > MAX_ID_BYTES)

export async function write(cluster: Cluster, writes: readonly Write[], version: number): Promise<WriteFailure[]> {
  if (!writes.length) return []
  if (writes.some(badId)) return writeWithoutBadIds(cluster, writes, version)

  // `require_alias` guards only puts: a bulk of deletes alone would create the index again.
  const guarded = new Map<SearchIndex, boolean>()
  let last: unknown
  for (const { destination, body } of writes) {
    if (destination === last) continue
    const index = destination as SearchIndex
    guarded.set(index, guarded.get(index) || (index.guarded && body !== null))
    if (body !== null) last = index
  }
  for (const { address } of guarded.keys()) {
    const { lowest = version, highest = version } = cluster.sent.get(address) ?? {}
    cluster.sent.set(address, { lowest: Math.min(lowest, version), highest: Math.max(highest, version) })
  }

  const only = guarded.size === 1 ? (writes[0]!.destination as SearchIndex) : undefined
  const query = only?.guarded ? { require_alias: true } : {}
  const call = { path: `${only?.path ?? ''}/_bulk`, query, lines: encode(writes, version, only) }
  const failures = await sendBulk(cluster, call, writes.length)
  const unguarded = [...guarded.keys()].filter((index) => !guarded.get(index))
  return unguarded.length ? noticeReplaced(cluster, unguarded, writes, failures) : failures
}

/** Without a guard, a write to a deleted index succeeds, into a new one with guessed types. Its uuid gives it away. */
async function noticeReplaced(
  cluster: Cluster,
  indices: SearchIndex[],
  writes: readonly Write[],
  failures: WriteFailure[],
): Promise<WriteFailure[]> {
  const uuids = await findUuids(
    cluster,
    indices.map((index) => index.address),
  )
  const replaced = indices.filter((index) => !uuids.has(index.found.uuid))
  if (!replaced.length) return failures
  const gone = new Map<unknown, ReturnType<typeof toProblem>>(
    replaced.map((index) => [index, toProblem(indexGone(index.address))]),
  )
  const known = new Map(failures.map((failure) => [failure.at, failure]))
  return writes.flatMap(({ destination }, at) => {
    const failure = gone.get(destination) ?? known.get(at)
    return failure ? [{ ...failure, at }] : []
  })
}

async function writeWithoutBadIds(
  cluster: Cluster,
  writes: readonly Write[],
  version: number,
): Promise<WriteFailure[]> {
  const places = writes.flatMap((one, at) => (badId(one) ? [] : [at]))
  const failures = await write(
    cluster,
    places.map((at) => writes[at]!),
    version,
  )
  const refusal = problem('document-refused', `An id must be 1 to ${MAX_ID_BYTES} bytes long.`, 'Choose another id.')
  return [
    ...failures.map((failure) => ({ ...failure, at: places[failure.at]! })),
    // No document can have such an id, so there is nothing to delete.
    ...writes.flatMap((one, at) => (badId(one) && one.body !== null ? [{ ...refusal, at }] : [])),
  ].sort((a, b) => a.at - b.at)
}
