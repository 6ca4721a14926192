import { type ErrorCode, MillraceError, toProblem } from '../errors'
import { type Address, cloudOf, formatAddress } from './address'

/** A certificate or SSH host key that the user can compare with the server's own, and then pin. */
export class UntrustedError extends MillraceError {
  constructor(
    code: 'tls-failed' | 'host-key-unknown',
    message: string,
    readonly fingerprint: string,
    remedy?: string,
  ) {
    super(code, message, { remedy })
  }
}

const FAULTS: {
  code: ErrorCode
  causes: RegExp
  message: (where: string, cause: string) => string
  remedy?: string
}[] = [
  {
    code: 'host-unknown',
    causes: /^(ENOTFOUND|EAI_\w+|ENODATA)$/,
    message: (at) => `The name of ${at} was not found.`,
  },
  { code: 'unreachable', causes: /^ECONNREFUSED$/, message: (at) => `Nothing is listening at ${at}.` },
  {
    code: 'unreachable',
    causes: /^E(HOSTUNREACH|HOSTDOWN|NETUNREACH|NETDOWN|ADDRNOTAVAIL)$/,
    message: (at, cause) => `There is no route to ${at} (${cause}).`,
  },
  {
    code: 'disconnected',
    causes:
      /^(ECONNRESET|ECONNABORTED|EPIPE|ERR_SOCKET_CLOSED\w*|ERR_STREAM_(PREMATURE_CLOSE|DESTROYED|WRITE_AFTER_END)|UND_ERR_(SOCKET|INFO|CLOSED|DESTROYED|ABORTED|RES_\w+))$/,
    message: (at) => `The connection to ${at} was closed.`,
  },
  {
    code: 'tls-failed',
    causes: /^ERR_SSL_(WRONG_VERSION_NUMBER|PACKET_LENGTH_TOO_LONG|UNKNOWN_PROTOCOL)$/,
    message: (at) => `${at} does not speak TLS.`,
    remedy: 'Switch TLS off, or use the port that has it.',
  },
  {
    code: 'tls-failed',
    causes: /^ERR_SSL_\w+_ALERT_(CERTIFICATE_\w+|BAD_CERTIFICATE|UNKNOWN_CA)$/,
    message: (at) => `${at} wants a client certificate that it trusts.`,
    remedy: 'Give a client certificate and its key.',
  },
  {
    code: 'tls-failed',
    causes: /^(ERR_SSL_|ERR_TLS_|EPROTO$)/,
    message: (at, cause) => `TLS with ${at} failed (${cause}).`,
    remedy: 'Check that the server offers TLS 1.2 or later on this port.',
  },
  {
    code: 'wrong-server',
    causes: /^(HPE_|HTTPParserError$|UND_ERR_HEADERS_OVERFLOW$)/,
    message: (at) => `${at} does not answer in HTTP.`,
  },
]

export function timedOut(address: Address, cause?: unknown): MillraceError {
  const cloud = cloudOf(address.host)
  return new MillraceError('timed-out', `${formatAddress(address)} did not answer in time.`, {
    remedy: cloud && `${cloud} drops connections from unknown addresses: add yours to the instance's IP allow-list.`,
    cause,
  })
}

/** Classifies a failure of a socket, of TLS or of undici. Undefined if it is none of those. */
export function networkError(error: unknown, address: Address): MillraceError | undefined {
  if (error instanceof MillraceError) return error
  if (!(error instanceof Error)) return undefined
  const cause = String((error as NodeJS.ErrnoException).code ?? error.name)
  if (/^(ETIMEDOUT|ERR_SOCKET_CONNECTION_TIMEOUT|UND_ERR_\w+_TIMEOUT|TimeoutError)$/.test(cause))
    return timedOut(address, error)
  const fault = FAULTS.find(({ causes }) => causes.test(cause))
  if (!fault) {
    if (!isSystemError(error)) return networkError(error.cause, address)
    return new MillraceError('disconnected', `The connection to ${formatAddress(address)} failed (${cause}).`, {
      cause: error,
    })
  }
  return new MillraceError(fault.code, fault.message(formatAddress(address), cause), {
    remedy: fault.remedy,
    cause: error,
  })
}

/** Whether the operating system refused a call, as against a program that threw. */
export function isSystemError(error: unknown): boolean {
  return error instanceof AggregateError
    ? error.errors.some(isSystemError)
    : error instanceof Error && 'syscall' in error
}

/** An exception of ours or of a driver. Trying again would only meet it again. */
export function defect(cause: unknown): MillraceError {
  return new MillraceError('internal', toProblem(cause).message, { cause })
}

/** For code that talks to a server: whatever is not the network's failure is a defect. */
export function connectError(error: unknown, address: Address): MillraceError {
  return networkError(error, address) ?? defect(error)
}
