import type { Problem } from '../errors'
import type { Finding } from '../errors/finding'
import type { Audit } from './audit'
import type { Claim } from './claim'
import type { IndexSpec, Proposal, Unsearchable } from './index-spec'
import type { Judge } from './judge'
import type { ColumnTotals, ServerInfo } from './source'
import type { IndexSettings } from './task'

export type * from './index-spec'

/** An index, as one task asks for it. */
export interface IndexRequest extends IndexSpec {
  /** Absent if the caller only knows the task's name. */
  taskId?: string
  /** A new index will take the place of the one that has the name now, whose mapping therefore has no say. */
  replaces?: boolean
  /** In a new generation, the fields that Millrace mapped get today's default in place of the live index's mapping. */
  newMapping?: boolean
}

export type IndexAddress = Pick<IndexRequest, 'name' | 'generation' | 'taskId'>

/** What `prepare` is to do about the index that has the name. The target carries it out, and decides nothing. */
export interface PrepareRequest {
  /** The identity of the index that this was decided for; absent if there was none. */
  found?: string
  /** Destroys that index's documents, or the index itself. */
  destroy?: 'empty' | 'recreate'
  /** What the index is to record from now on. */
  claims: Claim[]
  /** The task has been filling the index, so a mapping that no longer fits need not keep it out. */
  resumes?: boolean
}

export interface ExistingIndex {
  /** Differs once the index has been deleted and created again. */
  identity: string
  /** It holds no documents, or only those that this process wrote after the real index had gone. */
  empty: boolean
  claims: Claim[]
  /** The first date pattern of each field that names one, by dotted path. */
  dateFormats: Record<string, string>
  /** The mapping or table definition, as the server gives it. */
  definition: unknown
}

export interface Stored {
  id: string
  /** JSON text with every digit intact; empty when only ids were asked for. */
  body: string
}

export interface ScanOptions {
  idsOnly?: boolean
  /** Makes what stands for each body. It may be given UTF-8, which spares making the text. */
  reduce?(body: string | Uint8Array): string
  /** Only documents whose integer field holds one of the values. A target may give more. */
  where?: { field: string; values: readonly (string | number)[] }
}

/** An index that exists. */
export interface Destination {
  readonly name: string
  /** As in `ExistingIndex`. Progress is kept by identity, so a new index is loaded afresh. */
  readonly identity: string
  /** When it was opened, its record said that the task may delete extra documents. */
  readonly owned: boolean
  /** It held no documents when it was opened. */
  readonly empty: boolean
  /** Why its mapping does not fit the task. It takes the documents that fit all the same. */
  readonly conflict?: Problem
  /** Present while it is loaded beside the index that it will replace. */
  readonly replacement?: {
    generation: number
    /** Deletes that index and gives its name and its aliases to this one, atomically. */
    swap(): Promise<void>
  }
  /** Absent where documents have no shards, routing or ingest. */
  readonly audit?: Audit
  /** Makes acknowledged writes visible to `scan` and `count`. */
  refresh(): Promise<void>
  /**
   * Says that a large load begins, or ends. The target may put off work in between, but no durability. Absent where
   * the time of refreshes is not the task's to choose.
   */
  loading?(on: boolean): Promise<void>
  count(): Promise<number>
  /** Every document once, in any order, in pages of bounded size. Fails rather than give a partial answer. */
  scan(options?: ScanOptions): AsyncIterable<Stored[]>
  /** The current bodies, refreshed or not; undefined where there is no document. */
  get(ids: readonly string[]): Promise<(string | undefined)[]>
  /** The body that `get` gives after this one was written, if the target stores less than it is sent. */
  asStored?(body: string): string
  /** The ids of up to `count` documents, each as likely as any other. */
  sample?(count: number): Promise<string[]>
  /**
   * The fields in which a search can miss values that are stored. Refresh first. A `thorough` count may read many
   * documents. Absent where nothing is searched.
   */
  unsearchable?(thorough?: boolean): Promise<Unsearchable[]>
  /** The server's own figures, for each field that it can aggregate. */
  totals?(fields: readonly string[]): Promise<(ColumnTotals | undefined)[]>
}

/** Where a document lies in its index. One id under two routings is two documents. */
export interface DocumentAddress {
  readonly id: string
  /** Chooses the shard in place of the id. Only a search index takes it. */
  readonly routing?: string
}

export interface Write extends DocumentAddress {
  readonly destination: Destination
  /** The whole document as JSON text on one line; null deletes it. */
  readonly body: string | null
}

/** A write that was not made durable. Its code decides what happens next. */
export interface WriteFailure extends Problem {
  /** Its place in the batch. */
  at: number
}

export interface LeaseRecord {
  run: string
  /** No write has a version above this. */
  ceiling: number
  /** The run ended with nothing in flight. */
  released: boolean
  /** A lost request of an earlier run may land until this time, in epoch ms. */
  lateUntil?: number
  /** The machine, for messages. */
  holder: string
}

