import type { Problem } from '../../errors'
import type { Finding } from '../../errors/finding'
import { generationName } from '../../model/generation-name'
import type { FieldSpec, IndexRequest, IndexSpec } from '../../model/target'
import type { IndexSettings } from '../../model/task'
import { flatSettings } from '../../task/mapping'
import type { FoundIndex } from './catalog'
import { listed } from './check-cluster'
import { checkDefinition } from './check-indices'
import { pathOf } from './client'
import type { Cluster } from './cluster'
import { concreteNameOf, creationOf, templateBaseOf } from './create'
import { reasonOf, Refusal } from './failures'
import { compare, keptTombstoneSeconds, tombstoneSeconds } from './mapping'
import { ownSettings } from './own-mapping'
import type { Mapping } from './property'

/** No server knows this query. */
const DRY_RUN = 'millrace_dry_run'
const UNUSED_GENERATION = 999_999

const optionsOf = (fields: readonly FieldSpec[] = []): unknown[] =>
  fields.flatMap(({ options: { type, analyzer, format }, children }) => [
    ...(type || analyzer || format ? [[type, analyzer, format]] : []),
    ...optionsOf(children),
  ])

/** All that the task says of the definition in the server's words; undefined if it says nothing. */
function sayOf({
  name,
  mapping,
  fields,
  settings: { index, analysis, refreshInterval },
}: IndexSpec): string | undefined {
  const options = optionsOf(fields)
  // A mapping may lean on the table's other fields.
  const say = [mapping && [name, mapping], index, analysis, refreshInterval, options.length > 0 ? options : undefined]
  return say.some((part) => part !== undefined) ? JSON.stringify(say) : undefined
}

/**
 * Why the server would not create the index, where the task has a say in its definition. The request carries an alias
 * whose filter is invalid, and a server looks at that last: so it checks everything, and always creates nothing.
 */
export async function refusalOf(cluster: Cluster, spec: IndexSpec, found?: FoundIndex): Promise<Problem | undefined> {
  const { index, analysis } = spec.settings
  if (!sayOf(spec)) return undefined
  const name = found ? generationName(spec.name, UNUSED_GENERATION) : concreteNameOf(cluster, spec)
  const base = found ?? (await templateBaseOf(cluster, spec))
  // The task may name the analyzers of an index that exists.
  const held = Object.entries(found?.settings ?? {}).filter(([key]) =>
    /^index\.(analysis\.|similarity\.|max_|knn$)/.test(key),
  )
  const defined = flatSettings({ analysis })
  const inherited = Object.fromEntries(held.filter(([key]) => !(key in defined) && !key.includes('.millrace_')))
  const all = { ...inherited, ...flatSettings(index) } as IndexSettings['index']
  const tried = { ...spec, settings: { ...spec.settings, index: all } }
  try {
    await cluster.withMapping(tried, async (dialect) => {
      const body = creationOf(tried, dialect, base, { [`${spec.name}-${DRY_RUN}`]: { filter: { [DRY_RUN]: {} } } })
      const what = `the mapping or the settings of ${spec.name}`
      await cluster.client.bytes({ method: 'PUT', path: pathOf(name), body, what, invalid: 'mapping-conflict' })
    })
  } catch (error) {
    if (!(error instanceof Refusal)) throw error
    // A missing right, a full cluster and a name that is taken have checks of their own.
    const judged =
      error.code === 'mapping-conflict' && !/already_exists|invalid_alias_name/.test(error.detail.type ?? '')
    if (!judged || reasonOf(error.detail).includes(`-${DRY_RUN}]`)) return undefined
    const remedy = "Correct the fields' types and analyzers, the task's mapping, or the index settings."
    return { code: 'bad-task', message: error.message, remedy }
  }
  await cluster.drop(name)
  return undefined
}

type MappingFinding = Omit<Finding, 'subject'>

