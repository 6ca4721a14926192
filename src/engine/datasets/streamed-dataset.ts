import { createHash } from 'node:crypto'
import { fitted, hasAffixes, sha256 } from '../documents/ids'
import { MillraceError, type Problem } from '../errors'
import type { Entry, Dataset, Page, Range, Sample, RowKey, Tally } from '../model/plan'
import type { Row } from '../model/table'
import { createTally } from '../store/tally'
import { collectGarbage, LARGE_BYTES } from '../util/garbage'
import { objectsOf, rowProblem, type Reader, type Text } from './assembly'
import { BaseDataset, type CompiledRule } from './base-dataset'
import { firstBatch } from './batches'
import { rescanHandler } from './change-handlers'
import { codeDocs, collision } from './entries'

const FIRST_PAGE_ROWS = 100
const HASH_DIGITS = 32

/** A document before its occurrences are counted. Without `chosen`, `name` is a hash of its content. */
interface UncountedDocument {
  name: string
  chosen: boolean
  body: Text
  row: Row
}

/** Joining is quicker for a usual row, but would copy a large one. */
function contentHash(part: number, content: string): string {
  if (content.length < LARGE_BYTES) return sha256(`${part}:${content}`)
  collectGarbage()
  return createHash('sha256').update(`${part}:`).update(content).digest('hex')
}

/** Datasets have no `close`, so the tallies of one that is no longer used are closed when it is collected. */
const abandoned = new FinalizationRegistry<Set<Tally>>((tallies) => tallies.forEach((tally) => tally.close()))

/**
 * A table without a key, or a list of queries: each part is one streamed read. A row key is its document's id. Rows that
 * choose no id are named by their content, and equal ones are numbered.
 */
export class StreamedDataset extends BaseDataset implements Dataset {
  readonly keyed = false
  readonly linked: boolean
  private readonly tallies = new Set<Tally>()
  /** The row keys of each part's last whole scan. */
  private readonly finished = new Map<number, Tally>()
  /** The row keys of each part's latest scan since `split`, to find an id that two queries both give. */
  private readonly latest = new Map<number, Tally>()
  private readonly scanning = new Set<Tally>()

  constructor(compiledRule: CompiledRule, shared: boolean) {
    super(compiledRule, shared)
    this.linked = shared || compiledRule.code !== undefined
    if (!compiledRule.queries) this.watch(rescanHandler)
    abandoned.register(this, this.tallies)
  }

  async split(): Promise<Range[]> {
    this.latest.clear()
    return this.compiledRule.trees.map((_, part) => ({ part }))
  }

  async *scan(range: Range, firstRows = FIRST_PAGE_ROWS): AsyncIterableIterator<Page> {
    const { part } = range
    const tally = createTally()
    this.tallies.add(tally)
    this.scanning.add(tally)
    this.latest.set(part, tally)
    try {
      let limit = firstRows
      let at = 0
      const nextPage = async (chunk: Row[]): Promise<Page> => {
        const rows = chunk.slice(at, at + limit)
        const batch = await firstBatch(this.server, rows, (reader, some) => this.draft(reader, part, some))
        if (!batch) return { entries: [], rest: range }
        at += batch.count
        const rivals = [...this.latest].flatMap(([other, theirs]) => (other === part ? [] : theirs))
        const entries = this.numbered(batch.made, tally, rivals)
        limit = Math.min(batch.fits, this.nextLimit(batch.count, entries))
        return { entries, rest: range }
      }
      for await (const chunk of this.stream(part)) for (at = 0; at < chunk.length;) yield nextPage(chunk)
      tally.rest()
      this.finished.set(part, tally)
      yield { entries: [] }
    } finally {
      this.scanning.delete(tally)
      this.closeUnused()
    }
  }

  async read(): Promise<never> {
    throw new MillraceError('unsupported', `${this.label} has no key, so its rows cannot be read one by one.`, {
      remedy: 'Reload it instead.',
    })
  }

  readSome(): Promise<never> {
    return this.read()
  }

  async absent(rowKeys: readonly RowKey[]): Promise<RowKey[]> {
    let left = [...rowKeys]
    for (const part of this.compiledRule.trees.keys()) {
      // After a restart, a part that was loaded before has not been seen by this process.
      if (!this.finished.has(part)) for await (const page of this.scan({ part })) void page
      const counts = this.finished.get(part)!.counts(left)
      left = left.filter((_, at) => counts[at] === 0)
    }
    return left
  }

  async *resolve(): AsyncIterable<RowKey[]> {}

  rowKeyOf(id: string): RowKey | undefined {
    return this.isLinked(id) ? undefined : id
  }

