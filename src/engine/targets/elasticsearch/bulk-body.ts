import { escaped } from '../../documents/json-text'
import type { Write } from '../../model/target'
import type { SearchIndex } from './destination'

const NEWLINE = 0x0a
/** UTF-8 takes at most this many bytes for one unit of a string. */
const WIDEST = 3
const USUAL_BYTES = 3 << 20
const MOST_SPARE = 8

/** The memory of bulks that have been answered. A new buffer would stay until the next full collection. */
const spare: ArrayBufferLike[] = []

/** Call it only once the server has answered for every write: until then the socket may still read the body. */
export function recycle({ buffer }: Buffer): void {
  if (buffer.byteLength === USUAL_BYTES && spare.length < MOST_SPARE) spare.push(buffer)
}

/** What goes before the id of a put and of a delete. */
function headsOf(index?: SearchIndex): [put: Buffer, remove: Buffer] {
  const where = index ? `${JSON.stringify({ _index: index.address, _type: index.found.typeName }).slice(1, -1)},` : ''
  const guard = index?.guarded ? '"require_alias":true,' : ''
  return [Buffer.from(`{"index":{${where}${guard}"_id":"`), Buffer.from(`{"delete":{${where}"_id":"`)]
}

/** The body of a bulk. With `only`, the path names the index and the lines need not. */
export function encode(writes: readonly Write[], version: number, only?: SearchIndex): Buffer {
  const tail = Buffer.from(`","version":${version},"version_type":"external"}}\n`)
  let buffer = Buffer.from(spare.pop() ?? Buffer.allocUnsafeSlow(USUAL_BYTES).buffer)
  let length = 0
  let current: unknown = only
  let heads = headsOf()
  for (const { destination, id, body } of writes) {
    if (destination !== current) heads = headsOf((current = destination as SearchIndex))
    const head = heads[body === null ? 1 : 0]
    const name = escaped(id)
    const most = length + head.length + tail.length + (name.length + (body?.length ?? 0)) * WIDEST + 1
    if (most > buffer.length) {
      const grown = Buffer.allocUnsafeSlow(most + length)
      buffer.copy(grown, 0, 0, length)
      buffer = grown
    }
    buffer.set(head, length)
    length += head.length
    length += buffer.write(name, length)
    buffer.set(tail, length)
    length += tail.length
    if (body === null) continue
    length += buffer.write(body, length)
    buffer[length++] = NEWLINE
  }
  return buffer.subarray(0, length)
}
