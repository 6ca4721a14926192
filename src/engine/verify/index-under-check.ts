import type { Difference } from '../api/verification'
import { isHashed } from '../documents/ids'
import type { Entry, Dataset, IndexPlan, Range, RowKey } from '../model/plan'
import type { Destination, Stored } from '../model/target'
import { ownerFinder } from '../pipeline/owners'
import type { TaskStore } from '../store'
import { compareBodies, type FieldDifference } from './compare'
import { detach } from './spill'

export interface SourceRow {
  dataset: Dataset
  rowKey: RowKey
}

/** A document that may be wrong, with the row that makes it where that is known. */
export interface Suspect extends Partial<SourceRow> {
  /** Empty for whatever documents the row makes. */
  id: string
  /** Other rows that seem to make the same id. */
  rivals?: SourceRow[]
  /** If a row with a key makes it, a link says which. */
  linksKnown?: boolean
  /** Which page of the source held it. */
  page?: number
}

export interface Verdict extends Suspect, Pick<Difference, 'fields' | 'routing' | 'reason'> {
  /** `kept`: no row gives the document, but it may be that of a row that fails or cannot be read. */
  kind: Difference['kind'] | 'kept'
  /** Of a rejected row: the index holds its last good document. */
  stale?: boolean
  /** A digest of the document that the row gives. */
  digest?: string
}

/** What a verification is given to work with. */
export interface VerifyEnvironment {
  signal: AbortSignal
  /** Waits as the rate limit asks, and counts the rows as progress. */
  pass(rows: number): Promise<void>
  /** Waits until the task's run has applied all that is committed. Gives false if no run is known here. */
  catchUp(): Promise<boolean>
  /** Differs once a source has been written to; undefined if there is no telling. */
  position(): Promise<string | undefined>
}

export interface IndexCheckOptions {
  /** A document that no row is known to make may still be right, as when a table of the index cannot be read. */
  incomplete: boolean
  /** This state folder's runs filled the index, and so kept its links. */
  filledHere: boolean
  /** Only tells which documents exist. */
  idsOnly?: boolean
  /** Top-level fields that do not count. */
  ignored?: ReadonlySet<string>
}

const READ_AT_ONCE = 500
const ANY_BODY = '{}'

export const keyOfRow = ({ dataset, rowKey }: Partial<SourceRow>): string => `${dataset?.id}\n${rowKey}`

/** One index under verification. */
export class IndexUnderCheck {
  readonly datasets: Dataset[]
  /** The datasets with a failing row whose last good document cannot be told from others. */
  readonly failing = new Set<Dataset>()
  private readonly ownerOf: ReturnType<typeof ownerFinder<Dataset>>

  constructor(
    readonly plan: IndexPlan,
    readonly destination: Destination,
    private readonly state: Pick<TaskStore, 'links' | 'rejects'>,
    readonly options: IndexCheckOptions,
  ) {
    this.datasets = plan.datasets
    this.ownerOf = ownerFinder(this.datasets, (dataset) => dataset)
  }

  /** Finds the row behind a stored document. */
  suspect(id: string): Suspect {
    const found = this.ownerOf(id)
    if (found) return { id, dataset: found.owner, rowKey: found.rowKey }
    const link = this.state.links.holder(this.destination.identity, id)
    const dataset = link && this.datasets.find((one) => one.id === link.feed)
    return dataset ? { id, dataset, rowKey: link.slot } : { id }
  }

  /** The rows that a stored document's own key fields may name. The shards of one rule all read them alike. */
  rowsNamedIn(body: string): SourceRow[] {
    const rowKeys = new Map<number, RowKey | undefined>()
    return this.datasets.flatMap((dataset) => {
      if (!dataset.keyed) return []
      if (!rowKeys.has(dataset.rule)) rowKeys.set(dataset.rule, detach(dataset.stored.rowKeyIn(body)))
      const rowKey = rowKeys.get(dataset.rule)
      return rowKey === undefined ? [] : { dataset, rowKey }
    })
  }

  /** The datasets that have to be read whole to learn whether a row makes this document. */
  datasetsToScan({ id, dataset, linksKnown }: Suspect): Dataset[] {
    if (dataset) return dataset.keyed ? [] : [dataset]
    return this.datasets.filter((one) => !one.keyed || (!linksKnown && (one.linked || isHashed(id))))
  }

