import type { Finding } from '../../errors/finding'
import type { IndexSpec } from '../../model/target'
import type { FoundIndex } from './catalog'
import { listed } from './check-cluster'
import { checkDefinition } from './check-indices'
import type { Cluster } from './cluster'
import { concreteNameOf } from './create'
import { compare, TEMPLATED } from './mapping'
import { propose } from './proposal'
import { type Template, templatesFor } from './templates'

const UNREADABLE: Finding = {
  id: 'index-template',
  level: 'skipped',
  subject: 'target',
  title: 'Index templates',
  needed: 'the cluster privilege manage_index_templates',
}

/** What the server's templates would do to the indices that are about to be created. */
export async function checkTemplates(cluster: Cluster, indices: readonly IndexSpec[]): Promise<Finding[]> {
  const dialect = await cluster.dialect()
  const applied = new Map<string, { template: Template; affected: IndexSpec[] }>()
  for (const index of indices) {
    const templates = await templatesFor(cluster, concreteNameOf(cluster, index))
    if (!templates) return [UNREADABLE]
    for (const template of templates) {
      if (!applied.get(template.name)?.affected.push(index)) applied.set(template.name, { template, affected: [index] })
    }
  }

  const findings: Finding[] = []
  for (const [name, { template, affected }] of applied) {
    const about = { id: 'index-template', subject: listed(affected.map((index) => index.name)) }
    const remedy = `Choose an index name that the template ${name} does not match, or change the template.`
    if (template.dataStream) {
      findings.push({ ...about, level: 'error', title: `The template ${name} allows only data streams here`, remedy })
      continue
    }
    const base = await template.contents()
    for (const note of checkDefinition({ mapping: base.mapping, settings: base.settings as FoundIndex['settings'] })) {
      findings.push({
        ...note,
        subject: about.subject,
        title: `${note.title}, because of the template ${name}`,
        remedy,
      })
    }
    const overruled = [...new Set(affected.flatMap((index) => propose(index, dialect, base).overruled))]
    const followed = affected
      .flatMap((index) => compare(index, dialect, undefined, base).fields)
      .filter(({ traits }) => traits.includes(TEMPLATED))
    const limited = [...new Set(followed.flatMap(({ path, lossy }) => (lossy ? `${path}: ${lossy}` : [])))]
    if (overruled.length > 0) {
      findings.push({
        ...about,
        level: 'warning',
        title: `The template ${name} gives fields a type that does not take their values or their options`,
        found: listed(overruled),
        remedy: "These fields get the task's types. Give a field the template's type to follow the template.",
      })
    }
    const paths = [...new Set(followed.map(({ path }) => path))]
    findings.push(
      limited.length > 0
        ? {
            ...about,
            level: 'warning',
            title: `The template ${name} limits some searches`,
            found: listed(limited),
            remedy: 'Give a field a type of its own to overrule the template.',
          }
        : {
            ...about,
            level: 'info',
            title: `The template ${name} applies`,
            found: paths.length ? `It maps ${listed(paths)}.` : undefined,
          },
    )
  }
  return findings
}
