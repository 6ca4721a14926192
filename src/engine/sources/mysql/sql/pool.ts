import { setTimeout as sleep } from 'node:timers/promises'
import { MillraceError } from '../../../errors'
import { Route, type Protection } from '../../../net'
import { ConnectionLimit } from './connection-limit'
import { errnoOf } from './errors'
import type { SqlSpec } from './handshake'
import { fingerprintOf, type Server } from './server'
import { DEFAULT_TIMEOUT_SECONDS, Session } from './session'
import { connectionCap, prepareSession } from './session-settings'

const DEFAULT_PORT = 3306
/** Shorter than the time after which firewalls and load balancers forget a connection. */
const IDLE_MS = 30_000
const SCARCE_IDLE_MS = 500
const CROWDED_PAUSE_MS = 200
/** The server or the user has no connection to spare. */
const isCrowded = (error: unknown): boolean => [1040, 1203, 1226].includes(errnoOf(error) ?? 0)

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
  /** Of the latest connection. */
  protection?: Protection
  readonly spec: SqlSpec & { port: number }
  private readonly route: Route
  private readonly idle: Pooled[] = []
  private readonly slots = new ConnectionLimit()
  private readonly sessions = new Set<Session>()
  private generation = 0
  private latest?: Server
  private closed = false

  constructor(spec: SqlSpec, defaultPort = DEFAULT_PORT) {
    this.spec = { ...spec, port: spec.port ?? defaultPort }
    // TLS that the task does not ask for takes any certificate: it is still better than none.
    this.route = new Route({ ...spec, tls: spec.tls ?? { verify: false } })
  }

  /** `work` must not wait for another connection of this pool: there may be only one. */
  async use<T>(work: (session: Session, server: Server) => Promise<T>): Promise<T> {
    const pooled = await this.inSlot(
      async () => this.takeIdle() ?? { ...(await this.open()), generation: this.generation },
    )
    try {
      return await work(pooled.session, pooled.server)
    } catch (error) {
      // What killed one connection has most likely killed the idle ones too.
      if (!pooled.session.open) this.retire()
      throw error
    } finally {
      this.release(pooled)
      this.slots.give()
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

  /** A new connection that is not used again. The caller closes it, and waits for no other meanwhile. */
  async connect(): Promise<Login> {
    const login = await this.inSlot(() => {
      this.keepIdle(this.slots.limit - this.slots.busy)
      return this.open()
    })
    if (login.session.open) login.session.onClose = () => this.slots.give()
    else this.slots.give()
    return login
  }

  /** A connection beside those for queries, which never waits for one of them to end. The caller closes it. */
  connectToLog(): Promise<Login> {
    return this.patiently(
      () => this.open(),
      () => {
        this.slots.lower(this.slots.busy + this.idle.length - 1)
        this.keepIdle(0)
      },
    )
  }

  /** No connection that exists now is used again. */
  retire(): void {
    this.generation++
    this.keepIdle(0)
  }

  close(): void {
    this.closed = true
    this.retire()
    for (const session of this.sessions) session.close()
    this.route.close()
  }

  protected async open(): Promise<Login> {
    const session = await this.login()
    try {
      const { server, roundTripMs } = await prepareSession(session)
      this.roundTripMs = Math.min(this.roundTripMs, roundTripMs)
      if (!this.latest) this.slots.cap = await connectionCap(session, server)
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

  /** Resolves with a slot taken. Where the server has no connection to spare, it waits for one of the pool's own. */
  private inSlot<T>(open: () => Promise<T>): Promise<T> {
    const { slots } = this
    const attempt = async (): Promise<T> => {
      await slots.take()
      return open().catch((error: unknown) => {
        if (isCrowded(error)) slots.lower(slots.busy - 1)
        slots.give()
        throw error
      })
    }
    return this.patiently(attempt, () => this.keepIdle(slots.limit - slots.busy - 1))
  }

  /** Tries again while the server is full, for up to the time-out. */
  private async patiently<T>(attempt: () => Promise<T>, makeRoom: () => void): Promise<T> {
    const patienceMs = (this.spec.timeoutSeconds ?? DEFAULT_TIMEOUT_SECONDS) * 1000
    for (let deadline: number | undefined; ;) {
      try {
        return await attempt()
      } catch (error) {
        if (!isCrowded(error) || Date.now() > (deadline ??= Date.now() + patienceMs)) throw error
        makeRoom()
        await sleep(CROWDED_PAUSE_MS)
      }
    }
  }

  private async login(): Promise<Session> {
    const session = this.closed
      ? undefined
      : await Session.open(this.spec, this.route, (found) => (this.protection = found))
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
    const { busy, limit, scarce } = this.slots
    if (pooled.generation !== this.generation || busy + this.idle.length > limit) return pooled.session.quit()
    pooled.expiry = setTimeout(() => pooled.session.quit(), scarce ? SCARCE_IDLE_MS : IDLE_MS).unref()
    this.idle.push(pooled)
  }

  private keepIdle(most: number): void {
    while (this.idle.length > Math.max(0, most)) this.takeIdle()?.session.quit()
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
      return isCrowded(error)
    } finally {
      witness?.quit()
    }
  }
}
