import type { Problem } from '../../errors'
import type { RoutedCopy } from '../../model/audit'
import { keyOf, repairOf, toDifference, toSuspect } from '../differences'
import type { IndexUnderCheck, VerifyEnvironment, Suspect, Verdict } from '../index-under-check'
import { REASONS } from '../reasons'
import { Rechecker } from '../recheck'
import { digestOf } from '../spill'
import type { CheckedIndex, Host } from './host'
import type { ScanPosition, Unrepaired } from './positions'
import type { RepairLog } from './repair-log'

/** A walk that has listed this many waits until some have gone, which also ends its rewriting. */
export const MOST_LISTED = 500
/** A document that is wrong again after this many rounds of the same repair has another writer. */
const MOST_RELAPSES = 3

/** By id, what the last rounds have repaired. */
export type RecentRepairs = Map<string, { digest?: string; times: number; round?: number }>

/** One turn of one walk. */
export interface Turn extends VerifyEnvironment {
  host: Host
  log: RepairLog
  index: CheckedIndex
  subject: IndexUnderCheck
  /** The subject's own set, which a turn may add to. */
  ignored: Set<string>
  place: ScanPosition
  relapses: RecentRepairs
  /** Throws if the plan has changed since the turn began. */
  requireSamePlan(): void
}

