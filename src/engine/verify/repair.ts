import type { RepairPreview, RepairRequest, Verification } from '../api/verification'
import { MillraceError } from '../errors'
import { awaitRequest, startRun } from '../run'
import type { Repair, RunRequest } from '../store'
import { conclude } from '.'
import { checkTotals, recount, toDifference, wrongIn } from './examine'
import { History, type StoredDifference } from './history'
import { RECHECK_BATCH, Rechecker } from './recheck'
import type { Subject } from './subject'
import { Workbench, type Site } from './workbench'

const BATCH = 20_000

/** The differences that the request names and that are still open, in pages, with those that lack consent apart. */
function* chosen(
  history: History,
  verification: Verification,
  { only, deleteUnowned }: RepairRequest,
): Iterable<{ allowed: StoredDifference[]; withheld: number }> {
  const named = only && new Set(only)
  const owned = new Set(verification.indices.filter((one) => one.owned || deleteUnowned).map((one) => one.index))
  for (const page of history.pages(verification.id, BATCH)) {
    const open = page.filter((one) => !one.repaired && (named?.has(one.n) ?? true))
    // An unverified document whose row has gone would be deleted by its repair.
    const allowed = open.filter((one) => owned.has(one.index) || one.kind === 'missing' || one.kind === 'different')
    yield { allowed, withheld: open.length - allowed.length }
  }
}

export function previewRepair(history: History, verification: Verification, request: RepairRequest): RepairPreview {
  const preview = { writes: 0, deletes: 0, needConsent: 0 }
  for (const { allowed, withheld } of chosen(history, verification, request)) {
    for (const { kind } of allowed) preview[kind === 'extra' ? 'deletes' : 'writes']++
    preview.needConsent += withheld
  }
  return preview
}

/**
 * Has each row read again and written by the task's own writer, so that no newer change is overwritten, and then
 * checks the same documents again.
 */
export async function repair(site: Site, id: string, request: RepairRequest): Promise<Verification> {
  const history = new History(site.store)
  const unlock = history.lock(id)
  try {
    const verification = history.get(id)
    const indices = verification.indices.filter((verdict) => wrongIn(verdict) > 0)
    if (indices.length === 0) return verification
    await Workbench.open(
      site,
      indices.map((verdict) => verdict.index),
      async (bench) => {
        const subjects = new Map<string, Subject>()
        for (const index of bench.plan.indices) {
          const subject = await bench.subject(index)
          if (subject) subjects.set(index.spec.name, subject)
        }
        for (const { allowed } of chosen(history, verification, request)) {
          const groups = [...subjects].map(([index, subject]) => ({
            index,
            subject,
            own: allowed.filter((one) => one.index === index),
          }))
          const repairs = groups.filter(({ own }) => own.length > 0).map(({ index, own }) => repairOf(index, own))
          if (repairs.length > 0) await send(site, { kind: 'repair', repairs })
          for (const { subject, own } of groups)
            verification.repaired += await recheck(bench, subject, history, verification, own)
        }
        for (const verdict of indices) {
          const subject = subjects.get(verdict.index)
          if (!subject) continue
          Object.assign(verdict, history.tally(id, verdict.index))
          if (wrongIn(verdict) > 0) continue
          verdict.ranges = undefined
          const counts = verification.options.slice ? 'agree' : await recount(subject, bench, verdict)
          const totalsAgree = !verdict.totals || (await checkTotals(site.task, subject, bench, verdict))
          // What a sample has found stands for more that it has not.
          const sampled = verification.options.level === 'sample' && verdict.compared < (verdict.targetCount ?? 0)
          verdict.outcome = !totalsAgree || sampled ? 'differ' : counts === 'agree' ? 'agree' : 'changing'
        }
      },
    )
    conclude(verification, site)
    history.save(verification)
    return verification
  } finally {
    unlock()
  }
}

function repairOf(index: string, differences: StoredDifference[]): Repair {
  const rows: Repair['rows'] = []
  const extras: string[] = []
  for (const { kind, id, feed, key } of differences) {
    if (feed !== undefined && key !== undefined && kind !== 'extra') rows.push({ feed, slot: key })
    else extras.push(id)
  }
  return { index, rows, extras }
}

/** To the running task, or to a run that takes the lease for this alone. */
async function send({ store, task, signal }: Site, request: RunRequest): Promise<void> {
  if (await awaitRequest(store, task.name, request, signal)) return
  const run = startRun({ definition: { task }, store, only: request })
  const stop = (): void => void run.stop()
  signal?.addEventListener('abort', stop)
  const { state } = await run.ended
  signal?.removeEventListener('abort', stop)
  signal?.throwIfAborted()
  if (state.kind === 'failed') throw MillraceError.from(state.problem)
}

/** Gives how many are right now. */
async function recheck(
  bench: Workbench,
  subject: Subject,
  history: History,
  { id, options }: Verification,
  differences: StoredDifference[],
): Promise<number> {
  const rechecker = new Rechecker(subject, bench)
  let repaired = 0
  for (let at = 0; at < differences.length; at += RECHECK_BATCH) {
    const part = differences.slice(at, at + RECHECK_BATCH)
    const suspects = part.map((one) => ({
      id: one.id,
      feed: subject.feeds.find((feed) => feed.id === one.feed),
      slot: one.key,
    }))
    const wrong = new Map((await rechecker.settle(suspects)).map((verdict) => [verdict.id, verdict]))
    const outcome = (one: StoredDifference): Omit<StoredDifference, 'n'> =>
      wrong.has(one.id) ? toDifference(wrong.get(one.id)!, one.index, options.mask) : { ...one, repaired: true }
    history.add(id, part.map(outcome))
    repaired += part.length - wrong.size
  }
  return repaired
}