  async count(range?: Range): Promise<number | undefined> {
    const { queries, code } = this.compiledRule
    if (code) return undefined
    if (!queries) return this.server.count(this.roots[0]!)
    const counts = await Promise.all(
      (range ? [queries[range.part]!] : queries).map((sql) => this.server.sql!.count(sql)),
    )
    return counts.reduce((sum, count) => sum + count, 0)
  }

  async rows(): Promise<[]> {
    return []
  }

  async sample(limit: number): Promise<Sample[]> {
    const { table } = this.compiledRule.trees[0]!
    let rows: Row[] = []
    // The read ends before anything is looked up, since it would go on to the table's end meanwhile.
    for await (const chunk of this.stream(0, true)) {
      rows = chunk.slice(0, limit)
      break
    }
    const drafts = await this.draft(this.server, 0, rows)
    const tally = createTally()
    try {
      return this.numbered(drafts, tally, []).map((entry, at) => ({
        ...entry,
        rows: [{ table, row: drafts[at]!.row }],
      }))
    } finally {
      tally.close()
    }
  }

  private stream(part: number, everyColumn = false): AsyncIterable<Row[]> {
    const query = this.compiledRule.queries?.[part]
    if (query !== undefined) return this.server.sql!.stream(query)
    return this.server.stream(everyColumn ? { ...this.roots[0]!, columns: undefined } : this.roots[0]!)
  }

  private isLinked(id: string): boolean {
    const { ids, suffix } = this.compiledRule
    return this.linked || !hasAffixes(id, ids?.[0] ?? { prefix: '', suffix })
  }

  private async draft(reader: Reader, part: number, rows: readonly Row[]): Promise<UncountedDocument[]> {
    const { trees, ids, code, separator, maxIdBytes } = this.compiledRule
    const scheme = ids?.[part]
    const texts = await objectsOf(reader, trees[part]!, rows)
    // Each query counts its own rows, so the same row from two of them must not get one name.
    const hashed = (content: string, body: Text, row: Row): UncountedDocument => {
      return { name: contentHash(part, content).slice(0, HASH_DIGITS), chosen: false, body, row }
    }
    const failed = (problem: Problem, row: Row): UncountedDocument => {
      try {
        // Under its own id the row counts as present, and so keeps its last good document.
        if (scheme) return { name: fitted(scheme.of(row), maxIdBytes), chosen: true, body: problem, row }
      } catch (error) {
        rowProblem(error)
      }
      return hashed(JSON.stringify([...trees[part]!.reads].map((at) => row[at])), problem, row)
    }
    return rows.flatMap((row, at) => {
      const whole = texts[at]!
      if (typeof whole !== 'string') return failed(whole, row)
      try {
        const result = code?.(whole) ?? { many: false, documents: [{ id: null, body: whole }] }
        const named = scheme ? codeDocs(result, () => scheme.of(row), separator) : result.documents
        return named.map(({ id, body }) =>
          id === null ? hashed(body!, body!, row) : { name: fitted(id, maxIdBytes), chosen: true, body: body!, row },
        )
      } catch (error) {
        return failed(rowProblem(error), row)
      }
    })
  }

  /** Numbers equal contents, refuses a chosen id that came before, and records every row key in the tally. */
  private numbered(drafts: readonly UncountedDocument[], tally: Tally, rivals: readonly Tally[]): Entry[] {
    const { suffix, maxIdBytes } = this.compiledRule
    const names = drafts.map(({ name, chosen }) => (chosen ? name : fitted(name + suffix, maxIdBytes)))
    const counts = tally.add(names)
    for (const rival of drafts.some(({ chosen }) => chosen) ? rivals : []) {
      rival.counts(names).forEach((count, at) => (counts[at]! += count))
    }
    const entries = drafts.map(({ name, chosen, body }, at): Entry => {
      const count = counts[at]!
      if (chosen && count > 1) return { rowKey: `${name} (${count})`, docs: [], linked: true, problem: collision(name) }
      const rowKey = count === 1 ? names[at]! : fitted(`${name}-${count}${suffix}`, maxIdBytes)
      if (typeof body !== 'string') return { rowKey, docs: [], linked: true, problem: body }
      return { rowKey, docs: [{ id: rowKey, body }], ...(this.isLinked(rowKey) && { linked: true }) }
    })
    tally.add(entries.filter((_, at) => counts[at]! > 1).map(({ rowKey }) => rowKey))
    return entries
  }

  private closeUnused(): void {
    const used = new Set([...this.finished.values(), ...this.latest.values(), ...this.scanning])
    for (const tally of this.tallies) if (!used.has(tally) && this.tallies.delete(tally)) tally.close()
  }
}
