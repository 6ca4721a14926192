import type { Duplex } from 'node:stream'
import mysql, { type Connection } from 'mysql2'
import type { SourceSpecOf } from '../../../model/task'
import { hasUsedTls, protectionOf } from '../../../net'
import { signChallenge } from './ed25519'

export type SqlSpec = Omit<SourceSpecOf<'mysql'>, 'kind' | 'serverId'> & {
  /** In place of `timeoutSeconds`, from the opening of the port to the end of the login. */
  loginSeconds?: number
}

/** The members of a mysql2 connection that its typings leave out. */
export interface Wire extends Connection {
  stream: Duplex
  packetParser: { execute(data: Buffer): void }
  serverStatus: number
  serverCapabilityFlags: number
  startTLS(done: (error?: unknown) => void): void
}

const OFFERS_TLS = 0x800

/** A driver that logs in over the socket as soon as the server greets it. */
export function openWire(socket: Duplex, spec: SqlSpec & { port: number }): Wire {
  const required = spec.tls === undefined ? hasUsedTls(spec) : spec.tls !== false
  const wire = mysql.createConnection({
    stream: socket,
    user: spec.user,
    password: spec.password,
    // Without TLS, MySQL 8's default login encrypts the password with a key that anyone in between could have sent.
    allowPublicKeyRetrieval: spec.allowPublicKeyRetrieval || protectionOf(socket, spec).sheltered,
    authPlugins: { client_ed25519: () => (challenge) => signChallenge(spec.password ?? '', challenge) },
    charset: 'UTF8MB4_GENERAL_CI',
    flags: ['-LOCAL_FILES', '-IGNORE_SPACE'],
    connectAttributes: { program_name: 'millrace' },
    connectTimeout: 0,
    dateStrings: true,
    jsonStrings: true,
    supportBigNumbers: true,
  }) as Wire
  // mysql2 has no setting for "if it is offered", but reads this one only after the greeting.
  const offered = (): boolean => spec.tls === undefined && (wire.serverCapabilityFlags & OFFERS_TLS) !== 0
  Object.defineProperty(wire.config, 'ssl', { get: () => (required || offered()) && {} })
  return wire
}
