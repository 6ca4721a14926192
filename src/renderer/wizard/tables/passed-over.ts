import type { Outline, PassedOver } from '../../../engine/api'
import { tableKey } from '../selection'

const known = new WeakMap<Outline, Map<string, PassedOver>>()

/** What the task's patterns pass over, by `tableKey`. Every row of the tree asks, so it is worked out once. */
export function passedOverIn(outline: Outline | undefined): ReadonlyMap<string, PassedOver> {
  if (!outline) return new Map()
  if (!known.has(outline))
    known.set(outline, new Map(outline.passedOver.map((one) => [tableKey(one.source, one.table), one])))
  return known.get(outline)!
}

export const PASS_REASONS: Record<PassedOver['reason'], { short: string; long: string }> = {
  view: { short: 'a SQL view', long: 'A pattern takes no SQL view. Tick it to copy it.' },
  'working-copy': {
    short: 'named like a working copy',
    long: 'gh-ost and pt-online-schema-change give such names to their working copies. Tick it to copy it.',
  },
}
