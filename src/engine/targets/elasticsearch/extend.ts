import { MillraceError } from '../../errors'
import type { IndexSpec } from '../target'
import type { FoundIndex } from './catalog'
import { pathOf } from './client'
import type { Cluster } from './cluster'
import type { SearchIndex } from './destination'
import { compare, IDLE_IN_LOAD, limitsOf, liveSettingsOf, type Settings, tombstoneSeconds } from './mapping'
import type { Mapping, Mark } from './property'

const UNIT_SECONDS: Record<string, number> = { d: 86_400, h: 3600, m: 60, s: 1 }

/** Adds the missing fields and the settings that they or the task need. Says whether anything changed. */
export async function extend(cluster: Cluster, { found, address }: SearchIndex, spec: IndexSpec): Promise<boolean> {
  return cluster.withMapping(spec, async (dialect) => {
    const { fields, additions } = compare(spec, dialect, found.mapping)
    const conflicts = fields.filter((field) => field.conflict).map(({ path, conflict }) => `${path}: ${conflict}`)
    if (conflicts.length) {
      const more = conflicts.length > 3 ? ` ${conflicts.length - 3} more fields differ.` : ''
      throw new MillraceError(
        'mapping-conflict',
        `The mapping of ${address} does not fit. ${conflicts.slice(0, 3).join(' ')}${more}`,
      )
    }
    // Custom code that was added later needs its fields indexed too.
    const opens = spec.open && found.mark.mapped !== undefined && String(found.mapping.dynamic) === 'false'
    const adds = opens || Object.keys(additions).length > 0
    // An added object may repeat a name, so the additions are counted apart.
    const whole = { dynamic: spec.open, properties: { old: found.mapping, added: { properties: additions } } }
    const raised = Object.entries(adds ? limitsOf(whole, dialect) : {}).filter(
      ([name, limit]) => limit > Number(found.settings[name] ?? 0),
    )
    const chosen = Object.entries(liveSettingsOf(spec.settings)).filter(
      ([name, value]) => `${value}` !== found.settings[name],
    )
    const settings: Settings = Object.fromEntries([...raised, ...chosen])
    if (keptTombstoneSeconds(found) < tombstoneSeconds(spec))
      settings['index.gc_deletes'] = `${tombstoneSeconds(spec)}s`
    if (found.settings[IDLE_IN_LOAD.setting] === IDLE_IN_LOAD.value) settings[IDLE_IN_LOAD.setting] = null

    const sets = Object.keys(settings).length > 0
    if (sets) await cluster.putSettings(found.concrete, settings)
    if (adds) await putMapping(cluster, found, { properties: additions, ...(opens && { dynamic: true }) })
    return adds || sets
  })
}

export function keptTombstoneSeconds({ settings }: FoundIndex): number {
  const [, amount, unit] = /^(\d+)([a-z]+)$/.exec(settings['index.gc_deletes'] ?? '60s') ?? []
  return Number(amount ?? 0) * (UNIT_SECONDS[unit ?? ''] ?? 0)
}

/** `_meta` is replaced as a whole, and old servers drop it if it is left out. */
export async function putMapping(
  cluster: Cluster,
  found: FoundIndex,
  { mark, ...change }: Mapping & { mark?: Mark },
): Promise<true> {
  const _meta = mark ? { ...found.mapping._meta, millrace: mark } : found.mapping._meta
  await cluster.client.bytes({
    method: 'PUT',
    path: `${pathOf(found.concrete)}/_mapping${found.typeName ? pathOf(found.typeName) : ''}`,
    body: { _meta, properties: {}, ...change },
    what: `to extend the mapping of ${found.concrete}`,
    invalid: 'mapping-conflict',
  })
  return true
}
