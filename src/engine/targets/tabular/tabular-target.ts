import { MillraceError, toProblem, type Problem } from '../../errors'
import type { Finding } from '../../errors/finding'
import { inParallel } from '../../pipeline/parallel'
import type { ServerInfo } from '../../sources/source'
import type { TargetSpec } from '../../task/schema'
import type { Destination, ExistingIndex, IndexSpec, Proposal, Target, TargetTraits } from '../target'
import type { Write, WriteFailure } from '../target'
import type { Claim, Ledger } from './ledger'
import type { NumberedWrite } from './refusals'

export interface TableState {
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
export interface Catalog<Table extends TableState> {
  readonly traits: TargetTraits
  readonly ledger: Ledger
  info(): Promise<ServerInfo>
  describe(name: string): Promise<Table | undefined>
  isEmpty(table: Table): Promise<boolean>
  /** `owned` tables may be altered more freely. */
  propose(index: IndexSpec, table: Table | undefined, owned: boolean): Proposal
  /** The parts that the index's fields go to. */
  partsOf(index: IndexSpec, table: Table): string[]
  create(index: IndexSpec): Promise<void>
  extend(index: IndexSpec, table: Table): Promise<void>
  clear(table: Table): Promise<void>
  drop(table: Table): Promise<void>
  open(index: IndexSpec, table: Table, access: Access): Promise<TableDestination>
  close(): void | Promise<void>
}

/** A target whose indices are tables. It decides who may write which table; its catalog speaks to the server. */
export class TabularTarget<Table extends TableState> implements Target {
  readonly traits: TargetTraits
  readonly leases: Ledger

  constructor(
    private readonly catalog: Catalog<Table>,
    private readonly policy: Pick<TargetSpec, 'existing' | 'own'>,
    private readonly task: string,
  ) {
    this.traits = catalog.traits
    this.leases = catalog.ledger
  }

  info(): Promise<ServerInfo> {
    return this.catalog.info()
  }

  async check(indices: readonly IndexSpec[]): Promise<Finding[]> {
    const { product, version } = await this.info()
    const findings = await inParallel(indices, 4, async (index): Promise<Finding> => {
      const about = { id: 'target-table', subject: index.name }
      try {
        const { action } = await this.decide(index)
        return {
          ...about,
          level: action === 'empty' || action === 'recreate' ? 'warning' : 'pass',
          title: TITLES[action],
        }
      } catch (error) {
        const { message, remedy } = toProblem(error)
        return { ...about, level: 'error', title: message, remedy }
      }
    })
    return [{ id: 'target-version', level: 'pass', subject: 'target', title: `${product} ${version}` }, ...findings]
  }

  inspect(indices: readonly Pick<IndexSpec, 'name'>[]): Promise<(ExistingIndex | undefined)[]> {
    return inParallel(indices, 4, async ({ name }) => {
      const table = await this.catalog.describe(name)
      if (!table) return undefined
      const claims = await this.leases.claims(table.name, table.identity)
      const claim = claims.get(this.task)
      const first = [...claims].find(([task, other]) => other.first && task !== this.task)?.[0]
      const owner = this.resumes(claim) ? this.task : first
      const empty = await this.catalog.isEmpty(table)
      return { identity: identityOf(table, claim), empty, owner, dateFormats: {}, definition: table }
    })
  }

  async propose(index: IndexSpec, existing: ExistingIndex | undefined): Promise<Proposal> {
    const table = existing?.definition as Table | undefined
    const claim = table && (await this.claimOn(table))
    const replaced = !claim?.owned && this.policy.existing === 'recreate'
    return this.catalog.propose(index, replaced ? undefined : table, this.owns(claim))
  }

  async prepare(index: IndexSpec): Promise<Destination> {
    const { action, table: found, claim: earlier } = await this.decide(index)
    if (found && action === 'recreate') await this.catalog.drop(found)
    if (found && action === 'empty') await this.catalog.clear(found)
    if (!found || action === 'recreate') await this.catalog.create(index)
    else await this.catalog.extend(index, found)

    const table = await this.catalog.describe(index.name)
    if (!table)
      throw new MillraceError('index-missing', `The table ${index.name} was dropped while it was being set up.`)
    const made = action === 'create' || action === 'recreate' || action === 'empty'
    const lost = earlier !== undefined && (made || earlier.parts.some((part) => !found?.parts.includes(part)))
    const claim: Claim = {
      table: table.identity,
      first: made || (earlier?.first ?? action === 'adopt'),
      owned: made || earlier?.owned === true,
      parts: this.partsOf(index, table, earlier),
      losses: (earlier?.losses ?? 0) + Number(lost),
    }
    await this.leases.claim(table.name, this.task, claim, made)
    return this.open(index, table, claim)
  }

