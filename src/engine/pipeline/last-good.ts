// A row on which its rule fails is a reject, and keeps its last good document. After an edit, that document may have
// an id which today's rule would not give, and values which today's rule leaves out.
import type { Slot } from '../plan/plan'
import type { Context } from './context'
import type { Lane, Outlet } from './lane'

function isReject({ store }: Context, { outlet, feed }: Lane, slot: Slot): boolean {
  return store.rejects.find(outlet.destination.identity, feed.id, slot) !== undefined
}

/**
 * Of documents that no row seems to make, those that belong to a reject or may do so, each with its lane. A link says
 * whose a document is. Failing that its own key fields do, and one that has none stays while any row is a reject.
 */
export async function lastGoodAmong(
  context: Context,
  outlet: Outlet,
  ids: readonly string[],
): Promise<Map<string, Lane>> {
  const { destination } = outlet
  const { identity } = destination
  const spared = new Map<string, Lane>()
  const inheriting = [...outlet.lanes.values()].filter((lane) => lane.rejects > 0 && lane.inherited)
  const unlinked: string[] = []
  for (const id of outlet.rejects > 0 ? ids : []) {
    const link = context.store.links.holder(identity, id)
    const lane = link && outlet.lanes.get(link.feed)
    if (!lane?.feed.keyed) unlinked.push(id)
    else if (isReject(context, lane, link!.slot)) spared.set(id, lane)
  }
  if (inheriting.length === 0 || unlinked.length === 0) return spared

  const bodies = await destination.get(unlinked)
  context.store.db.durably(() =>
    unlinked.forEach((id, at) => {
      const body = bodies[at]
      for (const lane of body === undefined ? [] : inheriting) {
        const slot = lane.feed.stored.slotIn(body!)
        if (slot !== undefined && !isReject(context, lane, slot)) continue
        // With a link, it goes as soon as its row is put right or deleted.
        if (slot !== undefined && lane.feed.linked) context.store.links.remember(identity, lane.feed.id, id, slot)
        return void spared.set(id, lane)
      }
    }),
  )
  return spared
}

/** Takes the values that the rules now leave out or mask out of these documents. */
export async function redact(context: Context, outlet: Outlet, kept: ReadonlyMap<string, Lane>): Promise<void> {
  const { stage, writer, store } = context
  const owed = [...kept].filter(([, lane]) => lane.inherited === 'redact')
  if (owed.length === 0) return
  const rewritten = new Set<string>()
  outlet.watchers.push(rewritten)
  try {
    await writer.barrier()
    const bodies = await outlet.destination.get(owed.map(([id]) => id))
    owed.forEach(([id, lane], at) => {
      const { feed } = lane
      const body = bodies[at]
      if (body === undefined || rewritten.has(id)) return
      // The row may have been put right a moment ago, and this be its new document.
      const link = store.links.holder(outlet.destination.identity, id)
      const slot = link ? link.slot : feed.keyed ? (feed.stored.slotIn(body) ?? feed.slotOf(id)) : undefined
      const redacted =
        slot === undefined || link?.live === 0 || isReject(context, lane, slot) ? feed.stored.redact(body) : undefined
      if (redacted !== undefined) stage.putAside(lane, id, redacted)
    })
    writer.flush()
  } finally {
    outlet.watchers.splice(outlet.watchers.indexOf(rewritten), 1)
  }
}

/** Of documents whose ids name a row, those whose row is a reject. */
export function ofRejects(context: Context, lane: Lane, ids: ReadonlyMap<Slot, { id: string }>): [string, Lane][] {
  if (lane.rejects === 0 || lane.inherited !== 'redact') return []
  return [...ids].flatMap(([slot, { id }]): [string, Lane][] => (isReject(context, lane, slot) ? [[id, lane]] : []))
}
