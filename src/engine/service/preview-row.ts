import { KeyText } from '../documents/keys'
import { MillraceError, problem } from '../errors'
import { planOptionsOf } from '../ownership'
import { withEnds } from '../plan/ends'
import { KeyedFeed } from '../plan/keyed-feed'
import type { Feed, PlanProblem, Slot } from '../plan/plan'
import { planTask } from '../plan/planner'
import { tableLabel, type TableRef } from '../sources/table'
import type { Stored } from '../targets/target'
import type { Task } from '../task/schema'
import { someOf } from '../words'
import type { ServiceParts } from './context'
import { noSuchIndex, selectedBy, type Selected } from './selected'

export interface RowRequest {
  /** The key's text, as a reject has it, or else the value of each of its columns. */
  key: string[]
  index?: string
  /** With or without its database. */
  table?: string
  source?: string
  /** Takes what custom code prints. */
  onLog?(line: string): void
}

export interface RowPreview {
  index: string
  table: string
  key: string
  /** Several only where custom code makes them. */
  documents: Stored[]
}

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

function onlyFeed(feeds: readonly Feed[], index: string): Feed {
  if (feeds.length === 1) return feeds[0]!
  const labels = new Set(feeds.map(({ label }) => label))
  const remedy =
    labels.size > 1
      ? `Choose with --table: ${someOf([...labels])}.`
      : `Choose with --source: ${someOf(feeds.map(({ source }) => source))}.`
  throw new MillraceError('bad-request', `${feeds.length} tables go into ${index}, and each may have this key.`, {
    remedy,
  })
}

function slotOf(feed: Feed, key: readonly string[]): Slot {
  const { label } = feed
  if (!(feed instanceof KeyedFeed)) {
    throw new MillraceError('unsupported', `${label} has no key to find a row by.`, {
      remedy: "See its first rows in the app's mapping step.",
    })
  }
  const columns = feed.keyColumns
  const text = new KeyText(columns, [...columns.keys()])
  const slot = key.length === columns.length ? text.of(key) : key.length === 1 ? key[0]! : undefined
  if (slot !== undefined && text.parse(slot)) return slot
  const described = columns.map(({ name, sqlType }) => `${name} (${sqlType})`).join(', ')
  throw new MillraceError('bad-request', `${key.join(', ')} is not a key of ${label}, whose key is ${described}.`, {
    remedy:
      columns.length > 1
        ? 'Give --key once for each column, in that order.'
        : 'Give --key once, with the value as the database prints it. Write binary values in base64.',
  })
}

/** The documents that one row gives under the task as it is written. Both servers are only read. */
export async function previewRow(parts: ServiceParts, name: string, request: RowRequest): Promise<RowPreview> {
  const { table, source, onLog } = request
  const task = await parts.secrets.fill(parts.task(name))
  return withEnds(task, async (ends) => {
    const index = indexOf(task, await selectedBy(task, ends), request)
    const options = { ...planOptionsOf(parts.store.task(name)), ...parts.planOptions(name), only: [index], onLog }
    const { indices, problems } = await planTask(task, ends, options)
    const feeds = (indices[0]?.feeds ?? []).filter(
      (feed) =>
        (source ?? feed.source) === feed.source && (!table || feed.roots.some((root) => isNamed(table, root.table))),
    )
    // Without --table, a table that cannot be read may be the one that is meant.
    const fault = problems.find(
      (one) => isAbout(table, one) && (one.index === index || (feeds.length === 0 && one.contested === index)),
    )
    if (fault && (feeds.length === 0 || table === undefined)) throw MillraceError.from(fault)
    if (feeds.length === 0)
      throw MillraceError.from(problems[0] ?? problem('not-found', `The task copies nothing to ${index} now.`))

    const feed = onlyFeed(feeds, index)
    const key = slotOf(feed, request.key)
    const entries = await feed.read([key])
    const row = `Row ${key} of ${feed.label}`
    const failure = entries.find((entry) => entry.problem)?.problem
    if (failure) throw MillraceError.from({ ...failure, message: `${row} is rejected. ${failure.message}` })
    const documents = entries.flatMap(({ docs }) => docs.flatMap(({ id, body }) => (body === null ? [] : { id, body })))
    if (documents.length > 0) return { index, table: feed.label, key, documents }

    const none = (message: string, remedy: string): MillraceError => new MillraceError('not-found', message, { remedy })
    if ((await feed.rows(key)).length === 0)
      throw none(`${feed.label} has no row with the key ${key}.`, 'Check the key.')
    const absent = await feed.absent(entries.map(({ slot }) => slot))
    if (absent.length < entries.length && task.tables[feed.rule]!.code !== undefined)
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
