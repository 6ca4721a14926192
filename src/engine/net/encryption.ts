import { BlockList, isIPv6, type Socket } from 'node:net'
import type { Duplex } from 'node:stream'
import { TLSSocket } from 'node:tls'
import type { Finding } from '../errors/finding'
import type { RouteSpec } from './route'

/** How an open connection is protected. */
export interface Protection {
  /** It stays on this machine, or inside an SSH tunnel. */
  sheltered: boolean
  /** Absent without TLS. `trusted` means by an authority, whether or not the task asks for that. */
  certificate?: { fingerprint: string; trusted: boolean }
}

const LOOPBACK = new BlockList()
LOOPBACK.addSubnet('127.0.0.0', 8)
LOOPBACK.addAddress('::1', 'ipv6')

/** By where the socket really leads, and not by the host's name. */
export function protectionOf(socket: Duplex, { ssh }: Pick<RouteSpec, 'ssh'>): Protection {
  const peer = (socket as Socket).remoteAddress
  const sheltered = ssh !== undefined || (peer !== undefined && LOOPBACK.check(peer, isIPv6(peer) ? 'ipv6' : 'ipv4'))
  if (!(socket instanceof TLSSocket)) return { sheltered }
  return {
    sheltered,
    certificate: { fingerprint: socket.getPeerCertificate().fingerprint256, trusted: socket.authorized },
  }
}

/** For a protocol in which TLS is optional. What the user chose, or what crosses no network, is no cause to warn. */
export function encryptionFinding(
  { sheltered, certificate }: Protection,
  tls: RouteSpec['tls'],
): Omit<Finding, 'subject'> {
  const id = 'encryption'
  const level = sheltered || tls !== undefined ? 'info' : 'warning'
  if (!certificate) {
    const title = 'The connection is not encrypted'
    if (tls === false) return { id, level, title, found: 'TLS is switched off' }
    const remedy = sheltered ? undefined : 'Set up TLS on the server, or use an SSH tunnel.'
    return { id, level, title, found: 'The server does not offer TLS', remedy }
  }
  const verified = 'The connection is encrypted, and its certificate was verified'
  if (tls && (tls.fingerprint || tls.verify !== false)) return { id, level: 'pass', title: verified }
  if (certificate.trusted) {
    const remedy = 'Require TLS (`tls: {}`), so that any other certificate is refused.'
    return { id, level: 'info', title: verified, found: 'A certificate that fails would be accepted too', remedy }
  }
  return {
    id,
    level,
    title: 'The connection is encrypted, but its certificate was not verified',
    found: `Its fingerprint is ${certificate.fingerprint}`,
    remedy: "Give the server's CA file or pin its fingerprint, so that no other server can pose as this one.",
  }
}
