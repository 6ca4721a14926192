import type { Connection } from 'mysql2/promise'
import { expect } from 'vitest'
import type { Rule, Task } from '../../src/engine/model/task'
import { verifyTask } from '../../src/engine/verify'
import { Replication } from '../replication'
import type { SearchServer, SqlServer } from '../rig'
import { parseExactly, readDocuments, type Documents } from './documents'

const DIGITS = `(${Array.from({ length: 10 }, (_, i) => `SELECT ${i} d`).join(' UNION ALL ')})`

/** A derived table of the numbers `i` from 1 to 10,000. */
export const NUMBERS = `(SELECT 1 + a.d + 10 * b.d + 100 * c.d + 1000 * e.d AS i
  FROM ${DIGITS} a, ${DIGITS} b, ${DIGITS} c, ${DIGITS} e) AS n`

/** A database of its own, one session on it, and the tasks that copy it. In SQL and rules, `$db` is its name. */
export class Scene {
  private readonly replications: Replication[] = []

  private constructor(
    readonly mysql: SqlServer,
    readonly search: SearchServer,
    readonly database: string,
    private session?: Connection,
  ) {}

  static async play(mysql: SqlServer, search: SearchServer, act: (scene: Scene) => Promise<void>): Promise<void> {
    const scene = new Scene(mysql, search, await mysql.createDatabase('case'))
    try {
      await act(scene)
    } finally {
      for (const replication of scene.replications) await replication.close()
      await scene.leave()
      await Promise.all([search.dropIndices(scene.database), mysql.dropDatabase(scene.database)])
    }
  }

  async sql(statements: string): Promise<void> {
    this.session ??= await this.mysql.connect({ database: this.database })
    await this.session.query(this.fill(statements).replaceAll('$n', NUMBERS))
  }

  /** Ends the session. The next statement opens another. */
  async leave(): Promise<void> {
    await this.session?.end().catch(() => undefined)
    this.session = undefined
  }

  replicate(tables: Rule[] = [{ from: '$db.t' }], task: Partial<Task> = {}): Replication {
    const replication = new Replication({
      sources: { main: this.mysql.spec },
      target: this.search.spec,
      tables: JSON.parse(this.fill(JSON.stringify(tables))) as Rule[],
      ...task,
    })
    this.replications.push(replication)
    return replication
  }

  /** `index` is the name without the database's. */
  documents(index = 't'): Promise<Documents> {
    return readDocuments(this.search, `${this.database}_${index}`)
  }

  async ids(index = 't'): Promise<number[]> {
    return Object.keys(await this.documents(index))
      .map(Number)
      .sort((a, b) => a - b)
  }

  /** A query's rows in the form of documents. It suits integers and text. */
  async rows(query: string): Promise<Documents[]> {
    return parseExactly(JSON.stringify(await this.mysql.query(this.fill(query)))) as Documents[]
  }

  /** Expects exactly the documents that a query gives, by its integer `id`. */
  async expectRows(query = 'SELECT * FROM $db.t', index = 't'): Promise<void> {
    const rows = await this.rows(query)
    expect(await this.documents(index)).toEqual(Object.fromEntries(rows.map((row) => [String(row.id).slice(1), row])))
  }

  /** Expects a clean verification, and that a new task loads the same documents into other indices. */
  async expectFaithful(replication: Replication, indices: string[]): Promise<void> {
    const { task, store } = replication
    const verification = await verifyTask({ task, store, options: { level: 'full' } })
    expect(verification.clean, JSON.stringify(verification)).toBe(true)
    const fresh = this.replicate(
      task.tables.map((rule) => (rule.to ? { ...rule, to: `${rule.to}_fresh` } : rule)),
      { mode: 'load', naming: { template: '{database}_{table}_fresh' } },
    )
    await fresh.clean()
    for (const index of indices) expect(await this.documents(index)).toEqual(await this.documents(`${index}_fresh`))
  }

  private fill(text: string): string {
    return text.replaceAll('$db', this.database)
  }
}
