import { expect, onTestFinished } from 'vitest'
import type { TaskStatus } from '../../../src/engine/api'
import type { SourceSpecOf, Task } from '../../../src/engine/model/task'
import { createService, type Keychain, type Service } from '../../../src/engine/service'
import {
  type CliOptions,
  type CliResult,
  millrace,
  type RunningCli,
  type SearchServer,
  spawnMillrace,
  type SqlServer,
  tempDir,
} from '../../rig'

interface Item {
  id: number
  name: string
  stock: number
}

export function memoryKeychain(): Keychain & { entries: Map<string, string> } {
  const entries = new Map<string, string>()
  return {
    entries,
    get: async (account) => entries.get(account),
    set: async (account, secret) => void entries.set(account, secret),
    delete: async (account) => void entries.delete(account),
  }
}

/** A database with a table `items`, a task that copies it and a state folder. All go when the test ends. */
export class Shop {
  readonly state = tempDir()
  readonly index: string
  readonly task: Task

  private constructor(
    private readonly mysql: SqlServer,
    private readonly search: SearchServer,
    /** Of the database and the task, and the prefix of the indices. */
    readonly name: string,
  ) {
    this.index = `${name}_items`
    const target = { ...search.spec, leaseIndex: `${name}_runs` }
    const [tables, limits] = [[{ from: `${name}.items` }], { lateWriteSeconds: 2, selfCheckRowsPerSecond: 0 }]
    this.task = { version: 1, name, sources: { main: mysql.spec }, target, tables, limits }
  }

  static async open(mysql: SqlServer, search: SearchServer, rows = 100): Promise<Shop> {
    const shop = new Shop(mysql, search, await mysql.createDatabase('shop'))
    onTestFinished(async () => void (await Promise.all([mysql.dropDatabase(shop.name), search.dropIndices(shop.name)])))
    const values = Array.from({ length: rows }, (_, at) => [at + 1, `item${at + 1}`, at % 7])
    await shop.sql('CREATE TABLE items (id INT PRIMARY KEY, name VARCHAR(40), stock INT); INSERT INTO items VALUES ?', [
      values,
    ])
    return shop
  }

  async sql(statements: string, values: unknown[] = []): Promise<void> {
    await this.mysql.query(`USE ${this.name}; ${statements}`, values)
  }

  /** Creates or changes the shop's own user. It is made for localhost too, where an anonymous account may match first. */
  async user(password: string, rights: string): Promise<SourceSpecOf<'mysql'>> {
    for (const host of ['%', 'localhost']) {
      const account = `'${this.name}'@'${host}'`
      await this.sql(
        `CREATE USER IF NOT EXISTS ${account}; ALTER USER ${account} IDENTIFIED BY ?; GRANT ${rights} ON *.* TO ${account}`,
        [password],
      )
      onTestFinished(async () => void (await this.mysql.query(`DROP USER IF EXISTS ${account}`)))
    }
    return { ...this.mysql.spec, user: this.name, password }
  }

  cli(args: string[], options?: CliOptions & { state?: string }): Promise<CliResult> {
    return millrace([...args, '--state', options?.state ?? this.state], options)
  }

  /** Expects the exit code, and gives the JSON result. */
  async json<T>(args: string[], code = 0, options?: CliOptions & { state?: string }): Promise<T> {
    const result = await this.cli([...args, '--json'], options)
    expect(result.code, result.stdout + result.stderr).toBe(code)
    return JSON.parse(result.stdout) as T
  }

  async catchUp(file: string, code = 0, options?: CliOptions & { state?: string }): Promise<TaskStatus> {
    return (await this.json<{ tasks: TaskStatus[] }>(['run', file, '--until-caught-up'], code, options)).tasks[0]!
  }

  async spawn(args: string[], options?: CliOptions & { state?: string }): Promise<RunningCli> {
    const running = await spawnMillrace([...args, '--state', options?.state ?? this.state], options)
    onTestFinished(async () => void (running.process.kill('SIGKILL'), await running.exited))
    return running
  }

  /** A service on the shop's state folder, in this process. */
  async service(keychain?: Keychain, stateDir = this.state): Promise<Service> {
    const service = await createService({ stateDir, keychain })
    onTestFinished(() => service.close())
    return service
  }

  /** Inserts, updates and deletes among the first `span` ids, until the function that it gives is called. */
  async churn(span: number): Promise<() => Promise<void>> {
    const connection = await this.mysql.connect({ database: this.name })
    let going = true
    const writing = (async () => {
      for (let n = 1; going; n++) {
        const id = ((n * 7919) % span) + 1
        await connection.query(n % 3 === 0 ? 'DELETE FROM items WHERE id = ?' : 'REPLACE INTO items VALUES (?, ?, ?)', [
          id,
          `churn${n}`,
          n,
        ])
        await new Promise((resolve) => setTimeout(resolve, 10))
      }
      await connection.end()
    })()
    const stop = (): Promise<void> => ((going = false), writing)
    onTestFinished(stop)
    return stop
  }

  async indices(): Promise<string[]> {
    return Object.keys(await this.search.request('GET', `${this.name}*/_alias`)).sort()
  }

  /** The ids at which table and index differ, found without Millrace. For up to 10,000 rows. */
  async differences(): Promise<number[]> {
    await this.search.request('POST', `${this.index}/_refresh`)
    type Found = { hits: { hits: { _source: Item }[] } }
    const { hits } = await this.search.request<Found>('GET', `${this.index}/_search?size=10000`)
    const rows = await this.mysql.query<Item>('SELECT * FROM ??.items', [this.name])
    const texts = (items: Item[]): Set<string> => new Set(items.map(({ id, name, stock }) => `${id} ${name} ${stock}`))
    const [source, target] = [texts(rows), texts(hits.hits.map((hit) => hit._source))]
    return [
      ...new Set(
        [...source, ...target].filter((text) => source.has(text) !== target.has(text)).map((text) => parseInt(text)),
      ),
    ]
  }
}

export async function statusOf({ calls }: Service, name: string): Promise<TaskStatus> {
  return (await calls.listTasks()).find(({ task }) => task.name === name)!.status
}

export async function following(service: Service, name: string): Promise<void> {
  await expect.poll(async () => (await statusOf(service, name)).state).toEqual({ kind: 'running', phase: 'following' })
}
