import type { PlannedDataset } from '../datasets/base-dataset'
import { nodesOf } from '../datasets/tree'
import type { Finding } from '../errors/finding'
import type { Ends } from '../model/ends'
import { tableLabel } from '../model/table'
import type { Task } from '../model/task'
import { listed } from './shards'

/** A field that was renamed to a column's name pushes that column's field to another. */
export function displacedFindings({ compiledRule }: PlannedDataset): Finding[] {
  return compiledRule.trees.flatMap(nodesOf).flatMap(({ table, fields }) =>
    fields.flatMap(({ entry, spec }): Finding[] => {
      const taker =
        spec.name !== entry && !spec.options.name && fields.find((other) => other.spec.options.name === entry)
      if (!taker) return []
      const title = `${taker.entry} is renamed to ${entry}, so the column ${entry} becomes the field ${spec.name}.`
      const remedy = `Give ${entry} a name too, leave it out, or choose another name for ${taker.entry}.`
      return [{ id: 'name-taken', level: 'warning', subject: tableLabel(table), title, remedy }]
    }),
  )
}

/** A search server takes a time without an offset for UTC. */
export async function zoneFindings(
  datasets: readonly PlannedDataset[],
  task: Task,
  { sources }: Pick<Ends, 'sources'>,
): Promise<Finding[]> {
  if (task.timeZone !== undefined || task.target.kind !== 'elasticsearch') return []
  const findings: Finding[] = []
  for (const [subject, source] of sources) {
    const columns = datasets
      .flatMap((dataset) => (dataset.source === subject ? dataset.compiledRule.trees.flatMap(nodesOf) : []))
      .flatMap(({ table, fields }) =>
        fields.flatMap(({ entry, spec }) =>
          spec.column.kind === 'datetime' && !spec.options.timeZone ? `${table.name}.${entry}` : [],
        ),
      )
    const zone = columns.length > 0 && (await source.timeZone?.())
    if (!zone) continue
    findings.push({
      id: 'time-zone',
      level: 'warning',
      subject,
      title: `The server's clock is in ${zone}, but searches will take its DATETIME values for UTC.`,
      found: listed([...new Set(columns)]),
      remedy: `Set the task's time zone to ${zone}, or to UTC if that is what your programs store.`,
      fix: `timeZone: '${zone}'`,
    })
  }
  return findings
}
