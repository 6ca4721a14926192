import type { RowInspection } from '../api/verification'
import { MillraceError } from '../errors'
import { tableLabel } from '../sources/table'
import { standbyNameOf, Workbench, type Site } from './workbench'

/** One row as the source holds it, the documents that it should give, and those that the index holds. */
export function inspectRow(
  site: Site,
  index: string,
  table: string,
  key: string,
  standby = false,
): Promise<RowInspection> {
  return Workbench.open(site, { indices: [index], standby }, async (bench) => {
    const plan = bench.plan.indices.find(({ spec }) => spec.name === index)
    const feed = plan?.feeds.find(({ label }) => label === table)
    const unread = bench.problemsOf(index).find(({ label }) => label === table)
    if (unread) throw MillraceError.from(unread)
    if (!plan || !feed) throw new MillraceError('not-found', `The task does not copy ${table} to ${index}.`)
    if (!feed.keyed) {
      throw new MillraceError('unsupported', `${table} has no key to find a row by.`, {
        remedy: 'Run a full verification.',
      })
    }
    const [subject, entries, rows] = await Promise.all([bench.subject(plan), feed.read([key]), feed.rows(key)])
    const expected = new Map<string, string | undefined>()
    for (const entry of entries) {
      for (const id of subject?.idsOf(feed, entry) ?? []) expected.set(id, undefined)
      for (const { id, body } of subject?.documents(entry) ?? entry.docs) expected.set(id, body ?? undefined)
    }
    const stored = (await subject?.stored([...expected.keys()])) ?? []
    return {
      standby: standbyNameOf(plan),
      rows: rows.map(({ table: schema, row }) => ({
        table: tableLabel(schema),
        cells: schema.columns.map(({ name }, at) => ({ column: name, value: row[at]?.toString() ?? null })),
      })),
      documents: [...expected].map(([id, body], at) => {
        const found = stored[at]
        return { id, expected: body, stored: found, fields: body && found ? subject!.differences(body, found) : [] }
      }),
      problem: entries.find((entry) => entry.problem)?.problem,
    }
  })
}
