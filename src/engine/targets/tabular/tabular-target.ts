import pMap from 'p-map'
import { MillraceError, toProblem, type Problem } from '../../errors'
import type { Finding } from '../../errors/finding'
import { claimOf } from '../../model/claim'
import type { Judge } from '../../model/judge'
import type { ServerInfo } from '../../model/source'
import type {
  Destination,
  ExistingIndex,
  IndexAddress,
  IndexRequest,
  IndexSpec,
  PrepareRequest,
  Proposal,
  Target,
  TargetTraits,
  Write,
  WriteFailure,
} from '../../model/target'
import { requireFound } from '../entry'
import type { MetadataStore, TableClaim } from './records'
import { judgeBy, type NumberedWrite } from './refusals'

export interface TableInfo {
  /** The name on the server. */
  name: string
  /** Differs for a later table of the same name, as far as the server shows it. */
  identity: string
  /** Its families or columns. */
  parts: string[]
}

/** A table as a task may use it. */
export interface Access extends Pick<Destination, 'identity' | 'owned'> {
  /** Those of the table's parts that hold the task's documents. */
  parts: string[]
}

export interface TableDestination extends Destination {
  write(writes: readonly NumberedWrite[], version: number): Promise<WriteFailure[]>
}

/** What differs between HBase and Phoenix. */
export interface TableAdmin<Table extends TableInfo> {
  readonly traits: TargetTraits
  readonly metadata: MetadataStore
  info(): Promise<ServerInfo>
  describe(name: string): Promise<Table | undefined>
  isEmpty(table: Table): Promise<boolean>
  /** `owned` tables may be altered more freely. */
  propose(index: IndexSpec, table: Table | undefined, owned: boolean): Proposal
  /** Encodes documents as a write would, and so throws a `Refusal` for a value that its place cannot hold. */
  encoder(index: IndexSpec, table: Table | undefined): (body: string) => unknown
  /** The parts that the index's fields go to. */
  partsOf(index: IndexSpec, table: Table): string[]
  create(index: IndexSpec): Promise<void>
  extend(index: IndexSpec, table: Table): Promise<void>
  clear(table: Table): Promise<void>
  drop(table: Table): Promise<void>
  open(index: IndexSpec, table: Table, access: Access): Promise<TableDestination>
  close(): void | Promise<void>
}

/** A target whose indices are tables. It keeps their claims in a table of its own; `TableAdmin` speaks to the server. */
export class TabularTarget<Table extends TableInfo> implements Target {
  readonly traits: TargetTraits
  readonly leases: MetadataStore

  constructor(
    private readonly catalog: TableAdmin<Table>,
    private readonly task: string,
  ) {
    this.traits = catalog.traits
    this.leases = catalog.metadata
  }

  info(): Promise<ServerInfo> {
    return this.catalog.info()
  }

  async check(): Promise<Finding[]> {
    const { product, version } = await this.info()
    return [{ id: 'target-version', level: 'pass', subject: 'target', title: `${product} ${version}` }]
  }

  inspect(indices: readonly IndexAddress[]): Promise<(ExistingIndex | undefined)[]> {
    return pMap(
      indices,
      async (index) => {
        const { table, claims, claim } = await this.find(index)
        if (!table) return undefined
        const empty = await this.catalog.isEmpty(table)
        return { identity: identityOf(table, claim), empty, claims, dateFormats: {}, definition: table }
      },
      { concurrency: 4 },
    )
  }

  identify(indices: readonly IndexAddress[]): ReturnType<Target['identify']> {
    return pMap(
      indices,
      async (index) => {
        const { table, claims, claim } = await this.find(index)
        return table && { identity: identityOf(table, claim), claims }
      },
      { concurrency: 4 },
    )
  }

  async propose(index: IndexRequest, existing: ExistingIndex | undefined): Promise<Proposal> {
    const table = index.replaces ? undefined : (existing?.definition as Table | undefined)
    return this.catalog.propose(index, table, claimOf(existing?.claims ?? [], index.taskId, this.task)?.owns === true)
  }

  async judge(index: IndexRequest): Promise<Judge> {
    return judgeBy(this.catalog.encoder(index, index.replaces ? undefined : await this.catalog.describe(index.name)))
  }

