import { createHash } from 'node:crypto'
import { unescape } from 'node:querystring'
import type { Endpoint, SecretName } from '../api/connections'
import type { SourceSpec, TargetSpec, Task } from '../model/task'
import type { Path } from './file-fit'

export type Spec = SourceSpec | TargetSpec

/** A draft may have no target yet. */
export type WithEnds = Pick<Task, 'sources'> & Partial<Pick<Task, 'target'>>

/** Besides what people type: a changefeed's URLs, kept whole where they hold a login or a key. */
export type SecretSlot = SecretName | 'api' | 'sinkUri'
export type SecretValues = Partial<Record<SecretSlot, string>>

export const SECRET_NAMES: readonly SecretName[] = ['password', 'apiKey', 'sshPassword']
export const SECRET_SLOTS: readonly SecretSlot[] = [...SECRET_NAMES, 'api', 'sinkUri']

const DEFAULT_PORTS = { mysql: 3306, tidb: 4000 }
const SECRET_PARAMETER = /secret|passw|token|key|credential|signature|auth/i

/** The variable's name, if the text is exactly `${NAME}`: a reference to a secret, and not itself one. */
export function referenceOf(text: string | undefined): string | undefined {
  return /^\$\{([A-Za-z_]\w*)\}$/.exec(text ?? '')?.[1]
}

export function isSecretPath(path: Path): boolean {
  return (path[0] === 'sources' || path[0] === 'target') && (path.at(-1) === 'password' || path.at(-1) === 'apiKey')
}

/** A task's ends by name; the target's is `target`. */
export function endpointsOf({ sources, target }: WithEnds): { name: string; endpoint: Endpoint }[] {
  return [
    ...Object.entries(sources).map(([name, spec]) => ({ name, endpoint: { role: 'source', spec } as const })),
    ...(target ? [{ name: 'target', endpoint: { role: 'target', spec: target } as const }] : []),
  ]
}

export function specsOf(task: WithEnds): Spec[] {
  return endpointsOf(task).map(({ endpoint }) => endpoint.spec)
}

export function mapSpecs<T extends WithEnds>(task: T, change: <S extends Spec>(spec: S, name: string) => S): T {
  const sources = Object.entries(task.sources).map(([name, spec]) => [name, change(spec, name)])
  return { ...task, sources: Object.fromEntries(sources), target: task.target && change(task.target, 'target') }
}

/** What a spec has written in a slot: a secret, a reference, or nothing. */
export function written(spec: Spec, name: SecretName): string | undefined {
  if (name === 'sshPassword') return spec.ssh?.password
  return name === 'password' ? spec.password : 'apiKey' in spec ? spec.apiKey : undefined
}

/** Sets the slots that `values` names. An empty or undefined value removes the key. */
export function withSecrets<S extends Spec>(spec: S, values: SecretValues): S {
  const copy = structuredClone(spec)
  const feed = copy.kind === 'tidb' ? copy.changefeed : undefined
  const homes: Record<SecretSlot, [object | undefined, string]> = {
    password: [copy, 'password'],
    apiKey: [copy.kind === 'elasticsearch' ? copy : undefined, 'apiKey'],
    sshPassword: [copy.ssh, 'password'],
    api: [feed, 'api'],
    sinkUri: [feed, 'sinkUri'],
  }
  for (const slot of SECRET_SLOTS) {
    const [home, key] = homes[slot]
    if (!home || !(slot in values)) continue
    if (values[slot]) Reflect.set(home, key, values[slot])
    else Reflect.deleteProperty(home, key)
  }
  return copy
}

