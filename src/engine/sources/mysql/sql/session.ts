import { setImmediate as nextTurn } from 'node:timers/promises'
import type { FieldPacket, Query } from 'mysql2'
import { MillraceError } from '../../../errors'
import { defect, noteTls, protectionOf, type Protection, type Route } from '../../../net'
import { collectGarbage, LARGE_BYTES } from '../../../util/garbage'
import { loginError, sqlError } from './errors'
import { openWire, type SqlSpec, type Wire } from './handshake'
import { endOfResult } from './packets'
import { ReceiveBuffer } from './receive-buffer'
import { Spool } from './spool'

export interface Result {
  rows: unknown[][]
  fields: FieldPacket[]
  bytes: number
  /** The caller had enough. `rows` are its first rows, and the session has been closed. */
  cut: boolean
}

export const DEFAULT_TIMEOUT_SECONDS = 15
const QUIT = Buffer.from([1, 0, 0, 0, 1])

/** Asked as an answer arrives, with the bytes and the whole rows so far. */
export type StopCondition = (bytes: number, rows: number) => boolean

/** One connection, used by one caller at a time. */
export class Session {
  /** The default database. */
  database?: string
  /** Asked when the server has been silent for the time-out. A long query is silent too. */
  stillWorking: () => Promise<boolean> = () => Promise.resolve(false)
  onClose?: () => void
  private failure?: MillraceError
  private onFailure?: (error: MillraceError) => void
  private received = 0
  private latest?: Query & { _rowParser?: { packet?: unknown } }
  private readonly parse = (data: Buffer): void => this.wire.packetParser.execute(data)
  /** Takes what the server sends. */
  private sink = this.parse

  private constructor(
    readonly wire: Wire,
    private readonly spec: SqlSpec & { port: number },
  ) {
    wire.on('error', this.fail)
    this.listen()
  }

  /** `onProtection` is told how the connection is protected, also if the server then refuses the password. */
  static async open(
    spec: SqlSpec & { port: number },
    route: Route,
    onProtection: (found: Protection) => void,
  ): Promise<Session> {
    const wire = openWire(await route.open(spec), spec)
    const session = new Session(wire, spec)
    let protection: Protection | undefined = protectionOf(wire.stream, spec)
    // mysql2's own upgrade cannot check a pinned fingerprint before it sends the password.
    wire.startTLS = (done) => {
      protection = undefined
      wire.stream.removeAllListeners('data')
      route
        .secure(wire.stream, spec.host)
        .then((secured) => {
          protection = protectionOf((wire.stream = secured), spec)
          noteTls(spec)
          session.listen()
          done()
        })
        .catch(session.fail)
    }
    try {
      await session.awaiting<void>((resolve) => wire.once('connect', () => resolve()), spec.loginSeconds)
      return session
    } catch (error) {
      throw loginError(
        error as MillraceError,
        spec,
        !wire.serverCapabilityFlags ? 'greeting' : protection ? 'password' : 'tls',
      )
    } finally {
      if (protection && wire.serverCapabilityFlags) onProtection(protection)
    }
  }

  get open(): boolean {
    return !this.failure
  }

  get inTransaction(): boolean {
    return (this.wire.serverStatus & 1) !== 0
  }

