// What the pre-check says of SQL views, and of what patterns pass over.
import type { PlannedDataset } from '../datasets/base-dataset'
import { nodesOf } from '../datasets/tree'
import type { Finding } from '../errors/finding'
import type { PassReason, Plan } from '../model/plan'
import { tableLabel } from '../model/table'
import type { Task } from '../model/task'
import { plural } from '../util/words'

const PASSED_OVER: Record<PassReason, (count: number) => string> = {
  view: (count) => `The pattern passes over ${plural(count, 'SQL view')}.`,
  'working-copy': (count) =>
    `The pattern passes over ${plural(count, 'table')} named like a working copy of gh-ost or pt-online-schema-change.`,
}

export function passedOverFindings({ passedOver = [] }: Plan, task: Task): Finding[] {
  const several = Object.keys(task.sources).length > 1
  return [...new Set(passedOver.map(({ rule }) => rule))].flatMap((rule) =>
    Object.entries(PASSED_OVER).flatMap(([reason, titleFor]): Finding[] => {
      const names = passedOver
        .filter((one) => one.rule === rule && one.reason === reason)
        .map(({ source, table }) => tableLabel(table) + (several ? ` on ${source}` : ''))
      if (names.length === 0) return []
      const remedy = 'To copy one, tick it in the app, or name it in a rule of its own.'
      const subject = task.tables[rule]!.from!
      return [
        { id: 'passed-over', level: 'info', subject, title: titleFor(names.length), found: names.join(', '), remedy },
      ]
    }),
  )
}

export function sqlViewFindings({ label, compiledRule: { trees, ids } }: PlannedDataset, follows: boolean): Finding[] {
  const views = trees.flatMap(nodesOf).filter(({ table }) => table.view)
  const findings = (follows ? views : []).map(({ table }): Finding => ({
    id: 'sql-view',
    level: 'warning',
    subject: tableLabel(table),
    title: `The log holds no changes of a SQL view, so the task reads all of ${label} again, at most once a minute.`,
    remedy: "Until then its documents are out of date. To follow each change, copy the view's tables and join them.",
  }))
  if (!trees[0]!.table.view || ids) return findings
  const title = 'A SQL view has no key, so each id is made from the content of its row, and changes with it.'
  const remedy = 'Set `id` to the columns that identify a row.'
  return [...findings, { id: 'no-key', level: 'info', subject: label, title, remedy }]
}
