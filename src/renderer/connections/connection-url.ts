/** What a pasted URL or Cloud ID says about a connection. */
export interface PastedConnection {
  /** Set where the text itself tells which preset fits. */
  preset?: string
  host?: string
  port?: number
  url?: string
  user?: string
  password?: string
  /** The password as it stood in the text, if percent-decoding changed it. */
  rawPassword?: string
  tls?: boolean
}

const SCHEME = /^(?:jdbc:)?(mysql|mariadb|tidb|https?)(?:\+\w+)?:\/\/(.+)$/is
const SERVER = /^(\[[\da-f:.]+\]|[^\s/?#:@[\]]+)(?::(\d{1,5}))?(\/[^?#@]*)?(?:\?(.*))?$/is
const URL_SAFE = /^[\w\-.~!$&'()*+,;=:%]*$/
const WANTS_TLS = /(^|&)(ssl[-_]?mode=(required|verify)|(use)?(ssl|tls)=(true|1))/i
const HOSTED: [RegExp, string][] = [
  [/\.polardb\./i, 'polardb'],
  [/\.rds\.amazonaws\.com$/i, 'rds'],
  [/\.tidbcloud\.com$/i, 'tidb'],
  [/\.(es|aoss)\.amazonaws\.com$/i, 'opensearch'],
]

/** Text that no encoder could have produced, such as `100%` or `p@ss%41`, is meant as it stands. */
function decoded(text: string): string {
  try {
    return URL_SAFE.test(text) ? decodeURIComponent(text) : text
  } catch {
    return text
  }
}

/** A Cloud ID is `label:base64(domain[:port]$search id[:port]$kibana id)`. */
export function urlOfCloudId(cloudId: string): string | undefined {
  try {
    const parts = /^([\w.-]+)(:\d+)?\$([\w-]+)(:\d+)?(\$|$)/.exec(atob(cloudId.slice(cloudId.lastIndexOf(':') + 1)))
    return parts ? `https://${parts[3]}.${parts[1]}${parts[4] ?? parts[2] ?? ''}` : undefined
  } catch {
    return undefined
  }
}

/**
 * Not `new URL`: people paste passwords unescaped, and it would cut one at `/`, `?` or `#`. The credentials end at the
 * last `@`, unless they are parameters, as in JDBC.
 */
export function parseConnectionUrl(text: string): PastedConnection | undefined {
  const [, written, rest = ''] = SCHEME.exec(text.trim()) ?? []
  if (!written) {
    const url = urlOfCloudId(text.trim())
    return url ? { preset: 'elastic-cloud', url } : undefined
  }
  const scheme = written.toLowerCase()
  const at = /(^|&)(user|password)=/.test(SERVER.exec(rest)?.[4] ?? '') ? -1 : rest.lastIndexOf('@')
  const [, host, port, path = '', query = ''] = SERVER.exec(rest.slice(at + 1)) ?? []
  if (!host) return undefined

  const parameter = (name: string): string | undefined => new RegExp(`(?:^|&)${name}=([^&]*)`).exec(query)?.[1]
  const [, user = parameter('user'), raw = parameter('password')] =
    at < 0 ? [] : /^([^:]*)(?::(.*))?$/s.exec(rest.slice(0, at))!
  const password = raw && decoded(raw)
  const hosted = HOSTED.find(([pattern]) => pattern.test(host))?.[1]
  const login = { user: user ? decoded(user) : undefined, password, rawPassword: password === raw ? undefined : raw }

  if (scheme.startsWith('http')) {
    const url = `${scheme}://${host}${port ? `:${port}` : ''}${path.replace(/\/+$/, '')}`
    return { ...login, url, preset: hosted === 'opensearch' ? hosted : undefined }
  }
  return {
    ...login,
    preset: hosted ?? (scheme === 'mysql' && port === '4000' ? 'tidb' : scheme),
    host: host.replace(/^\[|\]$/g, ''),
    port: port ? Number(port) : undefined,
    tls: WANTS_TLS.test(query),
  }
}