  async read(sql: string, enough?: StopCondition): Promise<Result> {
    const start = this.received
    const result: Result = { rows: [], fields: [], bytes: 0, cut: false }
    await this.awaiting<void>((resolve, reject) => {
      let ended = false
      this.sink = (data) => {
        this.parse(data)
        result.bytes = this.received - start
        if (!enough?.(result.bytes, result.rows.length) || ended) return
        result.cut = true
        resolve()
        this.close()
      }
      this.send(sql, (fields) => (result.fields = fields))
        .on('result', (row: unknown) => Array.isArray(row) && result.rows.push(row))
        .on('error', reject)
        .on('end', () => {
          ended = true
          resolve()
        })
    }).finally(() => (this.sink = this.parse))
    if (result.bytes > LARGE_BYTES * (result.rows.length + 1)) this.dropLargeRow()
    // Its listeners hold the rows.
    this.latest = undefined
    return result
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

  /**
   * A result of any size, in chunks of a megabyte or so. It is taken from the server at the server's own speed, however
   * slow the caller is, because an open query holds a metadata lock. The session ends with the query.
   */
  async *chunks(sql: string): AsyncGenerator<unknown[][]> {
    const spool = new Spool()
    const isLast = endOfResult()
    const rows: unknown[][] = []
    let ending: { error?: unknown } | undefined
    let arriving = true
    let wake = (): void => {}
    const end = (error?: unknown): void => void (ending ??= { error })
    this.wire.once('error', (error) => end(sqlError(error, this.spec)))
    this.awaiting<void>((resolve) => {
      this.sink = (data) => {
        spool.write(data)
        if (isLast(data)) resolve()
        wake()
      }
      this.send(sql)
        .on('result', (row: unknown) => rows.push(row as unknown[]))
        .on('error', (error) => end(sqlError(error, this.spec)))
        .on('end', () => end())
    })
      .then(() => this.quit(), end)
      .finally(() => {
        arriving = false
        wake()
      })
    try {
      for (let rowBytes = 0; !ending; await nextTurn()) {
        const chunks = spool.read()
        if (chunks.length === 0 && !arriving) throw defect(new Error('The driver did not read a whole answer.'))
        if (chunks.length === 0) await new Promise<void>((resolve) => (wake = resolve))
        for (const chunk of chunks) {
          this.parse(chunk)
          rowBytes += chunk.length
        }
        if (rows.length === 0) continue
        const large = rowBytes > LARGE_BYTES
        const batch = rows.splice(0)
        rowBytes = 0
        if (large) this.dropLargeRow()
        yield batch
        if (!large) continue
        // Each loop that has passed the chunk on still holds it.
        batch.length = 0
        collectGarbage()
      }
      if (ending.error) throw ending.error
    } finally {
      this.close()
      spool.close()
    }
  }

  /**
   * Yields all that the server sends from the moment at which `start` calls `takeOver`, unparsed. The socket is paused
   * while the caller falls behind, and closed when it leaves.
   */
  async *receive(start: (takeOver: () => void) => void): AsyncGenerator<Buffer[]> {
    const inflow = new ReceiveBuffer(this.wire.stream)
    try {
      if (!this.failure) start(() => (this.sink = inflow.push))
      for (;;) {
        await this.awaiting<void>((resolve) => inflow.wait(resolve)).catch((error: unknown) => {
          // A server hangs up after its last word on a dump, and that word still counts.
          if (inflow.empty) throw error
        })
        yield inflow.take()
      }
    } finally {
      this.close()
    }
  }

  readonly close = (reason = new MillraceError('disconnected', 'The connection was closed.')): void => {
    if (this.failure) return
    this.failure = reason
    this.sink = () => {}
    this.onFailure?.(reason)
    this.wire.destroy()
    this.wire.stream.destroy()
    this.onClose?.()
  }

  /** Closes the session for an error of the server, the driver or the socket, and gives that error translated. */
  readonly fail = (error: unknown): MillraceError => {
    const failure = sqlError(error, this.spec)
    this.close(failure)
    return failure
  }

  /** Says goodbye, so that the server counts no aborted connection. The server must have sent all that it had. */
  quit(): void {
    if (!this.failure) this.wire.stream.write(QUIT)
    this.close()
  }

  /** Stands between the socket and the driver, which then can still parse an answer once the socket has gone. */
  private listen(): void {
    const { stream } = this.wire
    stream.removeAllListeners('data').removeAllListeners('error').on('error', this.fail)
    stream.on('data', (data: Buffer) => {
      this.received += data.length
      try {
        this.sink(data)
      } catch (error) {
        this.fail(error)
      }
    })
  }

  /** mysql2 refuses a column with a name such as `__proto__`, even for rows as arrays. So it is not shown those. */
  private send(sql: string, onFields?: (fields: FieldPacket[]) => void): Query {
    this.latest = this.wire.query({ sql, rowsAsArray: true })
    return this.latest.on('fields', (given: unknown) => {
      const fields = (given ?? []) as FieldPacket[]
      onFields?.([...fields])
      for (const [at, field] of fields.entries()) {
        if (field.name.startsWith('__')) fields[at] = Object.create(field, { name: { value: '' } }) as FieldPacket
      }
    })
  }

  /** Frees the driver's copies of the last row, one of which its parser would keep until the next. */
  private dropLargeRow(): void {
    if (this.latest?._rowParser) this.latest._rowParser.packet = undefined
    collectGarbage()
  }

  /** Waits for the server. Silence is counted in ticks, so that a stall of this process does not pass for one. */
  private async awaiting<T>(
    start: (resolve: (value: T) => void, reject: (e: unknown) => void) => void,
    seconds = this.spec.timeoutSeconds ?? DEFAULT_TIMEOUT_SECONDS,
  ): Promise<T> {
    if (this.failure) throw this.failure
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
