import type { RowKey } from '../model/plan'
import type { Database } from './database'

export interface Link {
  identity: string
  id: string
  /** The stored formats call a dataset's id `feed`, and a row key `slot`. */
  feed: string
  slot: RowKey
  /** 0 once the row has given the id up. The link stays as long as the document does. */
  live: number
}

export type Holder = Pick<Link, 'feed' | 'slot' | 'live'>

/** The links of one dataset. They serve until the transaction ends in which they were asked for. */
export interface DatasetLinks {
  idsOf(rowKey: RowKey): string[]
  /** Gives the id to the row, unless another row holds it. */
  claim(id: string, rowKey: RowKey): boolean
}

/** What a dataset's links store in place of its index and itself. */
interface Numbers extends Pick<Link, 'identity' | 'feed'> {
  scope: number
  holder: number
}

/** The number of a dataset, from the task, the identity and the dataset. */
const NUMBER = 'SELECT n FROM holders WHERE task = ? AND identity = ? AND feed = ?'
/** One link, from the task, the identity and the id. */
const ONE = "scope = (SELECT n FROM holders WHERE task = ? AND identity = ? AND feed = '') AND id = ?"
const OF_TASK = 'FROM holders JOIN links ON holder = n WHERE task = ?'
const CLAIM = `INSERT INTO links VALUES (?, ?, ?, ?, 1)
  ON CONFLICT DO UPDATE SET holder = excluded.holder, slot = excluded.slot, live = 1
  WHERE NOT live OR (holder = excluded.holder AND slot = excluded.slot)`

/** Which row made each document, where its id does not say. `identity` is an index's. */
export class Links {
  constructor(
    private readonly db: Database,
    private readonly task: string,
  ) {}

  holder(identity: string, id: string): Holder | undefined {
    const sql = `SELECT feed, slot, live FROM links JOIN holders ON holder = n WHERE ${ONE}`
    return this.db.get(sql, this.task, identity, id)
  }

  idsOf(identity: string, dataset: string, rowKey: RowKey): string[] {
    const holder = this.numberOf(identity, dataset)
    return holder === undefined ? [] : this.idsHeld(holder, rowKey)
  }

  /** Call it in a transaction. */
  of(identity: string, dataset: string): DatasetLinks {
    const { scope, holder } = this.numbersOf(identity, dataset)
    return {
      idsOf: (rowKey) => this.idsHeld(holder, rowKey),
      claim: (id, rowKey) => this.db.run(CLAIM, scope, id, holder, rowKey) > 0,
    }
  }

  /** Gives false if no row held the id. */
  giveUp(identity: string, id: string): boolean {
    return this.db.run(`UPDATE links SET live = 0 WHERE ${ONE} AND live`, this.task, identity, id) > 0
  }

  /** Notes whose a document is, without giving the row its id. Call it in a transaction. */
  remember(identity: string, dataset: string, id: string, rowKey: RowKey): void {
    const { scope, holder } = this.numbersOf(identity, dataset)
    this.db.run('INSERT OR IGNORE INTO links VALUES (?, ?, ?, ?, 0)', scope, id, holder, rowKey)
  }

  /** For a dataset whose rule has changed. Each link still says which row made a document, until that is replaced. */
  giveUpDataset(identity: string, dataset: string): void {
    this.db.run(`UPDATE links SET live = 0 WHERE holder = (${NUMBER})`, this.task, identity, dataset)
  }

  deleted(identity: string, id: string): void {
    this.db.run(`DELETE FROM links WHERE ${ONE} AND NOT live`, this.task, identity, id)
  }

  clearDataset(identity: string, dataset: string): void {
    this.db.run(`DELETE FROM links WHERE holder = (${NUMBER})`, this.task, identity, dataset)
  }

  count(): number {
    return this.db.get<{ count: number }>(`SELECT count(*) AS count ${OF_TASK}`, this.task)!.count
  }

  /** Everything, for a hand-over; `restore` takes them back. */
  dump(): Link[] {
    return this.db.all(`SELECT identity, id, feed, slot, live ${OF_TASK}`, this.task)
  }

  restore(links: readonly Link[]): void {
    let own: Numbers | undefined
    for (const { identity, id, feed: dataset, slot: rowKey, live } of links) {
      if (own?.identity !== identity || own.feed !== dataset) own = this.numbersOf(identity, dataset)
      this.db.run('INSERT OR REPLACE INTO links VALUES (?, ?, ?, ?, ?)', own.scope, id, own.holder, rowKey, live)
    }
  }

  clear(): void {
    this.db.run('DELETE FROM links WHERE scope IN (SELECT n FROM holders WHERE task = ?)', this.task)
    this.db.run('DELETE FROM holders WHERE task = ?', this.task)
  }

  private idsHeld(holder: number, rowKey: RowKey): string[] {
    const sql = 'SELECT id FROM links WHERE holder = ? AND slot = ?'
    return this.db.all<{ id: string }>(sql, holder, rowKey).map((row) => row.id)
  }

  private numberOf(identity: string, dataset: string): number | undefined {
    return this.db.get<{ n: number }>(NUMBER, this.task, identity, dataset)?.n
  }

  private numbersOf(identity: string, dataset: string): Numbers {
    return { identity, feed: dataset, scope: this.enrol(identity, ''), holder: this.enrol(identity, dataset) }
  }

  private enrol(identity: string, dataset: string): number {
    const sql = 'INSERT INTO holders (task, identity, feed) VALUES (?, ?, ?) RETURNING n'
    return this.numberOf(identity, dataset) ?? this.db.get<{ n: number }>(sql, this.task, identity, dataset)!.n
  }
}
