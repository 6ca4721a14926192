import type { TotalsCheck } from '../api/verification'
import type { ColumnTotals, Source } from '../sources/source'
import type { ColumnKind } from '../sources/table'
import type { FieldSpec } from '../targets/target'
import type { Subject, Surroundings } from './subject'

const NUMBERS: ColumnKind[] = ['integer', 'decimal', 'float', 'double']
const DATES: ColumnKind[] = ['date', 'datetime', 'timestamp']
const TRIES = 3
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
 * values cannot hide on both sides. A figure that writes keep changing is left out.
 */
export async function compareTotals(
  subject: Subject,
  around: Surroundings,
  options: TotalsOptions,
): Promise<TotalsCheck[]> {
  const { destination, feeds, plan } = subject
  const plain = (feed: (typeof feeds)[number]): boolean =>
    feed.roots.length === 1 && !!options.sources.get(feed.source)?.totals
  const fields = plan.spec.fields.filter(isCopy)
  if (!destination.totals || plan.spec.open || fields.length === 0 || !feeds.every(plain)) return []

  const settled = new Map<string, TotalsCheck>()
  let open: TotalsCheck[] | undefined
  for (let tries = 1; tries <= TRIES && open?.length !== 0; tries++) {
    const position = await around.position()
    const source = await sourceTotals(subject, fields, options)
    if (tries > 1) await around.catchUp()
    await destination.refresh()
    const target = await destination.totals(fields.map((field) => field.name))
    const precision = destination.owned ? OWN_PRECISION : OTHER_PRECISION
    const checks = fields.flatMap((field, at) => checksOf(field, source[at], target[at], precision, options.zoned))
    for (const check of checks) if (check.agree) settled.set(nameOf(check), check)
    const unmoved = (check: TotalsCheck): boolean =>
      open?.some((last) => JSON.stringify(last) === JSON.stringify(check)) ?? true
    open = checks.filter((check) => !settled.has(nameOf(check)) && unmoved(check))
    if (tries > 1 && position !== undefined && position === (await around.position())) break
  }
  const order = (check: TotalsCheck): number => fields.findIndex((field) => field.name === check.field)
  return [...settled.values(), ...(open ?? [])].sort((a, b) => order(a) - order(b))
}

function nameOf({ field, measure }: TotalsCheck): string {
  return `${measure} ${field}`
}

function isCopy({ column, inputs, options, children }: FieldSpec): boolean {
  const untouched = [options.value, options.type, options.format, options.timeZone].every((one) => one === undefined)
  const oneColumn = new Set(inputs.map((input) => input.column)).size === 1
  return untouched && oneColumn && !children && [...NUMBERS, ...DATES].includes(column.kind)
}

async function sourceTotals(
  { feeds }: Subject,
  fields: FieldSpec[],
  { sources }: TotalsOptions,
): Promise<ColumnTotals[]> {
  const merged: ColumnTotals[] = fields.map(() => ({ present: 0 }))
  for (const { source, roots } of feeds) {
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