/** By pattern, because `URL` refuses a host that is still a `${NAME}`, and would rewrite the rest. */
function splitUrl(url: string): { clean: string; user?: string; password?: string } {
  const [, scheme = '', login, rest = ''] = /^([\w+.-]+:\/\/)?(?:([^/?#]*)@)?(.*)$/s.exec(url) ?? []
  const [address, ...query] = rest.split(/[?&]/)
  const kept = query.filter((parameter) => !SECRET_PARAMETER.test(parameter.split('=')[0]!))
  const [user, ...password] = login?.split(':') ?? []
  return {
    clean: `${scheme}${address}${kept.length > 0 ? '?' : ''}${kept.join('&')}`,
    user: user ? unescape(user) : undefined,
    password: password.length > 0 ? unescape(password.join(':')) : undefined,
  }
}

/** Takes every secret out of a spec, those inside its URLs too. References stay, as a sign that one is needed. */
export function splitSecrets<S extends Spec>(original: S): { spec: S; secrets: SecretValues } {
  const spec = structuredClone(original)
  const secrets: SecretValues = {}
  const left: SecretValues = {}
  if ('url' in spec) {
    const urls = [spec.url].flat().map(splitUrl)
    const login = urls.find(({ user }) => user)
    spec.url = Array.isArray(spec.url) ? urls.map(({ clean }) => clean) : urls[0]!.clean
    if (login) spec.user ??= login.user
    if (login?.password) spec.password ??= login.password
  }
  for (const name of SECRET_NAMES) {
    const value = written(spec, name)
    if (value === undefined || referenceOf(value)) continue
    secrets[name] = value
    left[name] = undefined
  }
  for (const slot of ['api', 'sinkUri'] as const) {
    const url = spec.kind === 'tidb' ? spec.changefeed?.[slot] : undefined
    if (!url || splitUrl(url).clean === url) continue
    secrets[slot] = url
    left[slot] = splitUrl(url).clean
  }
  return { spec: withSecrets(spec, left), secrets }
}

export function withoutSecrets<T extends WithEnds>(task: T): T {
  return mapSpecs(task, (spec) => splitSecrets(spec).spec)
}

/** Which server and account a spec means, however it gets there. For example `mysql repl@db:3306`. */
export function addressOf(original: Spec): string {
  const { spec } = splitSecrets(original)
  const places =
    'url' in spec
      ? [spec.url].flat().map((url) => (URL.canParse(url) ? new URL(url).href : url).replace(/\/$/, ''))
      : [`${spec.host.toLowerCase()}:${spec.port ?? DEFAULT_PORTS[spec.kind]}`]
  return `${spec.kind} ${spec.user ?? ''}@${places.sort().join(',')}`
}

/** The protections of a login that a spec gives up. */
export function waiversOf(spec: Spec): string[] {
  if ('url' in spec || spec.tls) return []
  return [...(spec.tls === false ? ['tls'] : []), ...(spec.allowPublicKeyRetrieval ? ['key'] : [])]
}

/**
 * The account of a secret. It covers all that decides who receives the secret: the address, the tunnel, and
 * whom TLS trusts. A task that changes any of these finds no secret.
 */
export function accountOf(original: Spec, slot: SecretSlot): string {
  const { spec } = splitSecrets(original)
  const { ssh } = spec
  const tls = spec.tls || undefined
  const tunnel = ssh && [ssh.host.toLowerCase(), ssh.port ?? 22, ssh.user, ssh.hostKey]
  const trust = [tls?.ca, tls?.fingerprint, tls?.verify ?? true, 'url' in spec || tls !== undefined, ...waiversOf(spec)]
  const feed = spec.kind === 'tidb' ? [spec.changefeed?.api, spec.changefeed?.sinkUri] : []
  const [label, bound] =
    slot === 'sshPassword'
      ? [`ssh ${ssh?.user}@${ssh?.host}`, [tunnel, ssh?.auth, ssh?.keyFile]]
      : [addressOf(spec), [addressOf(spec), tunnel, trust, feed]]
  const digest = createHash('sha256').update(JSON.stringify(bound)).digest('hex').slice(0, 32)
  return `${label.slice(0, 150)} ${slot} ${digest}`
}

/** Whether both reach the same account on the same server, in the same way. */
export function sameRoute(one: Spec, other: Spec): boolean {
  return SECRET_NAMES.every((name) => accountOf(one, name) === accountOf(other, name))
}
