import { setTimeout as sleep } from 'node:timers/promises'
import { problem } from '../errors'
import { chunks, readExpected, readRows, type Made } from './expected'
import { Found } from './found'
import {
  keyOfRow,
  type SourceRow,
  type IndexUnderCheck,
  type VerifyEnvironment,
  type Suspect,
  type Verdict,
} from './index-under-check'

/** Suspects to settle at once. */
export const RECHECK_BATCH = 2000
/** A row that flips between two states looks stuck in one look out of four, so it takes this many to believe it. */
export const STEADY_LOOKS = 9
/** Each look at a table without a key reads all of it. */
const STEADY_SCANS = 2
const MOST_CHANGES = 6
const BETWEEN_LOOKS_MS = 15
/** How long to give a writer that cannot be asked: a run on another machine, or another tool. */
const GRACE_MS = 3000

interface Case {
  suspect: Suspect
  expected?: Made
  /** The digest of the stored document. */
  found?: string
  /** The rows that make the same id, and do not get it. */
  losers: Made[]
  /** Looks since either side last changed, all after the writer had caught up. */
  steady: number
  changes: number
}

const matches = ({ fields }: Made): boolean => fields?.length === 0

/** Tells real differences from writes that are still on their way. */
export class Rechecker {
  /** The source's position when a writer that cannot be asked was last given time. */
  private gracedAt?: string

  constructor(
    private readonly subject: IndexUnderCheck,
    private readonly around: VerifyEnvironment,
  ) {}

  /** Gives a verdict for each suspect that is wrong or never settles. */
  async settle(suspects: Suspect[]): Promise<Verdict[]> {
    const { around, subject } = this
    const verdicts: Verdict[] = []
    if (suspects.length === 0) return verdicts
    const start = await around.position()
    let open = await this.look(await this.open(suspects, verdicts), verdicts)
    while (open.length > 0) {
      if (open.some((one) => one.steady === 0)) await this.awaitWriter()
      else await sleep(BETWEEN_LOOKS_MS)
      around.signal.throwIfAborted()
      open = await this.look(open, verdicts)
      const quiet = start !== undefined && start === (await around.position())
      const decided: Case[] = []
      open = open.filter((one) => {
        const needed = quiet ? 1 : subject.datasetsToScan(one.suspect).length > 0 ? STEADY_SCANS : STEADY_LOOKS
        if (one.steady >= needed) decided.push(one)
        else if (one.changes >= MOST_CHANGES) verdicts.push({ ...one.suspect, kind: 'unverified' })
        else return true
        return false
      })
      for (const verdict of await this.judgeAll(decided)) verdicts.push(verdict)
    }
    return verdicts
  }

  /** The verdicts of one look, which may catch a write on its way. */
  async glance(suspects: Suspect[]): Promise<Verdict[]> {
    const verdicts: Verdict[] = []
    const open = await this.look(await this.open(suspects, verdicts), verdicts)
    return [...verdicts, ...(await this.judgeAll(open))]
  }

  /** In batches, except that each batch would cost a dataset that has to be read whole a few scans. */
  batches<Item extends Suspect>(suspects: Item[]): Iterable<Item[]> {
    const scans = suspects.some((suspect) => this.subject.datasetsToScan(suspect).length > 0)
    return chunks(suspects, scans ? suspects.length : RECHECK_BATCH)
  }

  /** A suspect without an id gives a case for each of its row's documents, or else a verdict at once. */
  private async open(suspects: Suspect[], verdicts: Verdict[]): Promise<Case[]> {
    const { subject } = this
    const documents = suspects.filter(({ id }) => id !== '').map((suspect) => ({ ...suspect }))
    const rows = new Map(suspects.filter(({ id }) => id === '').map((suspect) => [keyOfRow(suspect), suspect]))
    const whole = new Set([...rows.values()].flatMap((row) => subject.datasetsToScan(row)))
    for await (const [dataset, entries] of readRows(subject, [...rows.values()], whole, this.around.signal)) {
      verdicts.push(...subject.rejected(dataset, entries).filter((verdict) => rows.has(keyOfRow(verdict))))
      for (const entry of entries) {
        const row = entry.problem ? undefined : rows.get(keyOfRow({ dataset, rowKey: entry.rowKey }))
        if (row) documents.push(...subject.idsOf(dataset, entry).map((id) => ({ ...row, id })))
      }
    }
    return documents.map((suspect) => ({ suspect, losers: [], steady: 0, changes: -1 }))
  }

  private async awaitWriter(): Promise<void> {
    const { around } = this
    if (await around.catchUp()) return
    const position = await around.position()
    if (position === undefined || position !== this.gracedAt) await sleep(GRACE_MS)
    this.gracedAt = position
  }

