import { MillraceError } from '../../../errors'
import { Route } from '../../../net'
import { errnoOf } from './errors'
import { fingerprintOf, serverOf, sessionSettings, VARIABLES, type Server } from './server'
import { Session, type SqlSpec } from './session'

export const DEFAULT_PORT = 3306
const MAX_SESSIONS = 8
/** Shorter than the time after which firewalls and load balancers forget a connection. */
const IDLE_MS = 30_000
/** The server or the user has no connection to spare. */
const CROWDED = [1040, 1203, 1226]

export interface Login {
  session: Session
  server: Server
}

interface Pooled extends Login {
  generation: number
  expiry?: NodeJS.Timeout
}

/** The read-only connections to one address. */
export class Pool {
  /** Called when a new connection finds another server behind the address. */
  onServerChange?: () => void
  /** The quickest that the server has answered. */
  roundTripMs = Infinity
  /** The fingerprint of every server that has answered. */
  readonly servers = new Set<string | undefined>()
  private readonly spec: SqlSpec & { port: number }
  private readonly route: Route
  private readonly idle: Pooled[] = []
  private readonly waiters: (() => void)[] = []
  private readonly sessions = new Set<Session>()
  private busy = 0
  private generation = 0
  private latest?: Server
  private closed = false

  constructor(spec: SqlSpec, defaultPort = DEFAULT_PORT) {
    this.spec = { ...spec, port: spec.port ?? defaultPort }
    this.route = new Route(spec)
  }

  async use<T>(work: (session: Session, server: Server) => Promise<T>): Promise<T> {
    if (this.busy < MAX_SESSIONS) this.busy++
    else await new Promise<void>((resolve) => this.waiters.push(resolve))
    let pooled: Pooled | undefined
    try {
      pooled = this.takeIdle() ?? { ...(await this.connect()), generation: this.generation }
      return await work(pooled.session, pooled.server)
    } catch (error) {
      // What killed one connection has most likely killed the idle ones too.
      if (pooled && !pooled.session.open) this.retire()
      throw error
    } finally {
      if (pooled) this.release(pooled)
      const next = this.waiters.shift()
      if (next) next()
      else this.busy--
    }
  }

  query(sql: string): Promise<unknown[][]> {
    return this.use((session) => session.query(sql))
  }

  records(sql: string): ReturnType<Session['records']> {
    return this.use((session) => session.records(sql))
  }

  async server(): Promise<Server> {
    return this.latest ?? this.use(async (_, server) => server)
  }

  /** A connection outside the pool, for a read that may last. The caller closes it. */
  async connect(): Promise<Login> {
    const session = await this.login()
    try {
      const names = VARIABLES.map((name) => `'${name}'`).join(', ')
      const rows = await session.query(`SHOW GLOBAL VARIABLES WHERE Variable_name IN (${names})`)
      const server = serverOf(Object.fromEntries(rows as [string, string][]))
      const sentAt = performance.now()
      await session.query(sessionSettings(server))
      this.roundTripMs = Math.min(this.roundTripMs, performance.now() - sentAt)
      session.stillWorking = () => this.isWorking(session)
      if (this.latest && fingerprintOf(this.latest) !== fingerprintOf(server)) {
        this.retire()
        this.onServerChange?.()
      }
      this.latest = server
      this.servers.add(fingerprintOf(server))
      return { session, server }
    } catch (error) {
      session.close()
      throw error
    }
  }

  /** No connection that exists now is used again. */
  retire(): void {
    this.generation++
    for (let pooled = this.takeIdle(); pooled; pooled = this.takeIdle()) pooled.session.quit()
  }

  close(): void {
    this.closed = true
    this.retire()
    for (const session of this.sessions) session.close()
    this.route.close()
  }

  private async login(): Promise<Session> {
    const session = this.closed ? undefined : await Session.open(this.spec, this.route)
    if (!session || this.closed) {
      session?.close()
      throw new MillraceError('disconnected', 'The connection was closed.')
    }
    for (const other of this.sessions) if (!other.open) this.sessions.delete(other)
    this.sessions.add(session)
    return session
  }

  private takeIdle(): Pooled | undefined {
    for (let pooled = this.idle.pop(); pooled; pooled = this.idle.pop()) {
      clearTimeout(pooled.expiry)
      if (pooled.session.open) return pooled
    }
    return undefined
  }

  private release(pooled: Pooled): void {
    if (!pooled.session.open) return
    if (pooled.generation !== this.generation) return pooled.session.quit()
    pooled.expiry = setTimeout(() => pooled.session.quit(), IDLE_MS).unref()
    this.idle.push(pooled)
  }

  /** Tells a long query from a dead socket, by asking the server over a new connection. */
  private async isWorking(silent: Session): Promise<boolean> {
    let witness: Session | undefined
    try {
      witness = await this.login()
      const threads = await witness.records('SHOW PROCESSLIST')
      // Behind a proxy the ids differ, and any query of this user may be the one.
      const own = threads.filter((thread) => Number(thread.Id) === silent.wire.threadId)
      const proxied = !threads.some((thread) => Number(thread.Id) === witness?.wire.threadId)
      return (proxied ? threads : own).some(
        ({ Command, State, Info }) =>
          Command === 'Query' &&
          Info !== 'SHOW PROCESSLIST' &&
          !/^(Sending to client|Writing to net)/.test(State ?? ''),
      )
    } catch (error) {
      return CROWDED.includes(errnoOf(error) ?? 0)
    } finally {
      witness?.quit()
    }
  }
}
