import type { PlannedDataset } from '../datasets/base-dataset'
import { namesOf } from '../datasets/tree'
import { isLocalFault } from '../documents/problems'
import type { Finding } from '../errors/finding'
import type { Dataset } from '../model/plan'
import type { FieldSpec } from '../model/target'
import { fieldSpecsOf } from '../plan/index-spec'

/** The ids that are compared in memory, over all shards. */
const IDS_COMPARED = 100_000
/** Above this the server is not asked to count distinct keys, which reads every one of them. */
const ROWS_COUNTED = 20_000_000
const LISTED = 5

export function listed(items: readonly string[]): string {
  return items.slice(0, LISTED).join('; ') + (items.length > LISTED ? `; and ${items.length - LISTED} more` : '')
}

function fieldsOf({ compiledRule }: PlannedDataset): Map<string, FieldSpec> {
  return new Map(compiledRule.trees.flatMap(fieldSpecsOf).map((spec) => [spec.name, spec]))
}

/** Compares every shard's fields with the first one's. */
export function compareShards(index: string, [first, ...others]: readonly PlannedDataset[]): Finding {
  const wanted = fieldsOf(first!)
  const clashes: string[] = []
  const differences: string[] = []
  for (const dataset of others) {
    const fields = fieldsOf(dataset)
    for (const name of wanted.keys()) if (!fields.has(name)) differences.push(`${dataset.label} lacks ${name}`)
    for (const [name, { column, options }] of fields) {
      const theirs = wanted.get(name)?.column
      if (!theirs) differences.push(`${first!.label} lacks ${name}, which ${dataset.label} has`)
      else if (theirs.sqlType !== column.sqlType && column.kind !== 'object') {
        const list = theirs.kind === column.kind || options.type ? differences : clashes
        list.push(`${name} is ${theirs.sqlType} in ${first!.label} and ${column.sqlType} in ${dataset.label}`)
      }
    }
  }
  const base = { id: 'shard-schemas', subject: index }
  if (clashes.length > 0) {
    const remedy = 'Give the field a `type` that holds both, or exclude the column.'
    return {
      ...base,
      level: 'error',
      title: 'A field has different types in the shards.',
      found: listed(clashes),
      remedy,
    }
  }
  if (differences.length === 0)
    return { ...base, level: 'pass', title: `The ${others.length + 1} shards have the same fields.` }
  const remedy = 'The index takes every field, in its widest type. Exclude the columns that you do not want.'
  return { ...base, level: 'warning', title: 'The shards differ in their columns.', found: listed(differences), remedy }
}

async function firstIds(dataset: Dataset, limit: number): Promise<{ ids: string[]; whole: boolean }> {
  const ids: string[] = []
  for (const range of await dataset.split(1)) {
    for await (const { entries, rest } of dataset.scan(range)) {
      for (const { docs } of entries) for (const { id, body } of docs) if (body !== null) ids.push(id)
      if (rest && ids.length >= limit) return { ids, whole: false }
    }
  }
  return { ids, whole: true }
}

/** How many ids repeat, by the server's count. Undefined unless the ids are the same columns of one server. */
async function countRepeats(datasets: readonly PlannedDataset[]): Promise<number | undefined> {
  const [{ compiledRule, source }] = datasets as [PlannedDataset]
  const { ids, trees, schemaCache } = compiledRule
  const signature = (dataset: PlannedDataset): string => JSON.stringify(dataset.compiledRule.ids?.[0]?.signature)
  const alike = datasets.every(
    (dataset) =>
      dataset.keyed &&
      !dataset.compiledRule.code &&
      dataset.source === source &&
      signature(dataset) === signature(datasets[0]!),
  )
  const rows = datasets.reduce((sum, dataset) => sum + dataset.estimatedRows, 0)
  if (!alike || !ids?.[0]?.parse || !schemaCache.source.sql || rows > ROWS_COUNTED) return undefined
  const selections = datasets.map(({ roots }) => roots[0]!)
  let total = 0
  for (const selection of selections) total += await schemaCache.source.count(selection)
  return total - (await schemaCache.source.sql.countDistinct(selections, namesOf(trees[0]!.table, ids[0].inputs)))
}

/** For shards whose ids do not name their table: looks for an id that two of them give. */
export async function findOverlap(index: string, datasets: readonly PlannedDataset[]): Promise<Finding> {
  const base = { id: 'shard-keys', subject: index }
  const overlap = (found: string): Finding => ({
    ...base,
    level: 'error',
    title: 'The shards give the same id to different rows.',
    found,
    remedy: 'Leave `id` out, or add $table to it.',
  })
  try {
    const holders = new Map<string, Dataset>()
    let whole = true
    for (const dataset of datasets) {
      const first = await firstIds(dataset, IDS_COMPARED / datasets.length)
      whole &&= first.whole
      for (const id of first.ids) {
        const holder = holders.get(id) ?? dataset
        if (holder !== dataset) return overlap(`${holder.label} and ${dataset.label} both have the id ${id}.`)
        holders.set(id, dataset)
      }
    }
    const repeats = whole ? 0 : await countRepeats(datasets)
    if (repeats === 0) return { ...base, level: 'pass', title: 'No two shards give the same id.' }
    if (repeats !== undefined && repeats > 0) {
      // Rows that were written between the counts also make them differ.
      return { ...overlap(`The server counts ${repeats} more rows than ids.`), level: 'warning' }
    }
    const title = `The first ${holders.size} ids of the shards are distinct. A repeated one further on becomes a reject.`
    return { ...base, level: 'info', title }
  } catch (error) {
    if (!isLocalFault(error)) throw error
    return { ...base, level: 'skipped', title: 'The ids of the shards could not be compared.', found: error.message }
  }
}
