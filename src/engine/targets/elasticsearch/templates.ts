import { flatSettings, mergeMappings } from '../../task/mapping'
import { ask } from './check-cluster'
import { pathOf } from './client'
import type { Cluster } from './cluster'
import { matchesPattern } from './dynamic-templates'
import { ifOffered } from './failures'
import type { Mapping } from './property'
import { type Base, joinTemplates } from './proposal'

/** Long enough for the indices of one start, and for the keystrokes of one word. */
const FRESH_MS = 5000

interface Contents {
  settings?: object
  mappings?: Mapping
}

interface ListedTemplate extends Contents {
  index_patterns?: string[]
  /** It holds the pattern on Elasticsearch 5. */
  template?: string | Contents
  priority?: number
  order?: number
  data_stream?: object
}

export interface Template {
  name: string
  dataStream: boolean
  matches(index: string): boolean
  contents(): Promise<Base>
}

/** The composable ones by falling priority, and the old ones by rising order. */
type TemplateListing = { composable: Template[]; legacy: Template[] } | undefined

const listings = new WeakMap<Cluster, { at: number; listing: Promise<TemplateListing> }>()

async function list(cluster: Cluster): Promise<TemplateListing> {
  const dialect = await cluster.dialect()
  const [old, current] = await Promise.all([
    ask<Record<string, ListedTemplate>>(cluster, '/_template'),
    dialect.has('typeless')
      ? ask<{ index_templates: { name: string; index_template: ListedTemplate }[] }>(cluster, '/_index_template')
      : undefined,
  ])
  if (!old && !current) return undefined

  const templateOf = (name: string, listed: ListedTemplate, read: () => Promise<Contents>): Template => {
    let contents: Promise<Base> | undefined
    const normal = ({ settings, mappings = {} }: Contents): Base => {
      const types = dialect.typeName ? (Object.values(mappings) as Mapping[]) : [mappings]
      return { settings: flatSettings(settings), mapping: types.reduce(mergeMappings, {}) }
    }
    return {
      name,
      dataStream: listed.data_stream !== undefined,
      matches: (index) =>
        (listed.index_patterns ?? [String(listed.template)]).some((one) => matchesPattern(one, index)),
      contents: () => (contents ??= read().then(normal)),
    }
  }
  /** With its component templates merged in. */
  const resolve = async (name: string, { template }: ListedTemplate): Promise<Contents> => {
    const path = `/_index_template/_simulate${pathOf(name)}`
    const call = cluster.client.json<{ template?: Contents }>({ method: 'POST', path, what: `the template ${name}` })
    return (await ifOffered(call))?.template ?? (template as Contents | undefined) ?? {}
  }
  return {
    composable: (current?.index_templates ?? [])
      .sort((a, b) => (b.index_template.priority ?? 0) - (a.index_template.priority ?? 0))
      .map(({ name, index_template: listed }) => templateOf(name, listed, () => resolve(name, listed))),
    legacy: Object.entries(old ?? {})
      .sort(([, a], [, b]) => (a.order ?? 0) - (b.order ?? 0))
      .map(([name, listed]) => templateOf(name, listed, async () => listed)),
  }
}

/**
 * The templates that would apply to a new index of this name, the weakest first. Undefined if this user may not read
 * them. The first composable template that matches applies alone. Without one, every old one that matches does.
 */
export async function templatesFor(cluster: Cluster, index: string): Promise<Template[] | undefined> {
  let known = listings.get(cluster)
  if (!known || Date.now() - known.at > FRESH_MS) {
    listings.set(cluster, (known = { at: Date.now(), listing: list(cluster) }))
    known.listing.catch(() => listings.delete(cluster))
  }
  const listing = await known.listing
  const first = listing?.composable.find((template) => template.matches(index))
  return first ? [first] : listing?.legacy.filter((template) => template.matches(index))
}

/** What those templates give it together. */
export async function baseOf(templates: readonly Template[] | undefined): Promise<Base | undefined> {
  if (!templates?.length) return undefined
  return (await Promise.all(templates.map((template) => template.contents()))).reduce((under, over) => {
    const dynamic = joinTemplates(over.mapping.dynamic_templates, under.mapping.dynamic_templates)
    const mapping = mergeMappings(under.mapping, {
      ...over.mapping,
      ...(dynamic.length > 0 && { dynamic_templates: dynamic }),
    })
    return { mapping, settings: { ...under.settings, ...over.settings } }
  })
}
