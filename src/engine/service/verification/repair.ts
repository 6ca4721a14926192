import type { IndexVerdict, RepairOutcome, RepairPreview, RepairRequest, Verification } from '../../api/verification'
import { MillraceError, type Problem } from '../../errors'
import { awaitRequest, startRun } from '../../run'
import type { RunRequest } from '../../store'
import { wrongIn } from '../../summaries/verification'
import { conclude } from '../../verify'
import { masked, repairOf, toDifference, toSuspect, type StoredDifference } from '../../verify/differences'
import { checkTotals, outcomeOf, recount } from '../../verify/examine'
import { History } from '../../verify/history'
import { keyOfRow, type IndexUnderCheck, type Suspect, type Verdict } from '../../verify/index-under-check'
import { REASONS } from '../../verify/reasons'
import { Rechecker } from '../../verify/recheck'
import { VerifySession, type VerifyContext } from '../../verify/session'

const BATCH = 20_000

interface RepairCase extends Suspect {
  difference: StoredDifference
}

/** The differences that the request names and that are still open, in pages. */
function* chosen(history: History, { id }: Verification, { only }: RepairRequest): Iterable<StoredDifference[]> {
  const named = only && new Set(only)
  for (const page of history.pages(id, BATCH)) yield page.filter((one) => !one.repaired && (named?.has(one.n) ?? true))
}

const deletes = ({ kind }: Pick<Verdict, 'kind'>): boolean => kind === 'extra' || kind === 'misrouted'

export function previewRepair(history: History, verification: Verification, request: RepairRequest): RepairPreview {
  const preview: RepairPreview = { writes: 0, deletes: 0, needConsent: 0 }
  const owned = new Set(
    verification.indices.filter((one) => one.owned || request.deleteUnowned).map((one) => one.index),
  )
  for (const page of chosen(history, verification, request)) {
    for (const one of page) {
      if (one.kind === 'rejected') preview.rejected = (preview.rejected ?? 0) + 1
      else if (!deletes(one)) preview.writes++
      else preview[owned.has(one.index) ? 'deletes' : 'needConsent']++
    }
  }
  return preview
}

/**
 * Has each row read again and written by the task's own writer, so that no newer change is overwritten, and then
 * checks the same documents again.
 */
export async function repair(given: VerifyContext, id: string, request: RepairRequest): Promise<Verification> {
  const history = new History(given.store)
  const { signal, release } = history.attend(id, given.signal)
  const site = { ...given, signal }
  try {
    const verification = history.get(id)
    const indices = verification.indices.filter((verdict) => wrongIn(verdict) > 0)
    if (indices.length === 0) return verification
    const scope = { ...verification.options, indices: indices.map((verdict) => verdict.index) }
    await VerifySession.open(site, scope, (session) =>
      new Repairer(site, session, history, verification, request).run(indices),
    )
    return history.save(conclude(verification, site)) ?? verification
  } finally {
    release()
  }
}

class Repairer {
  private readonly outcome: RepairOutcome = { at: Date.now(), written: 0, deleted: 0, alreadyRight: 0, left: [] }

  constructor(
    private readonly site: VerifyContext,
    private readonly session: VerifySession,
    private readonly history: History,
    private readonly verification: Verification,
    private readonly request: RepairRequest,
  ) {}

  async run(indices: IndexVerdict[]): Promise<void> {
    const { session, history, verification } = this
    const subjects = new Map<IndexVerdict, IndexUnderCheck>()
    for (const verdict of indices) {
      const index = session.plan.indices.find(({ spec }) => spec.name === verdict.index)
      const subject = index && (await session.subject(index))
      if (!subject || (verdict.identity ?? subject.destination.identity) !== subject.destination.identity) continue
      subjects.set(verdict, subject)
      Object.assign(verdict, { identity: subject.destination.identity, owned: subject.destination.owned })
    }
    for (const page of chosen(history, verification, this.request)) {
      const begun = []
      for (const verdict of indices) {
        const subject = subjects.get(verdict)
        const own = page.filter(({ index }) => index === verdict.index)
        const unread = session.problemsOf(verdict.index)[0]
        if (subject) begun.push(await this.begin(subject, own))
        else this.record(own.map((one) => this.left(one, unread ?? REASONS.replaced)))
      }
      const repairs = begun.map(({ wanted }) => wanted).filter(({ rows, extras }) => rows.length + extras.length > 0)
      if (repairs.length > 0) await send(this.site, { kind: 'repair', repairs })
      for (const { finish } of begun) await finish()
    }
    for (const [verdict, subject] of subjects) await this.reassess(verdict, subject)
    verification.lastRepair = this.outcome
  }

