import { sha256 } from '../documents/ids'
import type { Counters } from '../documents/values'
import type { Dataset, Effects, Entry, Page, Range, StoredDocuments } from '../model/plan'
import type { RowChange, Selection, Source } from '../model/source'
import type { TableSchema } from '../model/table'
import { watchCascades, type Cascade } from './cascades'
import { ChangeHandlers, type ChangeHandler } from './change-handlers'
import type { IdSettings } from './entries'
import type { SchemaCache } from './schema-cache'
import { storedDocumentsOf } from './stored-documents'
import { nodesOf, selectionOf, signatureOf, type Node } from './tree'

/** Raise it when a release writes other text for the same rows, so that every index is loaded again. */
const DOCUMENT_FORMAT = 1
/**
 * A small page is garbage before a collection has to copy it. A far server needs large ones to keep its link full, and
 * each page of links costs a commit.
 */
const PAGE_BYTES = { least: 1 << 18, linked: 1 << 20, most: 2 << 20, byMs: 1 << 15 }
/** Taken for a source that does not know its own. */
const ROUND_TRIP_MS = 25
const MAX_PAGE_ROWS = 5000
/** Large rows are few objects to copy, and a query for each handful of them would cost more. */
const LARGE_ROWS = { rows: 100, mostBytes: 1 << 20 }

/** A rule, compiled for one table, one view or one list of queries. */
export interface CompiledRule extends Omit<IdSettings, 'ids' | 'shared'> {
  id: string
  label: string
  source: string
  rule: number
  schemaCache: SchemaCache
  /** One for each member or query. */
  trees: Node[]
  queries?: string[]
  /** The ids of each tree. Absent where they are made from the content. */
  ids?: IdSettings['ids'][]
  /** What default ids end in. */
  suffix: string
  codeText?: string
  counters: Counters
}

/** What datasets with and without a key have in common. */
export abstract class BaseDataset {
  readonly id: string
  readonly label: string
  readonly source: string
  readonly rule: number
  readonly fingerprint: string
  readonly estimatedRows: number
  readonly roots: readonly Selection[]
  readonly stored: StoredDocuments
  watches: readonly TableSchema[] = []
  cascades: Cascade[] = []
  abstract readonly keyed: boolean
  abstract readonly linked: boolean
  protected readonly server: Source
  private readonly queriesInPage: number
  private readonly handlers = new ChangeHandlers()

  /** `shared` means that another dataset of the index may produce the same ids. */
  constructor(
    readonly compiledRule: CompiledRule,
    readonly shared: boolean,
  ) {
    const { trees, queries, ids, suffix, codeText, maxIdBytes, separator } = compiledRule
    this.id = compiledRule.id
    this.label = compiledRule.label
    this.source = compiledRule.source
    this.rule = compiledRule.rule
    this.server = compiledRule.schemaCache.source
    this.stored = storedDocumentsOf(trees, codeText !== undefined)
    this.roots = queries ? [] : trees.map(selectionOf)
    this.queriesInPage = queries ? 1 : trees.flatMap(nodesOf).length
    this.estimatedRows = Math.max(...trees.map(({ table }) => table.rows))
    const naming = [ids?.map(({ signature }) => signature) ?? suffix, shared, maxIdBytes]
    const code = codeText && [codeText, separator]
    this.fingerprint = sha256(JSON.stringify([DOCUMENT_FORMAT, trees.map(signatureOf), queries, naming, code]))
  }

  /** `firstRows` is the size of the first page. */
  abstract scan(range: Range, firstRows?: number): AsyncIterableIterator<Page>

  get impossibleDates(): number {
    return this.compiledRule.counters.impossibleDates
  }

  apply(change: RowChange, effects: Effects): void {
    this.handlers.apply(change, effects)
  }

  /** How many rows to take next, so that their documents come to about a page. Each table of a join costs a query. */
  protected nextLimit(rows: number, entries: readonly Entry[]): number {
    const { roundTripMs = ROUND_TRIP_MS } = this.server
    const smallest = this.linked ? PAGE_BYTES.linked : PAGE_BYTES.least
    const page = Math.min(PAGE_BYTES.most, (smallest + roundTripMs * PAGE_BYTES.byMs) * this.queriesInPage)
    let bytes = 1
    for (const { docs } of entries) for (const { body } of docs) bytes += body?.length ?? 0
    const rowsIn = (size: number): number => Math.floor((rows * size) / bytes)
    const least = Math.min(LARGE_ROWS.rows, rowsIn(LARGE_ROWS.mostBytes))
    return Math.max(1, Math.min(MAX_PAGE_ROWS, rows * 10, Math.max(least, rowsIn(page))))
  }

  protected watch(handlerOf: (node: Node) => ChangeHandler): void {
    const { handlers, keyed, compiledRule } = this
    const nodes = compiledRule.trees.flatMap(nodesOf)
    for (const node of nodes) handlers.add(node.table, handlerOf(node))
    this.cascades = watchCascades(nodes, {
      schemaCache: compiledRule.schemaCache,
      handlers,
      keyed,
      searchable: !compiledRule.code,
    })
    this.watches = handlers.tables
  }
}

export type PlannedDataset = Dataset & BaseDataset
