import { MillraceError } from '../../errors'
import { sendBulk } from './bulk'
import type { FoundIndex } from './catalog'
import { pathOf } from './client'
import type { Cluster } from './cluster'
import type { SearchIndex } from './destination'
import { scroll } from './hits'
import { type Property, walk } from './property'

const PAGE = 5000

/** For a name that cannot be written like one index. */
export function unfitIndex(name: string, { unfit }: FoundIndex): MillraceError {
  return new MillraceError('index-occupied', `${name} ${unfit}, where an id does not name one document.`, {
    remedy: 'Pick another name.',
  })
}

/** Whether this process wrote every document: the index then appeared under its writes, after the real one had gone. */
export async function holdsOnlyOurWrites(cluster: Cluster, address: string, found: FoundIndex): Promise<boolean> {
  const sent = cluster.sent.get(address)
  if (!sent || found.mapping._meta?.millrace) return false
  await cluster.refresh(address)
  // Not the index's own path: on Elasticsearch 5 that would leave out other mapping types.
  const search = {
    name: address,
    path: pathOf(address),
    body: { size: PAGE, _source: false, version: true },
  }
  for await (const hits of scroll(cluster, search)) {
    if (hits.some(({ version = 0 }) => version < sent.lowest || version > sent.highest)) return false
  }
  return true
}

/** Whether the server made up the whole mapping, so that nobody's work is lost with the index. */
export function isGuessed({ mapping, aliases }: FoundIndex): boolean {
  const guessed = ({ type, fields, ...rest }: Property): boolean =>
    type === 'text'
      ? fields?.keyword?.ignore_above === 256
      : [undefined, 'long', 'float', 'boolean', 'date'].includes(type) && rest.enabled === undefined
  return !mapping._meta && !Object.keys(aliases).length && [...walk(mapping)].every(([, field]) => guessed(field))
}

/** Keeps the mapping, the settings and the aliases. `_delete_by_query` is a module, which a server may lack. */
export async function deleteDocuments(cluster: Cluster, index: SearchIndex): Promise<void> {
  await cluster.refresh(index.address)
  const search = { name: index.address, path: index.path, body: { size: PAGE, _source: false } }
  for await (const hits of scroll(cluster, search)) {
    const lines = hits.map(({ id, routing }) => ({ delete: { _id: id, routing } }))
    const [failure] = await sendBulk(cluster, { path: `${index.path}/_bulk`, lines }, lines.length)
    if (failure) throw MillraceError.from(failure)
  }
  await cluster.refresh(index.address)
}