const asRow = (verdict: Verdict): Suspect => (verdict.kind === 'rejected' ? { ...verdict, id: '' } : verdict)
const fieldsOf = ({ fields = [] }: Verdict): string[] => fields.map(({ path }) => path.split(/[.[]/, 1)[0]!)

/** Repairs what a turn has found, and keeps the list of what it may not or cannot. */
export class AutoRepairer {
  private readonly rechecker: Rechecker
  private owned?: Promise<boolean>

  constructor(private readonly turn: Turn) {
    this.rechecker = new Rechecker(turn.subject, turn)
  }

  get full(): boolean {
    return this.turn.place.unrepaired.length >= MOST_LISTED
  }

  owns(): Promise<boolean> {
    return (this.owned ??= this.turn.host.owns(this.turn.index))
  }

  /** Leaves out what is listed already, here or as a reject that a new reading would not clear. */
  unknown(suspects: Suspect[]): Suspect[] {
    const { subject, place } = this.turn
    const listed = new Set(place.unrepaired.map(keyOf))
    return suspects.filter((suspect) => {
      const { id, dataset, rowKey } = suspect
      const refusal = subject.refusal(suspect)
      if (id === '')
        return !refusal && !listed.has(keyOf({ kind: 'rejected', index: '', id, feed: dataset?.id, key: rowKey }))
      return !listed.has(id) && (!refusal || refusal.code === 'transform-failed')
    })
  }

  async mend(suspects: Suspect[]): Promise<void> {
    const { subject, host, index, log, ignored } = this.turn
    const verdicts = (await this.rechecker.settle(suspects)).filter((verdict) => this.concerns(verdict))
    if (verdicts.length === 0) return
    const owned = verdicts.some(({ kind }) => kind === 'extra') && (await this.owns())
    this.turn.requireSamePlan()
    const due = verdicts.filter((verdict) => {
      if (verdict.kind === 'extra' && !owned) this.list(verdict, REASONS.shared)
      else if (this.relapsed(verdict)) this.list(verdict, REASONS.undone)
      else return true
      return false
    })
    if (due.length === 0) return

    await host.repair(repairOf(subject, due))
    let after = await this.rechecker.settle(due.map(asRow))
    if (await this.learnFields(after)) after = await this.rechecker.glance(after.map(asRow))
    this.turn.requireSamePlan()
    const left = new Map(after.map((verdict) => [verdict.kind === 'rejected' ? verdict.rowKey : verdict.id, verdict]))
    for (const verdict of due) {
      const { kind } = verdict
      const now = left.get(kind === 'rejected' ? verdict.rowKey : verdict.id)
      // A source that gives another document by now is no sign of a repair that failed.
      if (now && now.digest === verdict.digest && this.concerns(now)) {
        this.list(now, now.reason ?? REASONS.undone)
        continue
      }
      this.unlist(verdict)
      const real = kind !== 'different' || fieldsOf(verdict).some((field) => !ignored.has(field))
      const done = !now || now.kind === 'different' ? !now?.reason : false
      if (done && real && (kind === 'missing' || kind === 'different' || kind === 'extra')) log.add(index.label, kind)
    }
  }

  /** A copy goes only once the document is right where it belongs. */
  async mendCopies(copies: RoutedCopy[]): Promise<void> {
    const { subject, index, log } = this.turn
    if (copies.length === 0) return
    const verdictOf = (copy: RoutedCopy): Verdict => ({ ...subject.suspect(copy.id), ...copy, kind: 'misrouted' })
    if (!(await this.owns())) {
      for (const verdict of copies.map(verdictOf)) if (verdict.dataset) this.list(verdict, REASONS.shared)
      return
    }
    const suspects = [...new Set(copies.map(({ id }) => id))].map((id) => ({
      ...subject.suspect(id),
      linksKnown: true,
    }))
    await this.mend(this.unknown(suspects))
    const wrong = new Set((await this.rechecker.settle(suspects)).map(({ id }) => id))
    const doomed = copies.filter(({ id }) => !wrong.has(id) && !(index.incomplete && !subject.suspect(id).dataset))
    this.turn.requireSamePlan()
    await index.destination.audit!.removeMisrouted(doomed)
    log.add(index.label, 'extra', doomed.length)
    const removed = new Set(doomed)
    for (const copy of copies) {
      if (removed.has(copy)) this.unlist(verdictOf(copy))
      else this.list(verdictOf(copy), REASONS.kept)
    }
  }

  /** Takes off the list what has gone. With `retry`, the rest is repaired once more. */
  async recheck(retry: boolean): Promise<void> {
    const { subject, place, index } = this.turn
    // The user has chosen to keep the documents without a row.
    if (index.accepted > (place.allowed ?? 0))
      place.unrepaired = place.unrepaired.filter(
        ({ kind, reason }) => kind !== 'extra' || reason?.code !== REASONS.shared.code,
      )
    place.allowed = index.accepted
    const all = place.unrepaired.map((one) => ({ one, suspect: { ...toSuspect(subject, one), linksKnown: true } }))
    const routed = all.flatMap(({ one: { id, routing } }) => (routing === undefined ? [] : { id, routing }))
    const copies = (await index.destination.audit?.stillMisrouted(routed)) ?? []
    const documents = all.filter(({ one }) => one.kind !== 'misrouted')
    const keyed = documents.filter(({ suspect }) => subject.datasetsToScan(suspect).length === 0)
    const verdicts = (await this.rechecker.glance(keyed.map(({ suspect }) => suspect))).filter((one) =>
      this.concerns(one),
    )
    const open = new Set([
      ...verdicts.map((verdict) => keyOf(toDifference(verdict, ''))),
      ...copies.map((copy) => keyOf({ ...copy, kind: 'misrouted', index: '' })),
    ])
    // A table without a key is not read for this. Its next round sees what has changed in the source.
    const rest = documents.filter((document) => !keyed.includes(document))
    const stored = await subject.stored(rest.map(({ one }) => one.id || '?'))
    rest.forEach(({ one }, at) => {
      if (one.kind === 'rejected' || (stored[at] && digestOf(stored[at])) !== one.digest) open.add(keyOf(one))
    })
    place.unrepaired = place.unrepaired.filter((one) => open.has(keyOf(one)))

    const withheld = place.unrepaired.some(({ reason }) => reason?.code === REASONS.shared.code)
    if (!retry && !(withheld && (await this.owns()))) return
    await this.mend(verdicts.map((verdict) => ({ ...asRow(verdict), linksKnown: true })))
    await this.mendCopies(copies)
  }

  /** A row that keeps changing is written again by the log, and a reject has a list of its own. */
  private concerns(verdict: Verdict): boolean {
    if (verdict.kind === 'kept' || verdict.kind === 'unverified') return false
    const refusal = this.turn.subject.refusal(verdict)
    return !refusal || (verdict.kind !== 'rejected' && refusal.code === 'transform-failed')
  }

  private relapsed({ id, digest, kind }: Verdict): boolean {
    const { relapses, place } = this.turn
    if (kind === 'rejected') return false
    const before = relapses.get(id)
    const times = before && before.digest === digest ? before.times + 1 : 1
    if (before || relapses.size < MOST_LISTED) relapses.set(id, { digest, times, round: place.startedAt })
    return times > MOST_RELAPSES
  }

  /** What differs right after the task's own write, in an index with an ingest pipeline, is that pipeline's doing. */
  private async learnFields(after: Verdict[]): Promise<boolean> {
    const { index, ignored, place, host } = this.turn
    const fields = new Set(after.filter((verdict) => this.concerns(verdict)).flatMap(fieldsOf))
    if (fields.size === 0 || !(await index.destination.audit?.ingests())) return false
    for (const field of fields) ignored.add(field)
    place.ignored = [...ignored]
    host.note(
      'info',
      `The ingest pipeline of ${index.label} changes ${[...fields].join(', ')}. The self-check compares the other fields.`,
    )
    return true
  }

  private list(verdict: Verdict, reason: Problem): void {
    const { place, index, host } = this.turn
    const difference = toDifference(verdict, index.label, true)
    const entry: Unrepaired = { ...difference, reason: difference.reason ?? reason, digest: verdict.digest }
    const at = place.unrepaired.findIndex((one) => keyOf(one) === keyOf(entry))
    if (at >= 0) return void (place.unrepaired[at] = entry)
    if (this.full) return
    if (place.unrepaired.length === 0) place.allowed = index.accepted
    if (place.unrepaired.push(entry) === 1)
      host.note(
        'warning',
        `The self-check found differences in ${index.label} that it does not repair. ${entry.reason!.message}`,
      )
  }

  private unlist(verdict: Verdict): void {
    const { place } = this.turn
    const key = keyOf(toDifference(verdict, ''))
    if (place.unrepaired.length > 0) place.unrepaired = place.unrepaired.filter((one) => keyOf(one) !== key)
  }
}
