import { once } from 'node:events'
import { connect, isIP } from 'node:net'
import type { Duplex } from 'node:stream'
import { connect as connectTls, type SecureContext, type TLSSocket } from 'node:tls'
import { MillraceError } from '../errors'
import type { SshSpec, TlsSpec } from '../model/connection-spec'
import type { Address } from './address'
import { connectError } from './errors'
import { secureContextOf, verifyPeer } from './tls'
import type { Tunnel } from './tunnel'

export interface RouteSpec {
  /** False only where TLS is optional, as in MySQL's protocol. */
  tls?: TlsSpec | false
  ssh?: SshSpec
  timeoutSeconds?: number
}

const CONNECT_SECONDS = 10
const KEEP_ALIVE_MS = 15_000

/** The way to one server: direct or through SSH, with its TLS options. It owns every socket that it opens. */
export class Route {
  private readonly sockets = new Map<Duplex, Address>()
  private readonly timeoutMs: number
  private tunnel?: Promise<Tunnel>
  private context?: SecureContext
  private closed = false

  constructor(readonly spec: RouteSpec) {
    this.timeoutMs = (spec.timeoutSeconds ?? CONNECT_SECONDS) * 1000
  }

  /** A connected socket, not yet encrypted. Behind a tunnel, the SSH server resolves the name. */
  async open(address: Address): Promise<Duplex> {
    const tunnel = await this.openTunnel()
    return tunnel ? this.own(await tunnel.forward(address), address) : this.dial(address)
  }

  /** Logs in to the SSH server, if there is one. A tunnel that has dropped is replaced. */
  async openTunnel(): Promise<Tunnel | undefined> {
    const { ssh } = this.spec
    if (!ssh) return undefined
    if (!this.tunnel) {
      const forget = (): void => {
        if (this.tunnel === tunnel) this.tunnel = undefined
      }
      const tunnel = import('./tunnel').then(({ Tunnel }) =>
        Tunnel.open(ssh, (address) => this.dial(address), this.timeoutMs, forget),
      )
      tunnel.catch(forget)
      this.tunnel = tunnel
    }
    return this.tunnel
  }

  /** Starts TLS on a socket from `open`. It resolves only once the peer is trusted, so nothing is sent before. */
  async secure(socket: Duplex, host: string): Promise<TLSSocket> {
    const tls = this.spec.tls || {}
    const address = this.sockets.get(socket) ?? { host, port: 0 }
    let secured: TLSSocket | undefined
    try {
      this.context ??= await secureContextOf(tls)
      secured = connectTls({
        socket,
        host,
        servername: isIP(host) ? undefined : host,
        secureContext: this.context,
        // verifyPeer decides, so that it can honour a pin and show the fingerprint of what it refuses.
        rejectUnauthorized: false,
      })
      await this.until(this.own(secured, address), 'secureConnect')
      verifyPeer(secured, host, tls)
      return secured
    } catch (error) {
      secured?.destroy()
      socket.destroy()
      throw connectError(error, address)
    }
  }

  /** Ends every connection at once. The route cannot be used again. */
  close(): void {
    this.closed = true
    for (const socket of this.sockets.keys()) socket.destroy()
  }

  private async dial(address: Address): Promise<Duplex> {
    this.refuseIfClosed()
    const socket = connect({ ...address, noDelay: true, keepAlive: true, keepAliveInitialDelay: KEEP_ALIVE_MS })
    try {
      await this.until(this.own(socket, address), 'connect')
      return socket
    } catch (error) {
      socket.destroy()
      this.refuseIfClosed()
      throw connectError(error, address)
    }
  }

  private async until(socket: Duplex, event: string): Promise<void> {
    const fail = (code: string) => (): boolean => socket.emit('error', Object.assign(new Error(code), { code }))
    const timer = setTimeout(fail('ETIMEDOUT'), this.timeoutMs)
    const onClose = fail('ECONNRESET')
    try {
      await once(socket.once('close', onClose), event)
    } finally {
      clearTimeout(timer)
      socket.off('close', onClose)
    }
  }

  private own<Socket extends Duplex>(socket: Socket, address: Address): Socket {
    // An error between here and the caller's own listener must not end the process; the caller sees the close.
    socket.on('error', () => {}).once('close', () => this.sockets.delete(socket))
    this.sockets.set(socket, address)
    if (this.closed) socket.destroy()
    return socket
  }

  private refuseIfClosed(): void {
    if (this.closed) throw new MillraceError('disconnected', 'The connection has been closed.')
  }
}
