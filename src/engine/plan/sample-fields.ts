import { ownMembers } from '../datasets/assembly'
import type { CompiledRule } from '../datasets/base-dataset'
import { namesOf, nodesOf, type Node } from '../datasets/tree'
import type { Field } from '../documents/fields'
import { isLocalFault } from '../documents/problems'
import { choicesOf } from '../model/index-spec'
import type { Source } from '../model/source'
import type { Row } from '../model/table'
import type { Holding } from '../model/task'

const SAMPLE_ROWS = 200
/** With this share, the other values are strays: points off the globe, say, or objects among words. */
const MOSTLY = 0.9
/** The same for objects and for lists, which nobody stores by accident. */
const CLEARLY = 2 / 3
/** The bytes of the longest value that a search server indexes whole. */
const LONGEST_TERM = 30_000

async function firstRows(source: Source, { table }: Node, columns: string[]): Promise<Row[]> {
  try {
    if (table.key.length > 0) return (await source.page({ table, columns }, {}, SAMPLE_ROWS)).rows
    for await (const rows of source.stream({ table, columns })) return rows.slice(0, SAMPLE_ROWS)
  } catch (error) {
    // The load or the pre-check reports it; a sample is only a hint.
    if (!isLocalFault(error)) throw error
  }
  return []
}

function valuesOf(field: Field, rows: readonly Row[]): unknown[] {
  const write = (row: Row): string => {
    if (field.at === undefined) return field.compute(row)
    const cell = row[field.at] ?? null
    return cell === null ? 'null' : field.encode(cell)
  }
  return rows.flatMap((row) => {
    const json = ownMembers({ write }, row)
    return typeof json === 'string' ? [JSON.parse(json) as unknown] : []
  })
}

const hasLongLeaf = (value: unknown): boolean =>
  typeof value === 'string' ? Buffer.byteLength(value) > LONGEST_TERM : Object.values(value ?? {}).some(hasLongLeaf)

/** What most of the values hold. An array counts as its elements do, and one without any says nothing. */
export function jsonHolding(values: readonly unknown[]): Holding | undefined {
  const filled = values
    .map((value) => ({ value, items: ([value] as unknown[]).flat(100).filter((one) => one !== null) }))
    .filter(({ items }) => items.length > 0)
  if (filled.length === 0) return undefined
  const objects = filled.filter(({ items }) => items.some((one) => typeof one === 'object'))
  const scalars = filled.filter((one) => !objects.includes(one))
  const share = (some: readonly unknown[]): number => some.length / filled.length
  if (share(objects) >= CLEARLY) return 'objects'
  if (share(scalars) >= MOSTLY || share(scalars.filter(({ value }) => Array.isArray(value))) >= CLEARLY) {
    return scalars.every(({ items }) => items.every((one) => typeof one === 'number')) ? 'numbers' : 'text'
  }
  return objects.some(({ value }) => hasLongLeaf(value)) ? 'large' : 'mixed'
}

function* pointsOf(shape: unknown): Generator<number[]> {
  if (typeof shape !== 'object' || shape === null) return
  if (Array.isArray(shape) && typeof shape[0] === 'number') yield shape
  else for (const part of Object.values(shape)) yield* pointsOf(part)
}

function geometryHolding(values: readonly unknown[]): Holding | undefined {
  const shapes = values.map((value) => [...pointsOf(value)]).filter((points) => points.length > 0)
  if (shapes.length === 0) return undefined
  const onGlobe = shapes.filter((points) => points.every(([x, y]) => Math.abs(x!) <= 180 && Math.abs(y!) <= 90))
  return onGlobe.length >= shapes.length * MOSTLY ? 'degrees' : 'planar'
}

/**
 * Notes what the fields hold whose type does not say. A query is not sampled, because its first row may cost as much
 * as all of them. Nor is JSON that custom code may reshape.
 */
export async function sampleFields({ trees, queries, schemaCache, code }: CompiledRule): Promise<void> {
  for (const node of queries ? [] : trees.flatMap(nodesOf)) {
    const fields = node.fields.filter(
      ({ spec }) => choicesOf(spec).length > 0 && !spec.options.holds && (!code || spec.column.kind === 'geometry'),
    )
    if (fields.length === 0) continue
    const rows = await firstRows(
      schemaCache.source,
      node,
      namesOf(node.table, new Set(fields.flatMap(({ inputs }) => inputs))),
    )
    for (const field of fields) {
      const holds = (field.spec.column.kind === 'geometry' ? geometryHolding : jsonHolding)(valuesOf(field, rows))
      if (holds) field.spec.sample = { holds }
    }
  }
}
