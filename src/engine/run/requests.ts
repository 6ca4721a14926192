import { setTimeout as sleep } from 'node:timers/promises'
import type { Lane } from '../pipeline/lane'
import type { Pipeline } from '../pipeline/pipeline'
import type { Repair, RunRequest, Store } from '../store'

const POLL_MS = 50
const LIVENESS_POLLS = 10

/** Posts a request and waits until it is done. Gives false, with the request withdrawn, if no run holds the task. */
export async function awaitRequest(
  store: Store,
  task: string,
  request: RunRequest,
  signal?: AbortSignal,
): Promise<boolean> {
  const { mailbox } = store.task(task)
  const n = mailbox.post(request)
  try {
    for (let polls = 0; mailbox.holds(n); polls++) {
      if (polls % LIVENESS_POLLS === 0 && !store.locked(task)) return !mailbox.holds(n)
      await sleep(POLL_MS)
      signal?.throwIfAborted()
    }
    return true
  } finally {
    mailbox.remove(n)
  }
}

/** Puts the request's work on the pipeline's agenda. */
export async function carryOut(pipeline: Pipeline, request: RunRequest): Promise<void> {
  const { layout, agenda, planning } = pipeline
  if (request.kind === 'reload' || request.kind === 'reopen') {
    layout.doubt()
    await planning.refresh()
  }
  if (request.kind === 'reload') {
    const named = (lane: Lane): boolean => request.indices?.includes(lane.outlet.label) ?? true
    for (const lane of layout.lanes.filter(named)) if (lane.loaded || !lane.pass) agenda.rescan(lane, true)
  } else if (request.kind === 'retry-rejects' && request.only) {
    const lanes = new Map(layout.lanes.map((lane) => [JSON.stringify([lane.outlet.label, lane.feed.label]), lane]))
    for (const { index, table, key } of request.only) {
      const lane = lanes.get(JSON.stringify([index, table]))
      if (lane) agenda.reread(lane, key)
    }
  } else if (request.kind === 'retry-rejects') {
    for (const lane of layout.lanes)
      for (const slots of pipeline.stage.rejected(lane)) await reread(pipeline, lane, slots)
  } else if (request.kind === 'repair') {
    for (const one of request.repairs) await repair(pipeline, one)
  }
}

async function repair(pipeline: Pipeline, { index, rows, extras }: Repair): Promise<void> {
  const outlet = [...pipeline.layout.outlets.values()].find((one) => one.label === index)
  if (!outlet) return
  for (const { feed, slot } of rows) {
    const lane = outlet.lanes.get(feed)
    if (lane) await reread(pipeline, lane, [slot])
  }
  // An unkeyed feed can only be put right as a whole.
  if (extras.length > 0)
    for (const lane of outlet.lanes.values()) if (!lane.feed.keyed) pipeline.agenda.rescan(lane, true)
  await pipeline.agenda.ledger.barrier()
  // The documents of a table that is paused look like extra ones.
  const orphans = (): boolean => !outlet.incomplete && [...outlet.lanes.values()].every((lane) => !lane.retired)
  await pipeline.sweeper.examine(outlet, extras, { owned: true, orphans })
  if (extras.length > 0 && outlet.extras) pipeline.agenda.sweep(outlet, { feeds: [] })
}

async function reread({ agenda, supervisor }: Pipeline, lane: Lane, slots: string[]): Promise<void> {
  for (const slot of slots) agenda.reread(lane, slot)
  while (agenda.crowded && supervisor.active) await agenda.bell.wait()
}