  async prepare(index: IndexRequest, entry: PrepareRequest): Promise<Destination> {
    const refusal = this.traits.refuseName(index.name)
    if (refusal) throw new MillraceError('bad-task', `${index.name} cannot be a table's name. ${refusal}`)
    const { table: found, claims: before, claim: earlier } = await this.find(index)
    requireFound(index.name, found && identityOf(found, earlier), entry)
    const own = claimOf(entry.claims, index.taskId, this.task)!
    const kept = entry.destroy === 'recreate' ? undefined : found
    this.requireFit(index, kept, own.owns)
    if (found && !kept) await this.catalog.drop(found)
    if (kept && entry.destroy === 'empty') await this.catalog.clear(kept)
    await (kept ? this.catalog.extend(index, kept) : this.catalog.create(index))

    const table = await this.catalog.describe(index.name)
    if (!table)
      throw new MillraceError('index-missing', `The table ${index.name} was dropped while it was being set up.`)
    const lost = earlier && (entry.destroy || earlier.parts.some((part) => !found?.parts.includes(part)))
    const claim: TableClaim = {
      ...own,
      table: table.identity,
      parts: this.partsOf(index, table, earlier),
      losses: (earlier?.losses ?? 0) + (lost ? 1 : 0),
    }
    const others = entry.claims.flatMap((one) => {
      const recorded = one === own ? undefined : before.find(({ task }) => task === one.task)
      return recorded ? { ...recorded, ...one } : []
    })
    await this.leases.record(table.name, [...others, claim])
    return this.open(index, table, claim)
  }

  async attach(index: IndexRequest): Promise<Destination | undefined> {
    const { table, claim } = await this.find(index)
    return table && this.open(index, table, claim)
  }

  /** Tables are written side by side. The failure of one is that of its own writes, unless they may yet land. */
  async write(writes: readonly Write[], version: number): Promise<WriteFailure[]> {
    const groups = new Map<TableDestination, NumberedWrite[]>()
    writes.forEach(({ destination, id, body }, at) => {
      const table = destination as TableDestination
      const group = groups.get(table) ?? groups.set(table, []).get(table)!
      group.push({ destination, id, body, at })
    })
    const errors: Problem[] = []
    const failures = await pMap(
      [...groups],
      ([table, group]) =>
        table.write(group, version).catch((error: unknown) => {
          const failure = toProblem(error)
          if (failure.code !== 'index-missing' && failure.code !== 'forbidden') errors.push(failure)
          return group.map(({ at }) => ({ ...failure, at }))
        }),
      { concurrency: 4 },
    )
    // The caller must learn of a request that got no answer, whatever else went wrong.
    const error = errors.find(({ code }) => code === 'timed-out' || code === 'disconnected') ?? errors[0]
    if (error) throw MillraceError.from(error)
    return failures.flat().sort((a, b) => a.at - b.at)
  }

  async close(): Promise<void> {
    await this.catalog.close()
  }

  private async find({
    name,
    taskId,
  }: IndexAddress): Promise<{ table?: Table; claims: TableClaim[]; claim?: TableClaim }> {
    const table = await this.catalog.describe(name)
    const claims = table ? await this.leases.claims(table.name, table.identity) : []
    return { table, claims, claim: claimOf(claims, taskId, this.task) }
  }

  private requireFit(index: IndexSpec, table: Table | undefined, owned: boolean): void {
    const { fields } = this.catalog.propose(index, table, owned)
    const conflicts = fields.flatMap(({ path, conflict }) => (conflict ? [`${path}: ${conflict}`] : []))
    if (conflicts.length === 0) return
    throw new MillraceError('mapping-conflict', `${index.name} cannot take its fields. ${conflicts.join(' ')}`, {
      remedy: 'Change the field or the table, or pick another table.',
    })
  }

  private partsOf(index: IndexSpec, table: Table, claim: TableClaim | undefined): string[] {
    const written = new Set([...this.catalog.partsOf(index, table), ...(claim?.parts ?? [])])
    return table.parts.filter((part) => index.open || written.has(part))
  }

  private open(index: IndexSpec, table: Table, claim: TableClaim | undefined): Promise<Destination> {
    const parts = this.partsOf(index, table, claim)
    return this.catalog.open(index, table, { identity: identityOf(table, claim), owned: claim?.owns === true, parts })
  }
}

function identityOf(table: TableInfo, claim: TableClaim | undefined): string {
  return `${table.identity}.${claim?.losses ?? 0}`
}
