import type { Effects, Dataset } from '../../../src/engine/model/plan'
import type { RowChange, Source } from '../../../src/engine/model/source'
import { tableId, type Column, type ForeignKey, type Row, type TableSchema } from '../../../src/engine/model/table'
import type { Target } from '../../../src/engine/model/target'
import type { Rule, Task } from '../../../src/engine/model/task'
import { planTask, type PlanOptions } from '../../../src/engine/plan/planner'
import { mysqlDialect } from '../../../src/engine/sources/mysql/sql/dialect'

export function column(name: string, kind: Column['kind'] = 'integer', more: Partial<Column> = {}): Column {
  return { name, kind, sqlType: kind, nullable: false, ...more }
}

/** Columns given as names are integers. The key is the first column unless `more` says otherwise. */
export function table(label: string, columns: (string | Column)[], more: Partial<TableSchema> = {}): TableSchema {
  const [database = '', name = ''] = label.split('.')
  const all = columns.map((one) => (typeof one === 'string' ? column(one) : one))
  return { database, name, rows: 0, bytes: 0, columns: all, key: [all[0]!.name], indexes: [], foreignKeys: [], ...more }
}

export function references(
  name: string,
  parent: string,
  onDelete: ForeignKey['onDelete'],
  onUpdate: ForeignKey['onUpdate'],
): ForeignKey {
  return { columns: [name], parent: { database: 'db', name: parent }, parentColumns: ['id'], onDelete, onUpdate }
}

export function taskOf(tables: Rule[], more: Partial<Task> = {}): Task {
  const sources = { main: { kind: 'mysql', host: 'db.example', user: 'repl' } } as const
  return {
    version: 1,
    name: 'shop',
    sources,
    target: { kind: 'elasticsearch', url: 'http://search.example' },
    tables,
    ...more,
  }
}

/** Plans against schemas alone, for tests of what needs no rows: every index exists, so nothing is sampled. */
export async function planOver(
  schemas: TableSchema[],
  task: Task,
  dateFormats: Record<string, string> = {},
  options?: PlanOptions,
) {
  const byId = new Map(schemas.map((schema) => [tableId(schema), schema]))
  const calls = { describe: 0 }
  const source: Partial<Source> = {
    dialect: mysqlDialect,
    listTables: async () => schemas,
    describe: async (tables) => (calls.describe++, tables.flatMap((ref) => byId.get(tableId(ref)) ?? [])),
  }
  const refuseName = (name: string) => (/[A-Z ]/.test(name) ? 'It must be in lower case, without spaces.' : undefined)
  const target: Partial<Target> = {
    traits: { fenced: true, versionsPerMs: 1000, maxIdBytes: 512, anyFieldName: false, refuseName },
    inspect: async (indices) =>
      indices.map(() => ({ identity: '1', empty: true, claims: [], dateFormats, definition: {} })),
  }
  const sources = new Map(Object.keys(task.sources).map((name) => [name, source as Source]))
  const plan = await planTask(task, { sources, target: target as Target }, options)
  return { ...plan, calls, datasets: plan.indices.flatMap(({ datasets }) => datasets) }
}

export async function datasetOver(schemas: TableSchema[], rule: Rule, more?: Partial<Task>): Promise<Dataset> {
  const { datasets, problems } = await planOver(schemas, taskOf([rule], more))
  if (problems[0]) throw new Error(problems[0].message)
  return datasets[0]!
}

/** What a dataset asks for, one line for each effect. */
export function effectsOf(dataset: Dataset, table: TableSchema, images: Omit<RowChange, 'kind' | 'table'>): string[] {
  const lines: string[] = []
  const effects: Effects = {
    write: ({ docs, problem, linked }) => {
      if (problem) lines.push(`reject ${problem.message}`)
      for (const { id, body } of docs)
        lines.push(`${body ? 'write' : 'delete'} ${id}${linked ? ' linked' : ''}${body ? ` ${body}` : ''}`)
    },
    reread: (rowKey) => lines.push(`reread ${rowKey}`),
    resolve: ({ node, values }) => lines.push(`probe ${(JSON.parse(node) as string[]).join(' ')}=${values.join()}`),
    sweep: (field, value) => lines.push(`sweep ${field}=${value}`),
    rescan: () => lines.push('rescan'),
  }
  dataset.apply({ kind: 'row', table, ...images }, effects)
  return [...new Set(lines)]
}

export function entryOf(dataset: Dataset, table: TableSchema, after: Row) {
  let found: Parameters<Effects['write']>[0] | undefined
  const unexpected = () => {
    throw new Error('The row image was not enough.')
  }
  const effects = { reread: unexpected, resolve: unexpected, sweep: unexpected, rescan: unexpected }
  dataset.apply({ kind: 'row', table, after }, { ...effects, write: (entry) => (found = entry) })
  return found!
}
