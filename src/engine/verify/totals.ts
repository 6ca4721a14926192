import type { TotalsCheck } from '../api/verification'
import type { ColumnTotals, Source } from '../model/source'
import type { ColumnKind } from '../model/table'
import type { FieldSpec } from '../model/target'
import type { IndexUnderCheck, VerifyEnvironment } from './index-under-check'
import { STEADY_LOOKS } from './recheck'

const NUMBERS: ColumnKind[] = ['integer', 'decimal', 'float', 'double']
const DATES: ColumnKind[] = ['date', 'datetime', 'timestamp']
/** Both servers add doubles, in different orders. Another tool's mapping may hold them as 32-bit floats. */
const OWN_PRECISION = 1e-9
const OTHER_PRECISION = 1e-6

export interface TotalsOptions {
  sources: ReadonlyMap<string, Source>
  /** Whether DATETIME values are written with an offset, which moves them as instants. */
  zoned: boolean
}

/**
 * Has each server work out sums, minima, maxima and null counts by itself, so that a fault in the conversion of
 * values cannot hide on both sides. While writes keep the figures moving, only those that agree are given.
 */
export async function compareTotals(
  subject: IndexUnderCheck,
  around: VerifyEnvironment,
  options: TotalsOptions,
): Promise<TotalsCheck[]> {
  const { destination, datasets, plan } = subject
  const plain = (dataset: (typeof datasets)[number]): boolean =>
    dataset.roots.length === 1 && !!options.sources.get(dataset.source)?.totals
  const fields = plan.spec.fields.filter(isCopy)
  if (!destination.totals || plan.spec.open || fields.length === 0 || !datasets.every(plain)) return []

  const look = async (afterWriter: boolean): Promise<TotalsCheck[]> => {
    const source = sourceTotals(subject, fields, options)
    const target = (afterWriter ? source.then(() => around.catchUp()) : Promise.resolve())
      .then(() => destination.refresh())
      .then(() => destination.totals!(fields.map((field) => field.name)))
    const [ours, theirs] = await Promise.all([source, target])
    const precision = destination.owned ? OWN_PRECISION : OTHER_PRECISION
    return fields.flatMap((field, at) => checksOf(field, ours[at], theirs[at], precision, options.zoned))
  }

  const position = await around.position()
  const first = await look(false)
  if (first.every((check) => check.agree)) return first
  let checks = await look(true)
  for (let looks = 1; looks < STEADY_LOOKS && checks.some((check) => !check.agree); looks++) {
    if (position !== undefined && position === (await around.position())) break
    const next = await look(true)
    if (JSON.stringify(next) !== JSON.stringify(checks)) return next.filter((check) => check.agree)
    checks = next
  }
  return checks
}

function isCopy({ column, inputs, options, children }: FieldSpec): boolean {
  const untouched = [options.value, options.type, options.format, options.timeZone].every((one) => one === undefined)
  const oneColumn = new Set(inputs.map((input) => input.column)).size === 1
  return untouched && oneColumn && !children && [...NUMBERS, ...DATES].includes(column.kind)
}

async function sourceTotals(
  { datasets }: IndexUnderCheck,
  fields: FieldSpec[],
  { sources }: TotalsOptions,
): Promise<ColumnTotals[]> {
  const merged: ColumnTotals[] = fields.map(() => ({ present: 0 }))
  for (const { source, roots } of datasets) {
    const root = roots[0]!
    const columns = fields.map((field) => field.inputs[0]!.column)
    const own = columns.filter((name) => root.table.columns.some((column) => column.name === name))
    const totals = own.length > 0 ? await sources.get(source)!.totals!(root, own) : []
    columns.forEach((name, at) => {
      const [all, one] = [merged[at]!, totals[own.indexOf(name)]]
      if (!one || one.present === 0) return
      all.present += one.present
      if (one.sum !== undefined) all.sum = (all.sum ?? 0) + one.sum
      if (one.min !== undefined) all.min = Math.min(all.min ?? Infinity, one.min)
      if (one.max !== undefined) all.max = Math.max(all.max ?? -Infinity, one.max)
    })
  }
  return merged
}

function checksOf(
  { name, column }: FieldSpec,
  source: ColumnTotals | undefined,
  target: ColumnTotals | undefined,
  precision: number,
  zoned: boolean,
): TotalsCheck[] {
  if (!source || !target) return []
  const dated = DATES.includes(column.kind)
  const largest = Math.max(Math.abs(source.min ?? 0), Math.abs(source.max ?? 0))
  const relative = column.kind === 'float' ? OTHER_PRECISION : precision
  const measures =
    dated && zoned && column.kind !== 'timestamp' ? (['present'] as const) : (['present', 'sum', 'min', 'max'] as const)
  return measures.flatMap((measure) => {
    const [ours, theirs] = [source[measure], target[measure]]
    if (ours === undefined || theirs === undefined || !Number.isFinite(ours) || !Number.isFinite(theirs)) return []
    const scale = measure === 'sum' ? Math.max(Math.abs(ours), largest * Math.sqrt(source.present)) : Math.abs(ours)
    const tolerance = measure === 'present' ? 0 : dated ? 1 : scale * relative
    return { field: name, measure, source: ours, target: theirs, agree: Math.abs(ours - theirs) <= tolerance }
  })
}