  /** What was true at the verification may not be now, so everything is looked at once more before it is touched. */
  private async begin(
    subject: IndexUnderCheck,
    differences: StoredDifference[],
  ): Promise<{ wanted: ReturnType<typeof repairOf>; finish(): Promise<void> }> {
    const rechecker = new Rechecker(subject, this.session)
    const mayDelete = subject.destination.owned || this.request.deleteUnowned === true
    const cases = differences.map((difference): RepairCase => ({ ...toSuspect(subject, difference), difference }))
    const before = await verdictsOf(rechecker, cases, (some) => rechecker.glance(some))
    const doable = (verdict: Verdict): boolean =>
      verdict.kind === 'extra' ? mayDelete : verdict.kind === 'missing' || verdict.kind === 'different'
    // Without a key, a row that has been corrected has another name, and only a new reading of the table finds it.
    const renamed = (one: RepairCase): boolean => one.id === '' && !one.dataset!.keyed && before.get(one)!.length === 0
    const tried = new Set(cases.filter((one) => before.get(one)!.some(doable) || renamed(one)))
    const wanted = repairOf(subject, [...[...before.values()].flat().filter(doable), ...cases.filter(renamed)])

    const finish = async (): Promise<void> => {
      const after = await verdictsOf(rechecker, [...tried], (some) => rechecker.settle(some))
      const wrong = (one: RepairCase): Verdict | undefined => (after.get(one) ?? before.get(one)!)[0]
      const copies = cases.filter(({ difference }) => difference.kind === 'misrouted')
      const copyOf = ({ id, difference }: RepairCase): { id: string; routing: string } => ({
        id,
        routing: difference.routing!,
      })
      // A copy goes only once the document is right where it belongs.
      const doomed = copies.filter((one) => mayDelete && !wrong(one))
      await subject.destination.audit?.removeMisrouted(doomed.map(copyOf))
      this.record(
        cases.map((one) => {
          const { difference } = one
          const verdict = wrong(one)
          const copy = difference.kind === 'misrouted'
          if (verdict) return this.left(difference, reasonOf(verdict, tried.has(one)), copy ? undefined : verdict)
          if (copy && !mayDelete) return this.left(difference, REASONS.notOwned)
          const deleted = copy || before.get(one)!.some(deletes)
          this.outcome[deleted ? 'deleted' : tried.has(one) ? 'written' : 'alreadyRight']++
          this.verification.repaired++
          return { ...difference, reason: undefined, repaired: true }
        }),
      )
    }
    return { wanted, finish }
  }

  private left(difference: StoredDifference, reason: Problem, now?: Verdict): StoredDifference {
    const { code, message, remedy } = reason
    const { left } = this.outcome
    // A second look at a rejected row does not read its last good document.
    const fresh = now && !(now.kind === 'rejected' && difference.kind === 'rejected')
    const updated = { ...(fresh ? toDifference(now, difference.index) : difference), n: difference.n }
    const quiet = masked({ ...updated, reason: { code, message, remedy } })
    const alike = left.find((one) => one.reason.code === code)
    if (alike) alike.count++
    else left.push({ count: 1, reason: quiet.reason })
    return this.verification.options.mask ? quiet : { ...updated, reason: { code, message, remedy } }
  }

  private record(differences: StoredDifference[]): void {
    this.history.revise(this.verification.id, differences)
  }

  private async reassess(verdict: IndexVerdict, subject: IndexUnderCheck): Promise<void> {
    const { session, site } = this
    const { id, options } = this.verification
    Object.assign(verdict, this.history.tally(id, verdict.index))
    // An index that was not compared to its end has no outcome yet.
    if (verdict.outcome === 'pending') return
    const counts = options.slice ? undefined : await recount(subject, session, verdict)
    if (wrongIn(verdict) > 0) return
    verdict.ranges = undefined
    if (verdict.totals) await checkTotals(site.task, subject, session, verdict)
    // What a sample has found stands for more that it has not.
    const sampled = options.level === 'sample' && verdict.compared < (verdict.targetCount ?? 0)
    verdict.outcome = sampled ? 'differ' : outcomeOf(verdict, counts, options.level)
  }
}

function reasonOf({ kind, reason }: Verdict, tried: boolean): Problem {
  if (reason) return reason
  if (kind === 'kept') return REASONS.kept
  if (kind === 'unverified') return REASONS.changing
  return tried ? REASONS.undone : REASONS.notOwned
}

/** For each case, the verdicts on its document, or on its row if it names no document. */
async function verdictsOf(
  rechecker: Rechecker,
  cases: RepairCase[],
  judge: (suspects: Suspect[]) => Promise<Verdict[]>,
): Promise<Map<RepairCase, Verdict[]>> {
  const found = new Map<RepairCase, Verdict[]>()
  for (const part of rechecker.batches(cases)) {
    const [byId, byRow] = [new Map<string, Verdict[]>(), new Map<string, Verdict[]>()]
    for (const verdict of await judge(part)) {
      const lost = verdict.kind === 'rejected' && verdict.rivals !== undefined
      if (!lost) byId.set(verdict.id, [verdict])
      if (!byRow.get(keyOfRow(verdict))?.push(verdict)) byRow.set(keyOfRow(verdict), [verdict])
    }
    for (const one of part) found.set(one, (one.id === '' ? byRow.get(keyOfRow(one)) : byId.get(one.id)) ?? [])
  }
  return found
}

/** To the running task, or to a run that takes the lease for this alone. */
async function send({ store, task, standbys, signal }: VerifyContext, request: RunRequest): Promise<void> {
  if (await awaitRequest(store, task.name, request, signal)) return
  const run = startRun({ definition: { task, standbys }, store, purpose: { kind: 'requests', request } })
  const stop = (): void => void run.stop()
  signal?.addEventListener('abort', stop)
  const { state } = await run.ended
  signal?.removeEventListener('abort', stop)
  signal?.throwIfAborted()
  if (state.kind === 'failed') throw MillraceError.from(state.problem)
}
