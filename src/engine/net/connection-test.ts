import { lookup } from 'node:dns/promises'
import type { Duplex } from 'node:stream'
import type { ConnectionTest } from '../api/connections'
import { toProblem } from '../errors'
import type { Finding, Hop } from '../errors/finding'
import type { ServerInfo } from '../model/source'
import { type Address, formatAddress } from './address'
import { encryptionFinding, type Protection } from './encryption'
import { connectError, UntrustedError } from './errors'
import { Route, type RouteSpec } from './route'

export interface ConnectionProbe {
  subject: string
  spec: RouteSpec & { user?: string }
  address: Address
  /** `in-login` is for protocols that start TLS part-way, as MySQL's does. */
  tls: 'direct' | 'in-login' | 'off'
  login(): Promise<ServerInfo>
  /** With `in-login`: what the login found, even if the password was then refused. */
  protection?(): Protection | undefined
  rights?(): Promise<Finding[]>
}

const TITLES: Record<Hop['id'], string> = {
  name: 'Host name',
  tunnel: 'SSH tunnel',
  port: 'Port',
  tls: 'TLS',
  login: 'Login',
  rights: 'Rights',
}
const HOPS = Object.keys(TITLES) as Hop['id'][]

type HopResult = Pick<Hop, 'level'> & Partial<Omit<Hop, 'id' | 'subject'>>

const pass = (found: string): HopResult => ({ level: 'pass', found })
const skipped = (found?: string): HopResult => ({ level: 'skipped', found })

/** Walks to the server one hop at a time, so that a failure is put where it happened. */
export async function testConnection(probe: ConnectionProbe): Promise<ConnectionTest> {
  const { spec, address } = probe
  const route = new Route(spec)
  const outcomes = new Map<Hop['id'], HopResult>()
  let socket: Duplex
  let server: ServerInfo | undefined

  const steps: Record<Hop['id'], () => Promise<HopResult>> = {
    async name() {
      const first = spec.ssh ? { host: spec.ssh.host, port: spec.ssh.port ?? 22 } : address
      const found = await lookup(first.host).catch((error) => Promise.reject(connectError(error, first)))
      return pass(found.address === first.host ? first.host : `${first.host} is ${found.address}`)
    },
    async tunnel() {
      await route.openTunnel()
      return spec.ssh ? pass(`${spec.ssh.user}@${spec.ssh.host}`) : skipped('Not used')
    },
    async port() {
      socket = await route.open(address)
      return pass(`${formatAddress(address)} is open`)
    },
    async tls() {
      if (probe.tls === 'off') return skipped('Not encrypted')
      if (probe.tls === 'direct') await route.secure(socket, address.host)
      else if (!spec.tls) return skipped()
      const { fingerprint, verify } = spec.tls || {}
      if (fingerprint) return pass('The certificate matches the pinned fingerprint')
      if (verify !== false) return pass('The certificate is trusted')
      const remedy = "Give the server's CA file or pin its fingerprint."
      return { level: 'warning', found: 'Any certificate is accepted', remedy }
    },
    async login() {
      socket.destroy()
      server = await probe.login()
      return pass(`${server.product} ${server.version}${spec.user ? `, as ${spec.user}` : ''}`)
    },
    rights: async () => (probe.rights ? summarise(await probe.rights()) : skipped('Checked before the task starts')),
  }

  for (const id of HOPS) {
    try {
      outcomes.set(id, await steps[id]())
    } catch (error) {
      const { code, message, remedy } = toProblem(error)
      const fingerprint = error instanceof UntrustedError ? error.fingerprint : undefined
      const inTls = id === 'login' && (code === 'tls-failed' || (code === 'bad-task' && probe.tls === 'in-login'))
      const advice = code === 'disconnected' ? hangUpAdvice(probe) : remedy
      outcomes.set(inTls ? 'tls' : id, { level: 'error', found: message, remedy: advice, fingerprint })
      break
    }
  }
  route.close()
  const protection = spec.tls ? undefined : probe.protection?.()
  if (protection && outcomes.get('tls')?.level !== 'error') outcomes.set('tls', offered(protection, spec))
  const hops = HOPS.map((id) => ({ id, subject: probe.subject, title: TITLES[id], ...(outcomes.get(id) ?? skipped()) }))
  return { ok: hops.every((hop) => hop.level !== 'error'), hops, server }
}

/** Where the task does not require TLS, only the login shows whether it was used. */
function offered(protection: Protection, { tls }: RouteSpec): HopResult {
  const { level, title, found, remedy } = encryptionFinding(protection, tls)
  const { certificate } = protection
  if (!certificate) return { level: level === 'info' ? 'skipped' : level, found: `Not encrypted. ${found}`, remedy }
  return { level, found: title, remedy, fingerprint: certificate.trusted ? undefined : certificate.fingerprint }
}

/** A server that hangs up on a new connection gives no reason, and it is nearly always this one. */
function hangUpAdvice({ tls, spec }: ConnectionProbe): string {
  return tls === 'off' || spec.tls === false
    ? 'The server may expect TLS: switch it on, or start the URL with https://.'
    : 'The server may want a client certificate that it trusts, or may not speak TLS on this port.'
}

function summarise(findings: Finding[]): HopResult {
  const level = (['error', 'warning'] as const).find((level) => findings.some((finding) => finding.level === level))
  if (!level) return pass(findings.map((finding) => finding.title).join('; ') || 'Nothing is missing')
  const faults = findings.filter((finding) => finding.level === 'error' || finding.level === 'warning')
  const all = (pick: (finding: Finding) => string | undefined, separator: string): string | undefined =>
    [...new Set(faults.flatMap((finding) => pick(finding) ?? []))].join(separator) || undefined
  return {
    level,
    found: all(({ title, found }) => (found ? `${title.replace(/\.$/, '')}: ${found}` : title), '; '),
    needed: all((finding) => finding.needed, '; '),
    remedy: all((finding) => finding.remedy, ' '),
    fix: all((finding) => finding.fix, '\n'),
  }
}
