import type { RowInspection } from '../api/verification'
import { MillraceError } from '../errors'
import { tableLabel } from '../sources/table'
import { compareBodies } from './compare'
import { Workbench, type Site } from './workbench'

/** One row as the source holds it, the documents that it should give, and those that the index holds. */
export function inspectRow(site: Site, index: string, table: string, key: string): Promise<RowInspection> {
  return Workbench.open(site, [index], async (bench) => {
    const plan = bench.plan.indices.find(({ spec }) => spec.name === index)
    const feed = plan?.feeds.find(({ label }) => label === table)
    if (!plan || !feed) throw new MillraceError('not-found', `The task does not copy ${table} to ${index}.`)
    if (!feed.keyed) {
      throw new MillraceError('unsupported', `${table} has no key to find a row by.`, {
        remedy: 'Run a full verification.',
      })
    }
    const [subject, entries, rows] = await Promise.all([bench.subject(plan), feed.read([key]), feed.rows(key)])
    const expected = new Map<string, string | undefined>()
    for (const entry of entries) {
      const { identity = '' } = subject?.destination ?? {}
      const linked = site.store.task(site.task.name).links.idsOf(identity, feed.id, entry.slot)
      for (const id of linked) expected.set(id, undefined)
      for (const { id, body } of entry.docs) expected.set(id, body ?? undefined)
      for (const { id, body } of subject?.documents(entry) ?? []) expected.set(id, body)
    }
    const stored = subject && expected.size > 0 ? await subject.destination.get([...expected.keys()]) : []
    return {
      rows: rows.map(({ table: schema, row }) => ({
        table: tableLabel(schema),
        cells: schema.columns.map(({ name }, at) => ({ column: name, value: row[at]?.toString() ?? null })),
      })),
      documents: [...expected].map(([id, body], at) => {
        const found = stored[at]
        return { id, expected: body, stored: found, fields: body && found ? compareBodies(body, found) : [] }
      }),
      problem: entries.find((entry) => entry.problem)?.problem,
    }
  })
}
