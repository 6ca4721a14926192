import type { Finding } from '../../errors/finding'
import type { IndexSpec } from '../target'
import { ask, listed } from './check-cluster'
import { checkDefinition } from './check-indices'
import { pathOf } from './client'
import type { Cluster } from './cluster'
import { ifOffered } from './failures'
import { definitionOf } from './mapping'
import { concreteNameOf } from './prepare'
import { childOf, type Mapping, typeOf } from './property'

interface Contents {
  settings?: object
  mappings?: Mapping
}

interface Template extends Contents {
  name: string
  /** `template` holds the pattern on Elasticsearch 5. */
  index_patterns?: string[]
  template?: string | Contents
  priority?: number
  data_stream?: object
}

function matches({ index_patterns, template }: Template, name: string): boolean {
  const escaped = (part: string): string => part.replace(/\W/g, '\\$&')
  const patterns = index_patterns ?? [String(template)]
  return patterns.some((pattern) => new RegExp(`^${pattern.split('*').map(escaped).join('.*')}$`).test(name))
}

function flatten(settings: object, prefix = ''): [string, string][] {
  return Object.entries(settings).flatMap(([key, value]): [string, string][] =>
    value?.constructor === Object ? flatten(value, `${prefix}${key}.`) : [[prefix + key, String(value)]],
  )
}

/** What the server's templates would do to the indices that are about to be created. */
export async function checkTemplates(cluster: Cluster, indices: readonly IndexSpec[]): Promise<Finding[]> {
  if (!indices.length) return []
  const dialect = await cluster.dialect()
  type Composable = { index_templates: { name: string; index_template: Omit<Template, 'name'> }[] }
  const [old, current] = await Promise.all([
    ask<Record<string, Omit<Template, 'name'>>>(cluster, '/_template'),
    dialect.has('typeless') ? ask<Composable>(cluster, '/_index_template') : undefined,
  ])
  if (!old && !current) {
    return [
      {
        id: 'index-template',
        level: 'skipped',
        subject: 'target',
        title: 'Index templates',
        needed: 'the cluster privilege manage_index_templates',
      },
    ]
  }
  const legacy = Object.entries(old ?? {}).map(([name, template]): Template => ({ ...template, name }))
  const composable = (current?.index_templates ?? [])
    .map(({ name, index_template }): Template => ({ ...index_template, name }))
    .sort((a, b) => (b.priority ?? 0) - (a.priority ?? 0))

  // The first composable template that matches applies alone. Without one, every old one that matches does.
  const applied = new Map<Template, IndexSpec[]>()
  for (const index of indices) {
    const applies = (template: Template): boolean => matches(template, concreteNameOf(cluster, index))
    const first = composable.find(applies)
    for (const template of first ? [first] : legacy.filter(applies)) {
      if (!applied.get(template)?.push(index)) applied.set(template, [index])
    }
  }

  const findings: Finding[] = []
  for (const [template, affected] of applied) {
    const about = { id: 'index-template', subject: listed(affected.map(({ name }) => name)) }
    const remedy = `Choose an index name that the template ${template.name} does not match, or change the template.`
    if (template.data_stream) {
      findings.push({
        ...about,
        level: 'error',
        title: `The template ${template.name} allows only data streams here`,
        remedy,
      })
      continue
    }
    const { settings = {}, mappings = {} } = composable.includes(template) ? await resolve(cluster, template) : template
    const mapping = dialect.typeName ? Object.assign({}, ...Object.values(mappings)) : mappings
    const notes = checkDefinition({ mapping, settings: Object.fromEntries(flatten(settings)) })
    findings.push(
      ...notes.map((note) => ({
        ...note,
        subject: about.subject,
        title: `${note.title}, because of the template ${template.name}`,
        remedy,
      })),
    )

    const differing = affected.flatMap((index) =>
      Object.entries(definitionOf(index, dialect).mappings.properties ?? {}).flatMap(([name, ours]) => {
        const theirs = childOf(mapping, name)
        return theirs && typeOf(theirs) !== typeOf(ours) ? [`${name} is ${typeOf(theirs)}, not ${typeOf(ours)}`] : []
      }),
    )
    findings.push(
      differing.length
        ? {
            ...about,
            level: 'warning',
            title: `The template ${template.name} types fields otherwise than the task`,
            found: listed([...new Set(differing)]),
            remedy:
              "The task's types win, unless the server cannot merge the two. Set a field's type to follow the template.",
          }
        : { ...about, level: 'info', title: `The template ${template.name} applies` },
    )
  }
  return findings
}

/** With its component templates merged in. */
async function resolve(cluster: Cluster, { name, template }: Template): Promise<Contents> {
  const call = {
    method: 'POST',
    path: `/_index_template/_simulate${pathOf(name)}`,
    what: `the template ${name}`,
  } as const
  return (
    (await ifOffered(cluster.client.json<{ template?: Contents }>(call)))?.template ??
    (template as Contents | undefined) ??
    {}
  )
}
