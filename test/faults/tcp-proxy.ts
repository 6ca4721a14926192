import { once } from 'node:events'
import { connect, createServer, type AddressInfo, type Socket } from 'node:net'

interface Address {
  host: string
  port: number
}

interface Link {
  sockets: [Socket, Socket]
  silent: boolean
}

/** How much a delayed direction may have in flight, like a TCP window. */
const WINDOW_BYTES = 16 << 20

/** A loopback proxy that delays, cuts, silences or redirects the connections to a server. */
export class TcpProxy {
  readonly host = '127.0.0.1'
  /** Bytes received from the server so far. */
  bytesFromServer = 0
  private readonly links = new Set<Link>()
  private readonly listener = createServer({ noDelay: true, allowHalfOpen: true }, (client) => this.accept(client))
  private refusing = false

  private constructor(
    private server: Address,
    private readonly delayMs: number,
  ) {}

  /** `delayMs` is added in each direction, so a round trip gains twice that. */
  static async start(server: Address, { delayMs = 0 }: { delayMs?: number } = {}): Promise<TcpProxy> {
    const proxy = new TcpProxy(server, delayMs)
    await once(proxy.listener.listen(0, proxy.host), 'listening')
    return proxy
  }

  get port(): number {
    return (this.listener.address() as AddressInfo).port
  }

  /** Ends every open connection. */
  cut(): void {
    for (const link of this.links) for (const socket of link.sockets) socket.destroy()
    this.links.clear()
  }

  /** Open connections stay open and carry nothing more, as after a laptop's sleep. New ones work. */
  silence(): void {
    for (const link of this.links) link.silent = true
  }

  /** While on, a new connection is ended at once. */
  refuse(on: boolean): void {
    this.refusing = on
  }

  /** New connections go to this server. */
  pointAt(server: Address): void {
    this.server = server
  }

  async close(): Promise<void> {
    this.cut()
    await new Promise((resolve) => this.listener.close(resolve))
  }

  private accept(client: Socket): void {
    if (this.refusing) return void client.resetAndDestroy()
    const upstream = connect({ host: this.server.host, port: this.server.port, noDelay: true, allowHalfOpen: true })
    const link: Link = { sockets: [client, upstream], silent: false }
    this.links.add(link)
    upstream.on('data', (data: Buffer) => (this.bytesFromServer += data.length))
    this.carry(link, client, upstream)
    this.carry(link, upstream, client)
  }

  private carry(link: Link, from: Socket, to: Socket): void {
    let inFlight = 0
    const later = (step: () => void): void => {
      if (link.silent) return
      if (this.delayMs) setTimeout(step, this.delayMs)
      else step()
    }
    const regulate = (): unknown => (inFlight > WINDOW_BYTES || to.writableNeedDrain ? from.pause() : from.resume())
    to.on('drain', regulate)
    from.on('data', (data: Buffer) => {
      if (link.silent) return
      inFlight += data.length
      later(() => {
        inFlight -= data.length
        if (to.writable) to.write(data)
        regulate()
      })
      regulate()
    })
    from.on('error', () => undefined)
    from.on('end', () => later(() => to.end()))
    from.on('close', () => {
      later(() => to.destroySoon())
      if (to.destroyed) this.links.delete(link)
    })
  }
}
