// A target that cannot fence lets a lost request overwrite what came after it. So whatever such a request may have
// touched is read again once it can land no more.
import type { Context } from './context'
import type { Cause, Lane } from './lane'
import type { Ticket } from './ledger'
import type { Pending } from './write-queue'

export function recheckLost(context: Context, writes: readonly Pending<Cause>[], lateWriteMs: number): void {
  const owed = new Map<Lane, { slots: string[] }>()
  for (const { cause } of writes) {
    if (!owed.has(cause.lane)) owed.set(cause.lane, { slots: [] })
    owed.get(cause.lane)!.slots.push(cause.slot)
  }
  for (const [lane, work] of owed) lane.taken.add(work)
  at(context, context.supervisor.clock.now() + lateWriteMs, (ticket) => {
    for (const [lane, work] of owed) {
      for (const slot of work.slots) context.agenda.reread(lane, slot, ticket)
      lane.taken.delete(work)
    }
  })
}

/** After a run that did not end cleanly, whose requests are not known. */
export function recheckAll(context: Context, lanes: Lane[]): void {
  if (context.supervisor.clock.now() >= context.lateUntil()) return
  context.note('info', 'The last run was cut off, and its requests may still land. The tables will be read again.')
  for (const lane of lanes) lane.suspect = true
  at(context, context.lateUntil(), (ticket) => {
    for (const lane of lanes) {
      context.agenda.rescan(lane, true, ticket)
      lane.suspect = false
    }
  })
}

function at({ supervisor, agenda }: Context, time: number, owe: (ticket: Ticket) => void): void {
  const ticket = agenda.ledger.hold()
  supervisor.spawn(async () => {
    while (supervisor.clock.now() < time) await supervisor.sleep(time - supervisor.clock.now())
    owe(ticket)
    agenda.ledger.release(ticket)
  })
}