  /**
   * Reads the target, then the source. Gives the cases in which the target matches neither this read nor the last.
   * What no writer would change gets its verdict at once.
   */
  private async look(cases: Case[], verdicts: Verdict[]): Promise<Case[]> {
    const { subject } = this
    const ids = new Set(cases.map(({ suspect }) => suspect.id))
    const stored = await Found.read(subject, [...ids])
    // An id can pass from one row to another, so the row that holds it now is asked too.
    const holders = cases.map(({ suspect }) => subject.suspect(suspect.id))
    const { made, rejected } = await readExpected(
      subject,
      stored,
      ids,
      [...cases.flatMap(({ suspect }) => [suspect, ...(suspect.rivals ?? [])]), ...holders],
      new Set(
        cases.flatMap(({ suspect }) =>
          suspect.dataset || stored.digest(suspect.id) ? subject.datasetsToScan(suspect) : [],
        ),
      ),
      this.around.signal,
    )
    return cases.filter((one, at) => {
      const { suspect } = one
      const found = stored.digest(suspect.id)
      const makers = made.get(suspect.id) ?? []
      const maker = this.winnerOf(makers, holders[at]!)
      const failed = maker ? undefined : (rejected.get(keyOfRow(suspect)) ?? rejected.get(keyOfRow(holders[at]!)))
      if (failed) verdicts.push({ ...failed, id: suspect.id, stale: found !== undefined })
      else if (!maker && found !== undefined && subject.mayBeRight(suspect)) verdicts.push({ ...suspect, kind: 'kept' })
      else return this.stays(one, maker, makers, found)
      return false
    })
  }

  private winnerOf(makers: Made[], holder: Suspect): Made | undefined {
    if (makers.length < 2) return makers[0]
    const linked = makers.find((one) => keyOfRow(one) === keyOfRow(holder))
    return linked ?? makers.find(matches) ?? makers[0]
  }

  /** Notes what a look has shown, and gives whether the case is still open. */
  private stays(one: Case, maker: Made | undefined, makers: Made[], found: string | undefined): boolean {
    const { subject } = this
    const first = one.changes < 0
    one.losers = makers.filter((other) => other !== maker)
    for (const { dataset } of one.losers) if (!subject.options.filledHere) subject.failing.add(dataset)
    if (maker) Object.assign(one.suspect, { dataset: maker.dataset, rowKey: maker.rowKey, rivals: one.losers })
    const right = (maker ? matches(maker) : found === undefined) || (!first && one.expected?.digest === found)
    if (right && one.losers.length === 0) return false
    const unchanged = !first && maker?.digest === one.expected?.digest && found === one.found
    Object.assign(
      one,
      { expected: maker, found },
      unchanged ? { steady: one.steady + 1 } : { steady: 0, changes: one.changes + 1 },
    )
    return true
  }

  /** After an edit, a rejected row's last good document may have an id that today's rule would not give. */
  private async judgeAll(cases: Case[]): Promise<Verdict[]> {
    const { subject } = this
    const unmade = cases.flatMap(({ suspect, expected }) => (expected ? [] : suspect.id))
    const stored = await Found.read(subject, unmade)
    const named = new Map<string, SourceRow[]>()
    for await (const [id, body] of stored.bodies(unmade)) named.set(id, subject.rowsNamedIn(body))
    const rows = [...named.values()].flat()
    const { rejected } = await readExpected(subject, stored, new Set(), rows, new Set(), this.around.signal)
    return cases.flatMap((one) => {
      const [failed] = named.get(one.suspect.id)?.flatMap((row) => rejected.get(keyOfRow(row)) ?? []) ?? []
      return failed ? { ...failed, id: one.suspect.id, stale: true } : this.judge(one)
    })
  }

  private judge({ suspect, expected, found, losers }: Case): Verdict[] {
    const { subject } = this
    const { id, dataset, rowKey, page } = suspect
    const own = { id, dataset, rowKey, page }
    if (expected === undefined) return [{ ...own, kind: subject.mayBeRight(suspect) ? 'kept' : 'extra' }]
    const winner = { dataset: dataset!, rowKey: rowKey! }
    const taken = problem('id-collision', `The id "${id}" already belongs to row ${rowKey} of ${winner.dataset.label}.`)
    const verdicts = losers.map((row): Verdict => ({
      kind: 'rejected',
      id,
      dataset: row.dataset,
      rowKey: row.rowKey,
      rivals: [winner],
      reason: taken,
    }))
    if (matches(expected)) return verdicts
    const wrong = { ...own, digest: expected.digest, reason: subject.refusal(own) }
    if (found === undefined) return [{ ...wrong, kind: 'missing' }, ...verdicts]
    return [{ ...wrong, kind: 'different', fields: expected.fields }, ...verdicts]
  }
}