export interface LeaseRegistry {
  /** `stamp` differs after every change. */
  read(task: string): Promise<{ record: LeaseRecord; stamp: string } | undefined>
  /** Compare-and-set; no `stamp` means "if absent". Gives the new stamp, or undefined if another write came first. */
  write(task: string, record: LeaseRecord, stamp: string | undefined): Promise<string | undefined>
}

/** The index that readers of a name see. */
export interface LiveIndex {
  generation: number
  /** Its own name. */
  concrete: string
}

/** Something that a new generation has, lacks or has otherwise than the live index. */
export interface MappingDifference {
  kind: 'field' | 'mapping' | 'setting'
  name: string
  from?: string
  to?: string
}

export interface GenerationPreview {
  differences: MappingDifference[]
  /** The swap moves these. */
  aliases: string[]
  /** Today's default mapping would make a difference. */
  renewable: boolean
  /** The fields in which searches miss values unless the new generation gets today's default mapping. */
  outdated: string[]
}

/** The numbered indices behind an alias. A new one is created like the live one, as far as the task allows. */
export interface Generations {
  list(name: string): Promise<{ generation: number; live: boolean }[]>
  /** Throws `not-found`. */
  serving(name: string): Promise<LiveIndex>
  /** What the generation of this request would be like. It changes nothing. */
  preview(index: IndexRequest): Promise<GenerationPreview>
  /** Makes a live index that has no number answer to a generation's name, until `unnumber`. */
  number(name: string): Promise<void>
  unnumber(name: string): Promise<void>
  /** Moves every alias of the live index to one generation, atomically. An index that has the name itself is deleted. */
  swap(name: string, generation: number): Promise<void>
  /** Refuses one that the task with this id does not own. Any alias that it has goes to the live index. */
  drop(name: string, generation: number, taskId: string): Promise<void>
}

export interface TargetTraits {
  /** A write with a lower version never replaces one with a higher. */
  fenced: boolean
  /** The unit of versions: 1000 for microseconds, 1 where they are millisecond timestamps. */
  versionsPerMs: number
  /** Longer ids are hashed. */
  maxIdBytes: number
  /** Whether a field's name may start with an underscore or hold a dot. */
  anyFieldName: boolean
  /** Why the name is not allowed for an index, if it is not. */
  refuseName(name: string): string | undefined
}

/** A server to write. Methods throw `MillraceError`, connect on demand and do not retry. */
export interface Target {
  readonly traits: TargetTraits
  /** Absent if the server has no compare-and-set; the state folder then holds the lease. */
  readonly leases?: LeaseRegistry
  readonly generations?: Generations
  /** The least that a request has taken so far. */
  readonly roundTripMs?: number
  info(): Promise<ServerInfo>
  /** Changes nothing. `bytes` estimates the data to come. */
  check(indices: readonly IndexRequest[], bytes: number): Promise<Finding[]>
  /** Those of the indices that exist, in the order asked. */
  inspect(indices: readonly IndexAddress[]): Promise<(ExistingIndex | undefined)[]>
  /** As `inspect`, but it looks at no document, and so costs an idle index nothing. */
  identify(indices: readonly IndexAddress[]): Promise<(Pick<ExistingIndex, 'identity' | 'claims'> | undefined)[]>
  propose(index: IndexRequest, existing: ExistingIndex | undefined): Promise<Proposal>
  /** Has the server judge the task's types, analyzers, mapping and settings. It creates nothing. */
  validate?(index: IndexRequest, existing: ExistingIndex | undefined): Promise<Problem | undefined>
  /** Tells the documents that the index would refuse, without sending any. */
  judge?(index: IndexRequest): Promise<Judge>
  /** As in `ExistingIndex`, for an index that is yet to be created, where the server's templates have a say in it. */
  templateDateFormats?(index: IndexRequest): Promise<Record<string, string>>
  /**
   * Creates the index, or extends its mapping, and records the claims. Throws `mapping-conflict` with nothing changed,
   * unless the destination can carry the conflict. Throws `target-busy` if the name no longer stands for the index that
   * the entry was decided for.
   */
  prepare(index: IndexRequest, entry: PrepareRequest): Promise<Destination>
  /** Opens the index to read it, changing nothing; undefined if there is none. */
  attach(index: IndexRequest): Promise<Destination | undefined>
  /**
   * Sends one request, with every write at `version`. No address comes twice. Resolves once all but the failures are
   * durable. Throws `too-large` if the request as a whole was too big; after any other throw the writes may yet land.
   */
  write(writes: readonly Write[], version: number): Promise<WriteFailure[]>
  /** The tokens that an analyzer makes of the text. */
  analyze?(text: string, analyzer: string, settings: IndexSettings): Promise<string[]>
  /** Ends every connection at once; calls under way fail. */
  close(): Promise<void>
}
