import { quote } from '../../documents/json-text'
import type { Write } from '../../model/target'
import type { SearchIndex } from './destination'

const NEWLINE = 0x0a

/** What goes before the id of a put and of a delete. */
function headsOf(index?: SearchIndex): [put: string, remove: string] {
  const where = index ? `${JSON.stringify({ _index: index.address, _type: index.found.typeName }).slice(1, -1)},` : ''
  const guard = index?.guarded ? '"require_alias":true,' : ''
  return [`{"index":{${where}${guard}"_id":`, `{"delete":{${where}"_id":`]
}

/** The body of a bulk. With `only`, the path names the index and the lines need not. */
export function encode(writes: readonly Write[], version: number, only?: SearchIndex): Buffer {
  const tail = `,"version":${version},"version_type":"external"}}`
  let current: unknown = only
  let heads = headsOf()
  const lines: string[] = []
  for (const { destination, id, routing, body } of writes) {
    if (destination !== current) heads = headsOf((current = destination as SearchIndex))
    const routed = routing === undefined ? '' : `,"routing":${quote(routing)}`
    lines.push(heads[body === null ? 1 : 0] + quote(id) + routed + tail)
    if (body !== null) lines.push(body)
  }
  // Joining the lines first would make one more copy of a large document.
  const buffer = Buffer.allocUnsafe(lines.reduce((bytes, line) => bytes + Buffer.byteLength(line) + 1, 0))
  let length = 0
  for (const line of lines) {
    length += buffer.write(line, length)
    buffer[length++] = NEWLINE
  }
  return buffer
}
