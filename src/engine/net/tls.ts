import { X509Certificate } from 'node:crypto'
import {
  checkServerIdentity,
  createSecureContext,
  type DetailedPeerCertificate,
  type SecureContext,
  type TLSSocket,
} from 'node:tls'
import { MillraceError } from '../errors'
import type { TlsSpec } from '../model/connection-spec'
import { UntrustedError } from './errors'
import { readKeyFile } from './key-file'

const LONGEST_CHAIN = 10

async function readCertificate(source: string | undefined, what: string): Promise<string | Buffer | undefined> {
  if (source === undefined) return undefined
  const pem = source.includes('-----BEGIN CERTIFICATE') ? source : await readKeyFile(source, what)
  if (pem.includes('-----BEGIN CERTIFICATE')) return pem
  throw new MillraceError('bad-task', `The ${what} ${source} holds no PEM certificate.`, {
    remedy: 'Give a file that starts with -----BEGIN CERTIFICATE-----.',
  })
}

export async function secureContextOf(tls: TlsSpec): Promise<SecureContext> {
  if ((tls.cert === undefined) !== (tls.key === undefined)) {
    throw new MillraceError('bad-task', 'A client certificate needs both tls.cert and tls.key.')
  }
  const options = {
    ca: await readCertificate(tls.ca, 'CA file'),
    cert: await readCertificate(tls.cert, 'client certificate'),
    key: tls.key === undefined ? undefined : await readKeyFile(tls.key, 'client key'),
  }
  try {
    return createSecureContext(options)
  } catch (cause) {
    throw new MillraceError('bad-task', `The client certificate cannot be used: ${(cause as Error).message}`, {
      remedy: 'Give a PEM certificate and its own key, without a passphrase.',
      cause,
    })
  }
}

const digitsOf = (fingerprint: string): string => fingerprint.replace(/^sha-?256[\s\w]*[:=]|[:\s]/gi, '').toUpperCase()

/** Anybody can append a real authority to a forged certificate, so each link's signature is checked. */
function signedBy(leaf: DetailedPeerCertificate, pin: string): boolean {
  let link = leaf
  for (let depth = 0; depth < LONGEST_CHAIN && link.issuerCertificate?.raw; depth++) {
    const issuer = new X509Certificate(link.issuerCertificate.raw)
    if (!issuer.ca || !new X509Certificate(link.raw).verify(issuer.publicKey)) return false
    if (digitsOf(issuer.fingerprint256) === pin) return true
    link = link.issuerCertificate
  }
  return false
}

/** Throws unless the task trusts the peer. A pin counts even when `verify` is off. */
export function verifyPeer(socket: TLSSocket, host: string, tls: TlsSpec): void {
  const leaf = socket.getPeerCertificate(true)
  const refuse = (fault: string, remedy?: string): never => {
    throw new UntrustedError('tls-failed', `The certificate of ${host} ${fault}.`, leaf.fingerprint256, remedy)
  }
  const wrongName = (): never =>
    refuse(
      `is for another name (${leaf.subjectaltname ?? leaf.subject?.CN})`,
      'Connect by that name, or pin the fingerprint of this certificate.',
    )

  if (tls.fingerprint !== undefined) {
    const pin = digitsOf(tls.fingerprint)
    if (pin === digitsOf(leaf.fingerprint256)) return
    if (!signedBy(leaf, pin)) {
      refuse('does not match the pinned fingerprint', 'Ask whether it was replaced before you pin the new one.')
    }
    if (checkServerIdentity(host, leaf)) wrongName()
  } else if (tls.verify !== false && !socket.authorized) {
    const cause = String(socket.authorizationError)
    if (cause === 'ERR_TLS_CERT_ALTNAME_INVALID') wrongName()
    if (cause === 'CERT_HAS_EXPIRED') refuse(`expired on ${leaf.valid_to}`, 'Renew it, or pin its fingerprint.')
    refuse(`is not signed by a trusted authority (${cause})`)
  }
}
