import { randomUUID } from 'node:crypto'
import type { Claim } from '../../model/claim'
import type { LeaseRecord, LeaseRegistry } from '../../model/target'

/** Small texts by name, in a table of Millrace's own on the target. */
export interface KeyValueTable {
  /** Changes nothing, even if the table does not exist yet. */
  read(name: string): Promise<string | undefined>
  /** Compare-and-set; no `expected` means "if absent". */
  swap(name: string, text: string, expected: string | undefined): Promise<boolean>
}

/** A task's claim on a table. */
export interface TableClaim extends Claim {
  /** Of the table that it was made on. It says nothing of a later table with the same name. */
  table: string
  /** The families or columns that the task has ever written. It leaves the others alone. */
  parts: string[]
  /** How often what the task had written has gone, as when one of those was dropped. */
  losses: number
}

/** By the task's id. A record of 0.1.0 has `owned` in place of what a `Claim` holds. */
type StoredClaims = [task: string, claim: Omit<TableClaim, keyof Claim> & Partial<Claim> & { owned?: boolean }][]

/** Leases and claims, which a search index would keep in documents and in its mapping. */
export class MetadataStore implements LeaseRegistry {
  private held?: LeaseRecord

  constructor(private readonly keyValues: KeyValueTable) {}

  /** Whether this target holds the lease, so that no other writer is at work. */
  get exclusive(): boolean {
    return this.held?.released === false
  }

  /** Whether requests of a run that ended without releasing its lease may still land. */
  get expectsLateWrites(): boolean {
    return Date.now() < (this.held?.lateUntil ?? 0)
  }

  async read(task: string): Promise<{ record: LeaseRecord; stamp: string } | undefined> {
    const stamp = await this.keyValues.read(`lease/${task}`)
    return stamp === undefined ? undefined : { record: recordOf(stamp), stamp }
  }

  async write(task: string, record: LeaseRecord, stamp: string | undefined): Promise<string | undefined> {
    const next = JSON.stringify({ record, change: randomUUID() })
    if (!(await this.keyValues.swap(`lease/${task}`, next, stamp))) return undefined
    this.held = record
    return next
  }

  /** The claims on this very table. */
  async claims(name: string, identity: string): Promise<TableClaim[]> {
    const recorded = JSON.parse((await this.keyValues.read(`table/${name}`)) ?? '[]') as StoredClaims
    const current = recorded.filter(([, claim]) => claim.table === identity)
    return current.map(([task, { owned, ...claim }]) => ({
      name: task,
      owns: owned === true && current.length === 1,
      ...claim,
      task,
    }))
  }

  async record(name: string, claims: readonly TableClaim[]): Promise<void> {
    const after = JSON.stringify(claims.map((claim) => [claim.task, claim]))
    for (;;) {
      const before = await this.keyValues.read(`table/${name}`)
      if (after === before || (await this.keyValues.swap(`table/${name}`, after, before))) return
    }
  }
}

function recordOf(stamp: string): LeaseRecord {
  return (JSON.parse(stamp) as { record: LeaseRecord }).record
}
