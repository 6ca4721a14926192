/** Where an index's documents come from: one server, and its tables. */
export interface Origin {
  /** The source's name in the task. */
  source: string
  /** Host and port, with the SSH server if there is one. */
  address: string
  /** Tells two servers behind one address apart. Absent where the source cannot. */
  server?: string
  /** A position in that server's log, which tells it from a new server with the same settings. */
  bookmark?: string
  tables: [database: string, table: string][]
  /** A digest of the task's own queries to this server. */
  queries?: string
}

/** What an index records of a task that writes to it. A stored format: only add to it. */
export interface Claim {
  /** The task's id. That of a task from 0.1.0 is the name that it had then. */
  task: string
  /** The task's name, for messages. */
  name: string
  /** Every document is the task's, so it may delete those that have no row. */
  owns: boolean
  /** Absent in the records of 0.1.0. */
  origins?: Origin[]
  /** The `existing` and `own` keys that the task has used up. */
  policy?: string
  /** When it last entered the index, in epoch ms. A checkpoint from before that says nothing of the index. */
  since?: number
}

/** A reader that does not know the task's id goes by its name. Nothing is written or deleted on that alone. */
export function claimOf<One extends Claim>(
  claims: readonly One[],
  id: string | undefined,
  name: string,
): One | undefined {
  return claims.find((claim) => (id === undefined ? claim.name === name : claim.task === id))
}