  async attach(index: IndexSpec): Promise<Destination | undefined> {
    const table = await this.catalog.describe(index.name)
    return table && this.open(index, table, await this.claimOn(table))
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
    const failures = await inParallel([...groups], 4, ([table, group]) =>
      table.write(group, version).catch((error: unknown) => {
        const failure = toProblem(error)
        if (failure.code !== 'index-missing' && failure.code !== 'forbidden') errors.push(failure)
        return group.map(({ at }) => ({ ...failure, at }))
      }),
    )
    // The caller must learn of a request that got no answer, whatever else went wrong.
    const error = errors.find(({ code }) => code === 'timed-out' || code === 'disconnected') ?? errors[0]
    if (error) throw MillraceError.from(error)
    return failures.flat().sort((a, b) => a.at - b.at)
  }

  async close(): Promise<void> {
    await this.catalog.close()
  }

  /** Changes nothing, and throws what `prepare` would. */
  private async decide(index: IndexSpec): Promise<{ action: Action; table?: Table; claim?: Claim }> {
    const refusal = this.traits.refuseName(index.name)
    if (refusal) throw new MillraceError('bad-task', `${index.name} cannot be a table's name. ${refusal}`)
    const table = await this.catalog.describe(index.name)
    const claim = table && (await this.claimOn(table))
    const action = table ? await this.admit(table, claim) : 'create'
    const kept = action === 'recreate' ? undefined : table
    const { fields } = this.catalog.propose(index, kept, action === 'empty' || this.owns(claim))
    const conflicts = fields.flatMap(({ path, conflict }) => (conflict ? [`${path}: ${conflict}`] : []))
    if (conflicts.length > 0) {
      throw new MillraceError('mapping-conflict', `${index.name} cannot take its fields. ${conflicts.join(' ')}`, {
        remedy: 'Change the field or the table, or pick another table.',
      })
    }
    return { action, table, claim }
  }

  private async admit(table: Table, claim: Claim | undefined): Promise<Action> {
    const { existing = 'refuse' } = this.policy
    if (this.resumes(claim)) return 'resume'
    if (existing === 'empty' || existing === 'recreate') return existing
    if (await this.catalog.isEmpty(table)) return 'adopt'
    if (existing === 'keep') return existing
    throw new MillraceError('index-occupied', `The table ${table.name} holds rows that this task did not write.`)
  }

  /** A task that shares a table may since have been told to empty or recreate it. */
  private resumes(claim: Claim | undefined): boolean {
    const { existing } = this.policy
    return claim !== undefined && (claim.owned || (existing !== 'empty' && existing !== 'recreate'))
  }

  private async claimOn(table: Table): Promise<Claim | undefined> {
    return (await this.leases.claims(table.name, table.identity)).get(this.task)
  }

  private owns(claim: Claim | undefined): boolean {
    return this.policy.own === true || claim?.owned === true
  }

  private partsOf(index: IndexSpec, table: Table, claim: Claim | undefined): string[] {
    const written = new Set([...this.catalog.partsOf(index, table), ...(claim?.parts ?? [])])
    return table.parts.filter((part) => index.open || written.has(part))
  }

  private open(index: IndexSpec, table: Table, claim: Claim | undefined): Promise<Destination> {
    const parts = this.partsOf(index, table, claim)
    return this.catalog.open(index, table, { identity: identityOf(table, claim), owned: this.owns(claim), parts })
  }
}

const TITLES = {
  create: 'The table will be created.',
  resume: 'The task has written this table before.',
  adopt: 'The table exists and is empty.',
  keep: 'The rows that the table holds will be kept.',
  empty: 'Every row of the table will be deleted first.',
  recreate: 'The table will be dropped and created again.',
}

type Action = keyof typeof TITLES

function identityOf(table: TableState, claim: Claim | undefined): string {
  return `${table.identity}.${claim?.losses ?? 0}`
}
