import type { RowInspection } from '../api/verification'
import { MillraceError } from '../errors'
import type { IndexPlan } from '../model/plan'
import { tableLabel } from '../model/table'
import type { SourceRow, IndexUnderCheck } from './index-under-check'
import { standbyNameOf, VerifySession, type VerifyContext } from './session'

/** One row as the source holds it, the documents that it should give, and those that the index holds. */
export function inspectRow(
  site: VerifyContext,
  index: string,
  table: string,
  key: string,
  standby = false,
): Promise<RowInspection> {
  return VerifySession.open(site, { indices: [index], standby }, async (session) => {
    const plan = session.plan.indices.find(({ spec }) => spec.name === index)
    const dataset = plan?.datasets.find(({ label }) => label === table)
    const unread = session.problemsOf(index).find(({ label }) => label === table)
    if (unread) throw MillraceError.from(unread)
    if (!plan || !dataset) throw new MillraceError('not-found', `The task does not copy ${table} to ${index}.`)
    if (!dataset.keyed) {
      throw new MillraceError('unsupported', `${table} has no key to find a row by.`, {
        remedy: 'Run a full verification.',
      })
    }
    return inspect(plan, await session.subject(plan), { dataset, rowKey: key })
  })
}

/** The same for the row behind a stored document, or else the document alone. */
export function inspectDocument(site: VerifyContext, index: string, id: string): Promise<RowInspection> {
  return VerifySession.open(site, { indices: [index] }, async (session) => {
    const plan = session.plan.indices.find(({ spec }) => spec.name === index)
    const [unread] = session.problemsOf(index)
    if (!plan && unread) throw MillraceError.from(unread)
    if (!plan)
      throw new MillraceError('not-found', `The task copies nothing to ${index} any more.`, {
        remedy: 'Choose another index.',
      })
    const subject = await session.subject(plan)
    const [stored] = (await subject?.stored([id])) ?? []
    if (!subject || stored === undefined)
      throw new MillraceError('not-found', `${index} has no document ${id} now.`, { remedy: 'Search again.' })

    const { dataset, rowKey } = subject.suspect(id)
    if (dataset?.keyed) return inspect(plan, subject, { dataset, rowKey: rowKey! })
    // Without this state folder's links, the document's own fields may still name its row.
    for (const row of subject.rowsNamedIn(stored)) {
      const entries = await row.dataset.read([row.rowKey])
      if (entries.some(({ docs }) => docs.some((doc) => doc.id === id))) return inspect(plan, subject, row)
    }
    const untraced = plan.datasets.every(({ keyed }) => !keyed)
      ? 'It comes from a query or from a table without a key, so its row cannot be looked up.'
      : 'Neither its id nor its fields name a row that gives it. A full verification tells whether any row does.'
    return { untraced, rows: [], documents: [{ id, stored, fields: [] }] }
  })
}

async function inspect(
  plan: IndexPlan,
  subject: IndexUnderCheck | undefined,
  { dataset, rowKey }: SourceRow,
): Promise<RowInspection> {
  const [entries, rows] = await Promise.all([dataset.read([rowKey]), dataset.rows(rowKey)])
  const expected = new Map<string, string | undefined>()
  for (const entry of entries) {
    for (const id of subject?.idsOf(dataset, entry) ?? []) expected.set(id, undefined)
    for (const { id, body } of subject?.documents(entry) ?? entry.docs) expected.set(id, body ?? undefined)
  }
  const stored = (await subject?.stored([...expected.keys()])) ?? []
  return {
    row: { table: dataset.label, key: rowKey },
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
}