/** The task's own settings win, but not over what keeps its writes safe. */
function checkOwn(spec: IndexSpec): MappingFinding[] {
  const settings = flatSettings(spec.settings.index) as FoundIndex['settings']
  const notes = checkDefinition({ mapping: (spec.mapping ?? {}) as Mapping, settings }).map((note) => ({
    ...note,
    title: `${note.title}, because of the task's own mapping or settings`,
  }))
  const remedy = 'Remove it from the index settings of the task.'
  if (String(settings['index.translog.durability']).toLowerCase() === 'async') {
    const title = 'With translog.durability: async, a crash of the server can lose writes that it has acknowledged'
    notes.push({ id: 'translog-async', level: 'error', title, remedy })
  }
  if ('index.gc_deletes' in settings && keptTombstoneSeconds({ settings }) < tombstoneSeconds(spec)) {
    const title = 'With so short a gc_deletes, a late write can undo a delete'
    notes.push({ id: 'gc-deletes', level: 'error', title, needed: `${tombstoneSeconds(spec)}s`, remedy })
  }
  return notes
}

async function checkNew(cluster: Cluster, spec: IndexSpec): Promise<MappingFinding[]> {
  const base = await templateBaseOf(cluster, spec)
  const { fields } = compare(spec, await cluster.dialectFor(spec), undefined, base)
  const pinned = new Set(pinnedPaths(spec.fields))
  const open = fields.filter(({ path, choice }) => choice && !pinned.has(path) && !spec.settings.lean)
  if (open.length === 0) return []
  return [
    {
      id: 'mapping-by-data',
      level: 'info',
      title: 'Only the data can say how to map some fields',
      found: open
        .map(
          ({ path, type, choice, traits }) =>
            `${path}: ${choice!.seen ? `the first rows say ${choice!.seen}${traits.includes('stored only') ? ', so it is stored only' : ''}` : `no value yet, so ${type === 'automatic' ? 'the first one decides' : `it is ${type}`}`}`,
        )
        .join('; '),
      remedy:
        'Give each of these fields `holds`, so that every copy of the task maps it alike. The wizard saves what the rows hold.',
    },
  ]
}

function pinnedPaths(fields: readonly FieldSpec[], prefix = ''): string[] {
  return fields.flatMap(({ name, options, children = [] }) => [
    ...(options.holds ? [prefix + name] : []),
    ...pinnedPaths(children, `${prefix}${name}.`),
  ])
}

async function checkKept(cluster: Cluster, spec: IndexSpec, found: FoundIndex): Promise<MappingFinding[]> {
  const notes: MappingFinding[] = []
  const outdated = new Map<string, string[]>()
  for (const { path, outdated: reason } of compare(spec, await cluster.dialectFor(spec), found.mapping).fields) {
    if (reason) outdated.set(reason, [...(outdated.get(reason) ?? []), path])
  }
  if (outdated.size > 0) {
    notes.push({
      id: 'mapping-outdated',
      level: 'warning',
      title: 'The index keeps its mapping, under which searches miss some values',
      found: [...outdated].map(([reason, paths]) => `${listed(paths)}: ${reason}`).join(' '),
      remedy: 'Rebuild the index with the new mapping: in the app, or with `millrace rebuild start --new-mapping`.',
    })
  }
  const fixed = Object.keys(ownSettings(spec.settings, found.settings).fixed)
  if (fixed.length > 0) {
    const title = 'The index keeps the settings that only a new one can be given'
    notes.push({
      id: 'index-settings',
      level: 'warning',
      title,
      found: listed(fixed),
      remedy: 'Rebuild it to change them.',
    })
  }
  return notes
}

/** What there is to say of the mappings. `kept` gives the index that the task will write into, if that exists. */
export async function checkMappings(
  cluster: Cluster,
  specs: readonly IndexRequest[],
  kept: (spec: IndexRequest) => FoundIndex | undefined,
): Promise<Finding[]> {
  const findings: Finding[] = []
  // A thousand tables may share one setting, and the server takes a while over each request.
  const accepted = new Set<string | undefined>()
  for (const spec of specs) {
    const found = kept(spec)
    const notes = [...checkOwn(spec), ...(await (found ? checkKept(cluster, spec, found) : checkNew(cluster, spec)))]
    const refusal = accepted.has(sayOf(spec)) ? undefined : await refusalOf(cluster, spec, found)
    if (refusal) notes.push({ id: 'mapping-refused', level: 'error', title: refusal.message, remedy: refusal.remedy })
    else accepted.add(sayOf(spec))
    findings.push(...notes.map((note) => ({ ...note, subject: spec.name })))
  }
  return findings
}
