import type { RowPreview, RowRequest } from '../../api'
import { withEnds } from '../../connectors'
import { KeyedDataset } from '../../datasets/keyed-dataset'
import { KeyText } from '../../documents/keys'
import { MillraceError, problem } from '../../errors'
import type { Dataset, PlanProblem, RowKey } from '../../model/plan'
import { tableLabel, type TableRef } from '../../model/table'
import type { Task } from '../../model/task'
import { planOptionsOf } from '../../ownership'
import { planTask } from '../../plan/planner'
import { someOf } from '../../util/words'
import type { ServiceParts } from '../context'
import { noSuchIndex, selectedBy, type Selected } from './selected'

const isNamed = (name: string | undefined, table: TableRef | undefined): boolean =>
  name === undefined || (table !== undefined && [tableLabel(table), table.name].includes(name))

const isAbout = (table: string | undefined, { label }: PlanProblem): boolean =>
  table === undefined || `.${label}`.endsWith(`.${table}`)

/** The one index that the request leaves. */
function indexOf(task: Task, { places, problems }: Selected, { index, table, source }: RowRequest): string {
  const inIndex = places.filter((place) => (index ?? place.index) === place.index)
  const left = inIndex.filter((place) => isNamed(table, place.table) && (source ?? place.source) === place.source)
  const indices = [...new Set(left.map((place) => place.index))]
  const labelsOf = (some: typeof places): string =>
    someOf(some.flatMap((one) => (one.table ? tableLabel(one.table) : [])))
  if (indices.length === 1) return indices[0]!
  if (indices.length > 1) {
    const [option, choices] = table === undefined ? ['--table or --index', labelsOf(left)] : ['--index', '']
    throw new MillraceError('bad-request', `The key may be that of a row for any of ${indices.length} indices.`, {
      remedy: `Choose with ${option}. ${choices && `Tables: ${choices}. `}Indices: ${someOf(indices)}.`,
    })
  }
  const fault = problems.find((one) => (index ?? one.index) === one.index && isAbout(table, one))
  if (fault) throw MillraceError.from(fault)
  if (index !== undefined && inIndex.length === 0)
    throw noSuchIndex(
      task.name,
      index,
      places.map((one) => one.index),
    )
  const what = [table ?? 'anything', source && `from ${source}`, index && `to ${index}`].filter(Boolean).join(' ')
  throw new MillraceError('not-found', `Task "${task.name}" does not copy ${what}.`, {
    remedy: `It copies ${labelsOf(inIndex)}, from ${someOf(inIndex.map((one) => one.source))}.`,
  })
}

function onlyDataset(datasets: readonly Dataset[], index: string): Dataset {
  if (datasets.length === 1) return datasets[0]!
  const labels = new Set(datasets.map(({ label }) => label))
  const remedy =
    labels.size > 1
      ? `Choose with --table: ${someOf([...labels])}.`
      : `Choose with --source: ${someOf(datasets.map(({ source }) => source))}.`
  throw new MillraceError('bad-request', `${datasets.length} tables go into ${index}, and each may have this key.`, {
    remedy,
  })
}

function rowKeyOf(dataset: Dataset, key: readonly string[]): RowKey {
  const { label } = dataset
  if (!(dataset instanceof KeyedDataset)) {
    throw new MillraceError('unsupported', `${label} has no key to find a row by.`, {
      remedy: "See its first rows in the app's mapping step.",
    })
  }
  const columns = dataset.keyColumns
  const text = new KeyText(columns, [...columns.keys()])
  const rowKey = key.length === columns.length ? text.of(key) : key.length === 1 ? key[0]! : undefined
  if (rowKey !== undefined && text.parse(rowKey)) return rowKey
  const described = columns.map(({ name, sqlType }) => `${name} (${sqlType})`).join(', ')
  throw new MillraceError('bad-request', `${key.join(', ')} is not a key of ${label}, whose key is ${described}.`, {
    remedy:
      columns.length > 1
        ? 'Give --key once for each column, in that order.'
        : 'Give --key once, with the value as the database prints it. Write binary values in base64.',
  })
}

/** The documents that one row gives under the task as it is written. Both servers are only read. */
export async function previewRow(
  parts: ServiceParts,
  name: string,
  request: RowRequest,
  onLog?: (line: string) => void,
): Promise<RowPreview> {
  const { table, source } = request
  const task = await parts.secrets.fill(parts.task(name))
  return withEnds(task, async (ends) => {
    const index = indexOf(task, await selectedBy(task, ends), request)
    const options = { ...planOptionsOf(parts.store.task(name)), ...parts.planOptions(name), only: [index], onLog }
    const { indices, problems } = await planTask(task, ends, options)
    const datasets = (indices[0]?.datasets ?? []).filter(
      (dataset) =>
        (source ?? dataset.source) === dataset.source &&
        (!table || dataset.roots.some((root) => isNamed(table, root.table))),
    )
    // Without --table, a table that cannot be read may be the one that is meant.
    const fault = problems.find(
      (one) => isAbout(table, one) && (one.index === index || (datasets.length === 0 && one.contested === index)),
    )
    if (fault && (datasets.length === 0 || table === undefined)) throw MillraceError.from(fault)
    if (datasets.length === 0)
      throw MillraceError.from(problems[0] ?? problem('not-found', `The task copies nothing to ${index} now.`))

    const dataset = onlyDataset(datasets, index)
    const key = rowKeyOf(dataset, request.key)
    const entries = await dataset.read([key])
    const row = `Row ${key} of ${dataset.label}`
    const failure = entries.find((entry) => entry.problem)?.problem
    if (failure) throw MillraceError.from({ ...failure, message: `${row} is rejected. ${failure.message}` })
    const documents = entries.flatMap(({ docs }) => docs.flatMap(({ id, body }) => (body === null ? [] : { id, body })))
    if (documents.length > 0) return { index, table: dataset.label, key, documents }

    const none = (message: string, remedy: string): MillraceError => new MillraceError('not-found', message, { remedy })
    if ((await dataset.rows(key)).length === 0)
      throw none(`${dataset.label} has no row with the key ${key}.`, 'Check the key.')
    const absent = await dataset.absent(entries.map(({ rowKey }) => rowKey))
    if (absent.length < entries.length && task.tables[dataset.rule]!.code !== undefined)
      throw none(
        `${row} gives no document, because the rule's code returns none for it.`,
        'Choose another row, or change the code.',
      )
    throw none(
      `${row} gives no document, because the rule's filter leaves it out.`,
      'Choose another row, or change the filter.',
    )
  })
}
