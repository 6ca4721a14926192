import { MillraceError } from '../../errors'
import type { Source } from '../../model/source'
import type { Row } from '../../model/table'
import type { Target } from '../../model/target'
import type { SourceSpec, TargetSpec, Task } from '../../model/task'
import { sourceConnector } from '../../sources/registry'
import { targetConnector } from '../../targets/registry'
import type { SecretFiller } from '../context'

const IDLE_MS = 120_000
const REMEMBER_MS = 30_000
const MOST_ANSWERS = 200
/** A filter or query that is slower than this to give its first rows is not waited for. */
const SAMPLE_MS = 8000

async function firstChunk(chunks: AsyncIterable<Row[]>): Promise<Row[]> {
  for await (const rows of chunks) return rows
  return []
}

/**
 * A source for previews. It answers a repeated question from memory for a while, so that typing a field's name asks
 * the server nothing, and its streams end after their first chunk.
 */
export class PreviewSource {
  readonly source: Source
  private readonly answers = new Map<string, { at: number; answer: Promise<unknown> }>()
  private server: Source

  constructor(private readonly open: () => Source) {
    this.server = open()
    const stream = (question: unknown, read: () => AsyncIterable<Row[]>): AsyncIterable<Row[]> => {
      const rows = (): Promise<Row[]> => this.remember(question, () => this.promptly(firstChunk(read())))
      return (async function* () {
        yield await rows()
      })()
    }
    const remembered: Partial<Source> = {
      listTables: (sizes) => this.remember(['tables', sizes], () => this.server.listTables(sizes)),
      describe: (tables) => this.remember(['describe', tables], () => this.server.describe(tables)),
      page: (...args) => this.remember(['page', args], () => this.promptly(this.server.page(...args))),
      lookup: (...args) => this.remember(['lookup', args], () => this.promptly(this.server.lookup(...args))),
      count: (...args) => this.remember(['count', args], () => this.promptly(this.server.count(...args))),
      stream: (selection) => stream(['stream', selection], () => this.server.stream(selection)),
      sql: this.server.sql && {
        describe: (query) => this.remember(['columns', query], () => this.promptly(this.server.sql!.describe(query))),
        stream: (query) => stream(['query', query], () => this.server.sql!.stream(query)),
        count: (query) => this.server.sql!.count(query),
        countDistinct: (...args) => this.server.sql!.countDistinct(...args),
      },
    }
    this.source = new Proxy(remembered as Source, {
      get: (own, key: keyof Source) => {
        const value = own[key] ?? this.server[key]
        return typeof value === 'function' ? value.bind(this.server) : value
      },
    })
  }

  forget(): void {
    this.answers.clear()
  }

  close(): Promise<void> {
    return this.server.close()
  }

  private remember<T>(question: unknown, ask: () => Promise<T>): Promise<T> {
    const key = JSON.stringify(question)
    const known = this.answers.get(key)
    this.answers.delete(key)
    const entry = known && Date.now() - known.at < REMEMBER_MS ? known : { at: Date.now(), answer: ask() }
    this.answers.set(key, entry)
    if (this.answers.size > MOST_ANSWERS) this.answers.delete(this.answers.keys().next().value!)
    // A refused or slow query would be so again; a lost connection may be back.
    entry.answer.catch((error: MillraceError) => error.code === 'query-failed' || this.answers.delete(key))
    return entry.answer as Promise<T>
  }

  /** Closing the connections is how a source is told to stop. */
  private promptly<T>(answer: Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      const timer = setTimeout(() => {
        const remedy = 'The task can still run. An index on the filtered columns would make it quicker.'
        reject(new MillraceError('query-failed', `The server gave no rows within ${SAMPLE_MS / 1000} s.`, { remedy }))
        void this.server.close()
        this.server = this.open()
      }, SAMPLE_MS)
      answer.then(resolve, reject).finally(() => clearTimeout(timer))
    })
  }
}

interface IdleServer {
  server: Promise<{ close(): Promise<void> }>
  idle: NodeJS.Timeout
}

/** The servers that the wizard is working with. Each stays open between keystrokes, until it has been idle a while. */
export class DesignServers {
  private readonly held = new Map<string, IdleServer>()

  constructor(private readonly secrets: SecretFiller) {}

  async source(given: SourceSpec): Promise<PreviewSource> {
    const spec = await this.secrets.fillSource(given)
    return this.hold(['source', spec], async () => {
      const connector = await sourceConnector(spec.kind)
      return new PreviewSource(() => connector.open(spec, 'preview'))
    })
  }

  async sources(task: Pick<Task, 'sources'>): Promise<Map<string, Source>> {
    const sources = new Map<string, Source>()
    for (const [name, spec] of Object.entries(task.sources)) sources.set(name, (await this.source(spec)).source)
    return sources
  }

  async target(given: TargetSpec, task: string): Promise<Target> {
    const spec = (await this.secrets.fillEndpoint({ role: 'target', spec: given })).spec as TargetSpec
    return this.hold(['target', spec, task], async () => (await targetConnector(spec.kind)).open(spec, task))
  }

  async close(): Promise<void> {
    await Promise.all([...this.held.keys()].map((key) => this.release(key)))
  }

  private hold<Server extends Awaited<IdleServer['server']>>(
    identity: unknown,
    open: () => Promise<Server>,
  ): Promise<Server> {
    const key = JSON.stringify(identity)
    const held = this.held.get(key) ?? { server: open(), idle: setTimeout(() => this.release(key), IDLE_MS).unref() }
    held.idle.refresh()
    this.held.set(key, held)
    return held.server as Promise<Server>
  }

  private async release(key: string): Promise<void> {
    const held = this.held.get(key)
    this.held.delete(key)
    clearTimeout(held?.idle)
    await held?.server.then((server) => server.close()).catch(() => undefined)
  }
}
