import { MillraceError, type ErrorCode } from '../../../errors'
import { connectError, type Address, type RouteSpec } from '../../../net'

const ERRNOS: Partial<Record<ErrorCode, number[]>> = {
  'login-failed': [1045, 1130, 1251, 1698, 1820, 1862, 3118, 3955, 4151],
  forbidden: [1227],
  'table-missing': [1044, 1049, 1051, 1109, 1142, 1143, 1146, 1932],
  'schema-changed': [1054, 1176, 1412],
  'source-busy': [1040, 1129, 1203, 1205, 1213, 1226, 1317, 1969, 3024, 8175, 9001, 9002, 9003, 9004, 9005, 9006, 9007],
  disconnected: [1053, 1152, 1158, 1159, 1160, 1161, 1927, 3169, 4031],
  'source-failed': [1021, 1037, 1041, 1047, 1105, 1114, 1135, 1236],
  'log-off': [1381],
  'tls-failed': [3159],
}

const CODES = new Map(
  Object.entries(ERRNOS).flatMap(([code, errnos]) => errnos.map((errno) => [errno, code as ErrorCode] as const)),
)

const SWITCH_OFF = 'switch TLS off for this connection (`tls: false`).'
const LIMITED = "Raise this user's limit, or close its other connections. A load needs one, and following needs two."

/** The files of one table are damaged or missing. Like any error without a code above, that pauses only the table. */
const DAMAGED = [29, 126, 127, 130, 144, 145, 1016, 1017, 1030, 1034, 1168, 1194, 1195, 1712, 1812, 1814, 1877]

const REMEDIES: Record<number, string> = {
  ...Object.fromEntries(DAMAGED.map((errno) => [errno, "See the server's log, and repair or restore the table."])),
  1040: 'The server has no connection to spare. Raise max_connections, or close others.',
  1203: LIMITED,
  1226: LIMITED,
  1129: 'The server has blocked this host after failed connections. Run FLUSH HOSTS there.',
  1130: 'Create the user for this host.',
  1370: 'Grant EXECUTE on the routine.',
  1820: 'The password has expired. Set a new one.',
  1862: 'The password has expired. Set a new one.',
  3159: 'The server accepts only encrypted connections. Switch TLS on.',
}

/** The server's error number, if the server sent this error. */
export function errnoOf(error: unknown): number | undefined {
  const cause = error instanceof MillraceError ? error.cause : error
  const { errno, sqlState } = (cause ?? {}) as { errno?: unknown; sqlState?: unknown }
  // A storage engine's errors, such as that of a damaged table, have lower numbers.
  return typeof errno === 'number' && (errno >= 1000 || sqlState !== undefined) ? errno : undefined
}

/** The table or its database does not exist. The server says so only to a user who could read it if it did. */
export function isGone(error: unknown): boolean {
  return [1049, 1146].includes(errnoOf(error) ?? 0)
}

/** A server that ends an idle connection says why, and the driver gives that number as the code. */
const hasHungUp = (code: unknown): boolean => typeof code === 'number'

export function sqlError(cause: unknown, address: Address & RouteSpec): MillraceError {
  if (cause instanceof MillraceError) return cause
  const server = `${address.host}:${address.port}`
  const { code, message } = cause as { code?: string; message: string }
  const errno = errnoOf(cause)
  if (errno !== undefined) {
    return new MillraceError(CODES.get(errno) ?? 'query-failed', `${server} answered: ${message} (error ${errno}).`, {
      cause,
      remedy: REMEDIES[errno],
    })
  }
  if (code === 'HANDSHAKE_NO_SSL_SUPPORT') {
    if (address.tls) {
      const remedy = 'Set up TLS on the server, or switch it off for this connection.'
      return new MillraceError('tls-failed', `${server} does not offer TLS.`, { cause, remedy })
    }
    const remedy = `Someone may be in between, so no password was sent. If the server itself has changed, ${SWITCH_OFF}`
    return new MillraceError('tls-failed', `${server} has used TLS before, and no longer offers it.`, { cause, remedy })
  }
  if (code === 'PUBLIC_KEY_RETRIEVAL_NOT_ALLOWED') {
    const message = `${server} asks for the password under a key that cannot be verified without TLS, so it was not sent.`
    const remedy =
      'Use TLS or an SSH tunnel. On a network that you trust, allow public key retrieval (`allowPublicKeyRetrieval: true`).'
    return new MillraceError('login-failed', message, { cause, remedy })
  }
  if (code === 'HANDSHAKE_UNKNOWN_ERROR' || code === 'HANDSHAKE_INSECURE_DATA') {
    return new MillraceError('wrong-server', `${server} does not answer as a MySQL server does.`, { cause })
  }
  if (String(code).startsWith('AUTH_') || code === 'MYSQL_CLEAR_PASSWORD_NOT_ENABLED') {
    const method = /(?:unknown plugin|using) (\w+)[.,]/.exec(message)?.[1]
    if (!method) return new MillraceError('login-failed', `The login to ${server} failed: ${message}`, { cause })
    const remedy = 'Use an account with caching_sha2_password, mysql_native_password or ed25519.'
    return new MillraceError('login-failed', `${server} asks for a login by ${method}, which Millrace does not use.`, {
      cause,
      remedy,
    })
  }
  if (code === 'PROTOCOL_CONNECTION_LOST' || code === 'PROTOCOL_UNEXPECTED_PACKET' || hasHungUp(code)) {
    return new MillraceError('disconnected', `The connection to ${server} was lost.`, { cause })
  }
  return connectError(cause, address)
}

/** Says what a failure means at this stage of a login. */
export function loginError(
  error: MillraceError,
  spec: Address & RouteSpec,
  stage: 'greeting' | 'tls' | 'password',
): MillraceError {
  const server = `${spec.host}:${spec.port}`
  const { code, message, cause } = error
  if (stage === 'greeting' && code === 'timed-out') {
    // A server that hangs does the same, so this is tried again.
    const remedy = "Check that this is MySQL's port. If the server is only slow to answer, raise `timeoutSeconds`."
    return new MillraceError(code, `${server} is open, but does not answer as MySQL does.`, { remedy })
  }
  if (stage === 'greeting' && code === 'internal') {
    return new MillraceError('wrong-server', `${server} does not answer as a MySQL server does.`, { cause })
  }
  if (stage === 'tls' && code === 'tls-failed' && !spec.tls) {
    return new MillraceError(code, message, {
      cause,
      remedy: `Let the server offer TLS 1.2 or later, or ${SWITCH_OFF}`,
    })
  }
  return error
}
