import { DatabaseSync, type StatementSync } from 'node:sqlite'
import { MillraceError } from '../errors'

export type Parameter = string | number | null

/** One entry for each release that changed the layout. Never edit a released entry: add one. */
const MIGRATIONS = [
  `CREATE TABLE records (kind TEXT, id TEXT, json TEXT NOT NULL, PRIMARY KEY (kind, id));
   CREATE TABLE timeline (n INTEGER PRIMARY KEY, task TEXT NOT NULL, at INTEGER, level TEXT, message TEXT);
   CREATE INDEX timeline_by_task ON timeline (task, n);
   CREATE TABLE requests (n INTEGER PRIMARY KEY AUTOINCREMENT, task TEXT NOT NULL, json TEXT NOT NULL);
   CREATE TABLE rejects (
     task TEXT, identity TEXT, feed TEXT, slot TEXT, id TEXT, sent INTEGER, tick INTEGER,
     indexName TEXT, label TEXT, code TEXT, message TEXT, remedy TEXT, at INTEGER,
     PRIMARY KEY (task, identity, feed, slot, id)) WITHOUT ROWID;
   CREATE INDEX rejects_by_id ON rejects (task, identity, id);
   CREATE TABLE links (
     task TEXT, identity TEXT, id TEXT, feed TEXT, slot TEXT, live INTEGER,
     PRIMARY KEY (task, identity, id)) WITHOUT ROWID;
   CREATE INDEX links_by_slot ON links (task, identity, feed, slot);
   CREATE TABLE differences (
     verification TEXT, n INTEGER, indexName TEXT, id TEXT, json TEXT NOT NULL, PRIMARY KEY (verification, n));
   CREATE UNIQUE INDEX differences_by_id ON differences (verification, indexName, id);`,
  // A link names its index and its dataset by number. The index's own number is that of its dataset ''.
  `CREATE TABLE holders (n INTEGER PRIMARY KEY, task TEXT, identity TEXT, feed TEXT, UNIQUE (task, identity, feed));
   INSERT INTO holders (task, identity, feed)
     SELECT task, identity, feed FROM links UNION SELECT task, identity, '' FROM links;
   ALTER TABLE links RENAME TO named_links;
   CREATE TABLE links (
     scope INTEGER, id TEXT, holder INTEGER, slot TEXT, live INTEGER, PRIMARY KEY (scope, id)) WITHOUT ROWID;
   INSERT INTO links SELECT whole.n, id, part.n, slot, live FROM named_links old
     JOIN holders part USING (task, identity, feed)
     JOIN holders whole ON (whole.task, whole.identity, whole.feed) = (old.task, old.identity, '');
   DROP TABLE named_links;
   CREATE INDEX links_by_slot ON links (holder, slot);`,
]

/** A SQLite file with cached statements. */
export class Database {
  private readonly connection: DatabaseSync
  private readonly statements = new Map<string, StatementSync>()

  /** An empty path gives a scratch database that spills to disk and vanishes when closed. */
  constructor(
    private readonly path: string,
    waitMs = 30_000,
  ) {
    this.connection = this.guard(() => new DatabaseSync(path, { timeout: waitMs }))
  }

  exec(sql: string): void {
    this.guard(() => this.connection.exec(sql))
  }

  /** Gives the number of rows changed. */
  run(sql: string, ...parameters: Parameter[]): number {
    return this.guard(() => Number(this.prepare(sql).run(...parameters).changes))
  }

  get<Row>(sql: string, ...parameters: Parameter[]): Row | undefined {
    return this.guard(() => this.prepare(sql).get(...parameters) as Row | undefined)
  }

  all<Row>(sql: string, ...parameters: Parameter[]): Row[] {
    return this.guard(() => this.prepare(sql).all(...parameters) as Row[])
  }

  /** Nested calls join the outer transaction. */
  transaction<T>(work: () => T): T {
    if (this.connection.isTransaction) return work()
    this.exec('BEGIN IMMEDIATE')
    try {
      const result = work()
      this.exec('COMMIT')
      return result
    } finally {
      if (this.connection.isTransaction) this.exec('ROLLBACK')
    }
  }

  /** A transaction that also survives a power cut. Others may be lost in one, but only in order. */
  durably<T>(work: () => T): T {
    if (this.connection.isTransaction) return work()
    this.exec('PRAGMA synchronous = FULL')
    try {
      return this.transaction(work)
    } finally {
      this.exec('PRAGMA synchronous = NORMAL')
    }
  }

  migrate(): void {
    this.exec('PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL')
    // A load's links go to pages all over the file. With the defaults, each would be read and copied back again.
    this.exec('PRAGMA cache_size = -16000; PRAGMA wal_autocheckpoint = 10000')
    this.transaction(() => {
      const version = this.get<{ user_version: number }>('PRAGMA user_version')!.user_version
      if (version > MIGRATIONS.length) {
        throw new MillraceError('store-failed', `${this.path} was written by a newer version of Millrace.`, {
          remedy: 'Upgrade Millrace, or use another state folder.',
        })
      }
      if (version === MIGRATIONS.length) return
      for (const migration of MIGRATIONS.slice(version)) this.exec(migration)
      this.exec(`PRAGMA user_version = ${MIGRATIONS.length}`)
    })
  }

  close(): void {
    if (this.connection.isOpen) this.connection.close()
  }

  private prepare(sql: string): StatementSync {
    let statement = this.statements.get(sql)
    if (!statement) this.statements.set(sql, (statement = this.connection.prepare(sql)))
    return statement
  }

  private guard<T>(work: () => T): T {
    try {
      return work()
    } catch (cause) {
      const place = this.path || 'a temporary file'
      throw new MillraceError('store-failed', `Cannot use ${place}: ${(cause as Error).message}.`, { cause })
    }
  }
}
