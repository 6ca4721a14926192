import type { Duplex } from 'node:stream'
import mysql, { type Connection, type FieldPacket, type Query } from 'mysql2'
import { MillraceError } from '../../../errors'
import type { Route } from '../../../net'
import type { SourceSpecOf } from '../../../task/schema'
import { sqlError } from './errors'
import { Inflow } from './inflow'

export type SqlSpec = Omit<SourceSpecOf<'mysql'>, 'kind' | 'serverId'>

/** The members of a mysql2 connection that its typings leave out. */
export interface Wire extends Connection {
  stream: Duplex
  packetParser: { execute(data: Buffer): void }
  startTLS(done: (error?: unknown) => void): void
}

export interface Result {
  rows: unknown[][]
  fields: FieldPacket[]
  bytes: number
  /** The answer passed the byte limit. `rows` are its first rows, and the session has been closed. */
  cut: boolean
}

const DEFAULT_TIMEOUT_SECONDS = 15

/** One connection, used by one caller at a time. */
export class Session {
  /** The default database. */
  database?: string
  /** Asked when the server has been silent for the time-out. A long query is silent too. */
  stillWorking: () => Promise<boolean> = () => Promise.resolve(false)
  private failure?: MillraceError
  private onFailure?: (error: MillraceError) => void
  private received = 0

  private constructor(
    readonly wire: Wire,
    private readonly spec: SqlSpec & { port: number },
  ) {
    wire.on('error', (error) => this.close(sqlError(error, spec)))
  }

  static async open(spec: SqlSpec & { port: number }, route: Route): Promise<Session> {
    const wire = mysql.createConnection({
      stream: await route.open(spec),
      user: spec.user,
      password: spec.password,
      ssl: spec.tls && {},
      // Without TLS, MySQL 8's default login encrypts the password with a key that it must ask the server for.
      allowPublicKeyRetrieval: true,
      charset: 'UTF8MB4_GENERAL_CI',
      flags: ['-LOCAL_FILES', '-IGNORE_SPACE'],
      connectAttributes: { program_name: 'millrace' },
      connectTimeout: 0,
      dateStrings: true,
      jsonStrings: true,
      supportBigNumbers: true,
    }) as Wire
    const session = new Session(wire, spec)
    // mysql2's own upgrade cannot check a pinned fingerprint before it sends the password.
    wire.startTLS = (done) => {
      wire.stream.removeAllListeners('data')
      route.secure(wire.stream, spec.host).then((secured) => {
        wire.stream = secured
        secured.on('data', (data: Buffer) => wire.packetParser.execute(data))
        secured.on('error', (error) => session.close(sqlError(error, spec)))
        done()
      }, session.close)
    }
    await session.awaiting<void>((resolve) => wire.once('connect', () => resolve()))
    wire.stream.prependListener('data', (data: Buffer) => (session.received += data.length))
    return session
  }

  get open(): boolean {
    return !this.failure
  }

  read(sql: string, maxBytes = Infinity): Promise<Result> {
    return this.awaiting<Result>((resolve, reject) => {
      const start = this.received
      const result: Result = { rows: [], fields: [], bytes: 0, cut: false }
      const finish = (): void => resolve({ ...result, bytes: this.received - start })
      this.send(sql, (fields) => (result.fields = fields))
        .on('result', (row: unknown) => {
          if (result.cut || !Array.isArray(row)) return
          result.rows.push(row)
          if (this.received - start <= maxBytes) return
          result.cut = true
          finish()
          this.close()
        })
        .on('error', reject)
        .on('end', finish)
    })
  }

  async query(sql: string): Promise<unknown[][]> {
    return (await this.read(sql)).rows
  }

  /** Rows as text by column name, for catalog and status queries. NULL is left out. */
  async records(sql: string): Promise<Partial<Record<string, string>>[]> {
    const { rows, fields } = await this.read(sql)
    const names = fields.map((field) => field.name)
    return rows.map((row) => {
      const record: Partial<Record<string, string>> = {}
      for (let i = 0; i < names.length; i++) if (row[i] !== null) record[names[i]!] = String(row[i])
      return record
    })
  }

  /** A result of any size, in chunks of about a megabyte. */
  chunks(sql: string): AsyncGenerator<unknown[][]> {
    return this.receive<unknown[]>((inflow) => {
      this.send(sql)
        .on('result', (row: unknown) => inflow.push(row as unknown[]))
        .on('error', (error) => inflow.end(error))
        .on('end', () => inflow.end())
    })
  }

  /** Yields what `start` receives. The socket is paused while the caller falls behind, and closed when it leaves. */
  async *receive<T>(start: (inflow: Inflow<T>) => void): AsyncGenerator<T[]> {
    const inflow = new Inflow<T>(this.wire.stream, () => this.received)
    try {
      if (!this.failure) start(inflow)
      for (;;) {
        // A server hangs up after its last word on a dump, and that word still counts.
        const items = await this.awaiting<T[] | undefined>(
          (resolve, reject) => inflow.take(resolve, reject),
          inflow.ended,
        )
        if (!items) return
        yield items
      }
    } finally {
      this.close()
    }
  }

  readonly close = (reason = new MillraceError('disconnected', 'The connection was closed.')): void => {
    if (this.failure) return
    this.failure = reason
    this.onFailure?.(reason)
    this.wire.destroy()
    this.wire.stream.destroy()
  }

  /** Says goodbye, so that the server counts no aborted connection. The session must be idle. */
  quit(): void {
    if (!this.failure) this.wire.end(() => undefined)
    this.close()
  }

  /** mysql2 refuses a column with a name such as `__proto__`, even for rows as arrays. So it is not shown those. */
  private send(sql: string, onFields?: (fields: FieldPacket[]) => void): Query {
    return this.wire.query({ sql, rowsAsArray: true }).on('fields', (given: unknown) => {
      const fields = (given ?? []) as FieldPacket[]
      onFields?.([...fields])
      for (const [at, field] of fields.entries()) {
        if (field.name.startsWith('__')) fields[at] = Object.create(field, { name: { value: '' } }) as FieldPacket
      }
    })
  }

  /** Waits for the server. Silence is counted in ticks, so that a stall of this process does not pass for one. */
  private async awaiting<T>(
    start: (resolve: (value: T) => void, reject: (e: unknown) => void) => void,
    answered = false,
  ): Promise<T> {
    if (this.failure && !answered) throw this.failure
    const seconds = this.spec.timeoutSeconds ?? DEFAULT_TIMEOUT_SECONDS
    let waiting = true
    let heard = this.received
    let silentTicks = 0
    const watchdog = setInterval(async () => {
      silentTicks = heard === this.received ? silentTicks + 1 : 0
      heard = this.received
      if (silentTicks !== 5) return
      const working = await this.stillWorking()
      if (working) silentTicks = 0
      else if (waiting && silentTicks >= 5 && heard === this.received) {
        const { host, port } = this.spec
        this.close(new MillraceError('timed-out', `${host}:${port} has been silent for ${seconds} seconds.`))
      }
    }, seconds * 200)
    try {
      return await new Promise<T>((resolve, reject) => {
        this.onFailure = reject
        start(resolve, (error) => reject(sqlError(error, this.spec)))
      })
    } finally {
      waiting = false
      this.onFailure = undefined
      clearInterval(watchdog)
    }
  }
}
