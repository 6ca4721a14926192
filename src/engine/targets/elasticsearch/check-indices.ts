import type { Finding } from '../../errors/finding'
import type { IndexRequest, IndexSpec } from '../../model/target'
import type { FoundIndex } from './catalog'
import type { Cluster } from './cluster'
import { sourceFault } from './destination'
import { compare, keptTombstoneSeconds, tombstoneSeconds } from './mapping'
import { unfitIndex } from './occupancy'

type IndexFinding = Omit<Finding, 'subject'>

const settingsFix = (name: string, settings: object): string => `PUT /${name}/_settings\n${JSON.stringify(settings)}`

/** What a template can give a new index as well as an old index can have. */
export function checkDefinition(definition: Pick<FoundIndex, 'mapping' | 'settings'>): IndexFinding[] {
  const notes: IndexFinding[] = []
  const fault = sourceFault(definition)
  if (fault) {
    const remedy = 'Use an index with a whole _source: without it, documents cannot be verified or shown.'
    const level = fault === '_source is switched off' ? 'error' : 'warning'
    notes.push({ id: 'source-off', level, title: 'Documents cannot be read back', found: fault, remedy })
  }
  if (definition.mapping._routing?.required) {
    const remedy = 'Use an index without _routing.required.'
    notes.push({ id: 'routing-required', level: 'error', title: 'Every write must name a routing value', remedy })
  }
  const pipelines = ['default', 'final'].flatMap((kind) => definition.settings[`index.${kind}_pipeline`] ?? [])
  if (pipelines.some((pipeline) => pipeline !== '_none')) {
    const remedy = 'Verification reports whatever the pipeline changes as a difference.'
    notes.push({
      id: 'ingest-pipeline',
      level: 'warning',
      title: 'An ingest pipeline changes the documents',
      found: pipelines.join(', '),
      remedy,
    })
  }
  return notes
}

export async function checkIndex(cluster: Cluster, spec: IndexRequest, found: FoundIndex): Promise<Finding[]> {
  const notes: IndexFinding[] = []
  if (found.unfit) {
    const { message, remedy } = unfitIndex(spec.name, found)
    notes.push({ id: 'index-unfit', level: 'error', title: message, remedy })
  } else if (!spec.replaces) {
    notes.push(...(await checkFields(cluster, spec, found)), ...checkDefinition(found), ...checkSettings(spec, found))
  }
  return notes.map((note) => ({ ...note, subject: spec.name }))
}

/** Conflicts are in the proposal. These are the types of a user's own mapping that the task will live with. */
async function checkFields(cluster: Cluster, spec: IndexSpec, found: FoundIndex): Promise<IndexFinding[]> {
  if (found.mark.mapped !== undefined) return []
  const { fields } = compare(spec, await cluster.dialectFor(spec), found.mapping)
  return fields.flatMap(({ path, existingType, lossy }): IndexFinding[] =>
    lossy && existingType
      ? [{ id: 'mapping-lossy', level: 'warning', title: `${path}: ${lossy}`, found: existingType }]
      : [],
  )
}

function checkSettings(spec: IndexSpec, found: FoundIndex): IndexFinding[] {
  const { settings, concrete } = found
  const notes: IndexFinding[] = []
  if (settings['index.translog.durability']?.toLowerCase() === 'async') {
    notes.push({
      id: 'translog-async',
      level: 'error',
      title: 'A crash of the server can lose writes that it has acknowledged',
      found: 'index.translog.durability is async',
      needed: 'request',
      fix: settingsFix(concrete, { 'index.translog.durability': 'request' }),
    })
  }
  const blocks = ['write', 'read_only', 'read_only_allow_delete'].map((block) => `index.blocks.${block}`)
  const set = blocks.filter((block) => settings[block] === 'true')
  if (set.length) {
    const fix = settingsFix(concrete, Object.fromEntries(set.map((block) => [block, null])))
    const remedy = 'Free disk space or lift the block. The task waits until then.'
    notes.push({
      id: 'index-blocked',
      level: 'warning',
      title: 'The index takes no writes',
      found: set.join(', '),
      remedy,
      fix,
    })
  }
  if (keptTombstoneSeconds(found) < tombstoneSeconds(spec)) {
    notes.push({
      id: 'gc-deletes',
      level: 'info',
      title: 'index.gc_deletes will be raised, so that a late write cannot undo a delete',
      found: settings['index.gc_deletes'] ?? '60s',
      needed: `${tombstoneSeconds(spec)}s`,
    })
  }
  const { shards } = spec.settings
  if (shards !== undefined && String(shards) !== settings['index.number_of_shards']) {
    const sizes = { found: settings['index.number_of_shards'], needed: String(shards) }
    notes.push({
      id: 'index-shards',
      level: 'warning',
      title: 'The index keeps its number of shards',
      ...sizes,
      remedy: 'Rebuild it to change that.',
    })
  }
  return notes
}