  /** For a document that no row gives: whether that proves nothing. */
  mayBeRight(suspect: Suspect): boolean {
    const { dataset } = suspect
    // A row that has lost its new id to another keeps the document of its old one.
    if (dataset?.keyed) return this.refusal(suspect)?.code === 'id-collision'
    if (dataset) return this.failing.has(dataset)
    return this.options.incomplete || this.failing.size > 0
  }

  /** The entry's documents as the target would hold them. */
  documents(entry: Entry): Stored[] {
    const { destination, options } = this
    const stored: Stored[] = []
    for (const { id, body } of entry.docs)
      if (body !== null) stored.push({ id, body: options.idsOnly ? ANY_BODY : (destination.asStored?.(body) ?? body) })
    return stored
  }

  /** The ids that the row has, or had when it was last written. */
  idsOf(dataset: Dataset, { rowKey, docs, linked }: Entry): string[] {
    const earlier = linked ? this.state.links.idsOf(this.destination.identity, dataset.id, rowKey) : []
    return [...new Set([...docs.map(({ id }) => id), ...earlier])]
  }

  /** The rows that give no document because a rule fails on them. */
  rejected(dataset: Dataset, entries: readonly Entry[]): Verdict[] {
    const verdicts: Verdict[] = []
    for (const entry of entries) {
      const { rowKey, problem: reason } = entry
      if (!reason) continue
      const [id = ''] = this.idsOf(dataset, entry)
      if (id === '' && (dataset.keyed || reason.code !== 'id-collision')) this.failing.add(dataset)
      verdicts.push({ kind: 'rejected', id, dataset, rowKey, reason })
    }
    return verdicts
  }

  /** Why this state folder's runs could not write the row, if they could not. */
  refusal({ dataset, rowKey }: Suspect): Verdict['reason'] {
    return dataset && rowKey !== undefined
      ? this.state.rejects.find(this.destination.identity, dataset.id, rowKey)
      : undefined
  }

  async stored(ids: readonly string[]): Promise<(string | undefined)[]> {
    const { destination, options } = this
    if (ids.length === 0) return []
    if (!options.idsOnly) return destination.get(ids)
    return (await destination.audit!.holds(ids)).map((held) => (held ? ANY_BODY : undefined))
  }

  differences(expected: string, found: string): FieldDifference[] {
    return compareBodies(expected, found, this.options.ignored)
  }

  /** Those of the rows' documents that the index lacks, or holds otherwise. */
  async mismatches(dataset: Dataset, docs: readonly (Stored & { rowKey: RowKey })[]): Promise<Suspect[]> {
    const found = await this.stored(docs.map(({ id }) => id))
    const same = (body: string, stored?: string): boolean =>
      stored !== undefined && this.differences(body, stored).length === 0
    return docs.flatMap(({ id, body, rowKey }, at) => (same(body, found[at]) ? [] : { id, dataset, rowKey }))
  }

  /** Those of the stored documents that no row seems to make. */
  async unclaimed(ids: readonly string[]): Promise<Suspect[]> {
    const stored = ids.map((id) => this.suspect(id))
    const suspects = stored.filter(({ dataset }) => !dataset)
    for (const dataset of new Set(stored.flatMap((one) => one.dataset ?? []))) {
      const own = stored.filter((one) => one.dataset === dataset)
      const rowKeys = [...new Set(own.map(({ rowKey }) => rowKey!))]
      if (dataset.keyed && dataset.linked) {
        // The row may be there, and give other ids now.
        const made = new Set<string>()
        for await (const entries of this.read(dataset, rowKeys))
          for (const { id } of entries.flatMap((entry) => this.documents(entry))) made.add(id)
        suspects.push(...own.filter(({ id }) => !made.has(id)))
      } else {
        const absent = new Set(await dataset.absent(rowKeys))
        suspects.push(...own.filter(({ rowKey }) => absent.has(rowKey!)))
      }
    }
    return suspects
  }

  /** The entries of these rows, a few megabytes at a time. */
  async *read(dataset: Dataset, rowKeys: readonly RowKey[]): AsyncIterable<Entry[]> {
    for (let at = 0; at < rowKeys.length;) {
      const { entries, count } = await dataset.readSome(rowKeys.slice(at, at + READ_AT_ONCE))
      at += count
      yield entries
    }
  }

  async *entries(dataset: Dataset, ranges?: Range[]): AsyncIterable<Entry[]> {
    for (const range of ranges ?? (await dataset.split(1)))
      for await (const page of dataset.scan(range)) yield page.entries
  }
}
