// Makes the documents of some rows from all over a table, by the scan that a load uses, and writes none.
import type { PlannedDataset } from '../datasets/base-dataset'
import { collision } from '../datasets/entries'
import { sha256 } from '../documents/ids'
import { CODE_OVERDUE } from '../documents/rule-error'
import { MillraceError, problem, type Problem } from '../errors'
import type { Judge } from '../model/judge'
import type { Entry, Range, RowKey } from '../model/plan'
import type { Spread } from '../model/spread'

const MOST_RANGES = 20
const FEWEST_IN_RANGE = 10
/** Custom code may take long over each row, and cannot be stopped within a page. */
const FIRST_ROWS_OF_CODE = 2
/** Where a filter leaves less than this share of the rows, that many times more are looked at. */
const SPARSE = 50
const MOST_BYTES = 32 << 20
/** The trial ends after this long, once it has this many rows. */
const ENOUGH = { ms: 3000, rows: 200 }
/** It ends after this long in any case, and waits no longer for one answer. */
const PATIENCE_MS = 8000

/** What a rule makes of one row. */
export interface Outcome {
  /** A digest of each document's body, by its id. None if the row is filtered out, dropped or rejected. */
  documents: Map<string, string>
  /** Why the row would be a reject. */
  problem?: Problem
  /** How many rows of the table it stands for. */
  weight: number
}

export interface Trial {
  outcomes: Map<RowKey, Outcome>
  /** Every row was tried. */
  whole: boolean
}

/** One dataset's rule on trial. */
export class RuleTrial {
  private readonly startedAt = Date.now()
  private bytes = 0
  private rows = 0
  private overdue = 0

  constructor(
    readonly dataset: PlannedDataset,
    private readonly judge?: Judge,
  ) {}

  /** Tries about `rows` rows. Throws `query-failed` if the source is too slow. */
  async sample(rows: number): Promise<Trial> {
    const trial: Trial = { outcomes: new Map(), whole: true }
    const { trees } = this.dataset.compiledRule
    for (const [part, { filter }] of trees.entries()) {
      const share = Math.ceil(rows / trees.length)
      let tried = await this.samplePart(part, share)
      if (filter && this.dataset.keyed && !tried.whole && tried.outcomes.size <= share / SPARSE && !this.spent)
        tried = await this.samplePart(part, share, SPARSE)
      for (const [rowKey, outcome] of tried.outcomes) trial.outcomes.set(rowKey, outcome)
      trial.whole &&= tried.whole
    }
    const taken = new Set<string>()
    for (const outcome of trial.outcomes.values()) {
      const twice = [...outcome.documents.keys()].find((id) => taken.size === taken.add(id).size)
      if (twice !== undefined) Object.assign(outcome, { documents: new Map(), problem: collision(twice) })
    }
    if (this.rows === 0 && this.spent) throw tooSlow()
    return trial
  }

  /** The outcomes of rows that the sample of another rule holds, as far as the time allows. */
  async read(rowKeys: readonly RowKey[]): Promise<Map<RowKey, Outcome>> {
    const outcomes = new Map<RowKey, Outcome>()
    const until = Date.now() + ENOUGH.ms
    for (
      let at = 0, size = FIRST_ROWS_OF_CODE;
      at < rowKeys.length && Date.now() < until && !this.endless;
      size *= 10
    ) {
      const { entries, count } = await promptly(this.dataset.readSome(rowKeys.slice(at, at + size)))
      for (const entry of entries) outcomes.set(entry.rowKey, this.outcomeOf(entry))
      at += count
    }
    return outcomes
  }

  private get spent(): boolean {
    const limit = this.rows < ENOUGH.rows ? PATIENCE_MS : ENOUGH.ms
    return this.endless || this.bytes > MOST_BYTES || Date.now() - this.startedAt > limit
  }

  /** Each such row holds up the whole process for a moment. */
  private get endless(): boolean {
    return this.overdue >= FIRST_ROWS_OF_CODE
  }

  private async samplePart(part: number, rows: number, widening = 1): Promise<Trial> {
    const { compiledRule } = this.dataset
    const parts = Math.max(1, Math.min(MOST_RANGES, Math.floor(rows / FEWEST_IN_RANGE)))
    const width = Math.ceil(rows / parts) * widening
    const spread = await promptly(this.spread(part, parts, width))
    const { ranges } = spread
    const outcomes = new Map<RowKey, Outcome>()
    let [ended, covered] = [0, 0]
    for (const range of scattered(ranges)) {
      if (this.spent) break
      const before = outcomes.size
      const done = await this.scan({ ...range, part }, (2 * rows) / ranges.length, outcomes)
      if (done) ended++
      // A filter hides rows of the range, which stand for their share of the table all the same.
      covered +=
        done && compiledRule.trees[part]!.filter && spread.partial && range.upTo ? width : outcomes.size - before
    }
    const whole = ended === ranges.length && !spread.partial
    const weight = whole ? 1 : Math.max(1, spread.rows / Math.max(1, covered))
    for (const outcome of outcomes.values()) outcome.weight = weight
    return { outcomes, whole }
  }

  /** Where the source gives no short ranges, the first rows of long ones are read. */
  private async spread(part: number, parts: number, width: number): Promise<Spread> {
    const { keyed, compiledRule } = this.dataset
    const { table } = compiledRule.trees[part]!
    const { source } = compiledRule.schemaCache
    if (keyed && source.spread) return source.spread(table, parts, width)
    return { ranges: (await this.dataset.split(parts)).filter((range) => range.part === part), rows: table.rows }
  }

  /** Gives whether it came to the end of the range, before it had more than `most` rows. */
  private async scan(range: Range, most: number, outcomes: Map<RowKey, Outcome>): Promise<boolean> {
    const cautious = this.dataset.compiledRule.code && this.rows === 0
    const pages = this.dataset.scan(range, cautious ? FIRST_ROWS_OF_CODE : Math.ceil(most) + 1)
    const enough = outcomes.size + most
    try {
      for (let page = await promptly(pages.next()); !page.done; page = await promptly(pages.next())) {
        for (const entry of page.value.entries) outcomes.set(entry.rowKey, this.outcomeOf(entry))
        if (page.value.rest && (this.spent || outcomes.size > enough)) return false
      }
      return true
    } finally {
      // This waits behind a read that is overdue, which only closing the source ends.
      pages.return?.().catch(() => undefined)
    }
  }

  private outcomeOf({ docs, problem: failure }: Entry): Outcome {
    this.rows++
    if (failure?.message === CODE_OVERDUE) this.overdue++
    const documents = new Map<string, string>()
    for (const { id, body } of docs) {
      if (body === null) continue
      this.bytes += body.length
      const refusal = this.judge?.(body)
      if (refusal) return { documents: new Map(), problem: problem('document-refused', refusal), weight: 1 }
      documents.set(id, sha256(body))
    }
    return { documents, problem: failure, weight: 1 }
  }
}

/** In an order whose every start reaches over the whole list. */
function scattered<Item>(items: readonly Item[]): Item[] {
  const turn = (at: number): number => (at * Math.SQRT2) % 1
  return [...items.entries()].sort(([one], [other]) => turn(one) - turn(other)).map(([, item]) => item)
}

const tooSlow = (): MillraceError =>
  new MillraceError('query-failed', `The server gave no rows within ${PATIENCE_MS / 1000} s.`)

function promptly<T>(answer: Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(tooSlow()), PATIENCE_MS)
    answer.then(resolve, reject).finally(() => clearTimeout(timer))
  })
}
