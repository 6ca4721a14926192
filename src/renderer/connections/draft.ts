import type {
  Connection,
  Endpoint,
  Hop,
  SecretName,
  Secrets,
  SourceSpecOf,
  SshSpec,
  TargetSpecOf,
  TlsSpec,
} from '../../engine/api'
import { plain } from '../engine-client/plain'
import { parseConnectionUrl, urlOfCloudId, type PastedConnection } from './connection-url'
import { addressOf, nameByAddress, presetOf, PRESETS, type Preset, type Role, type Spec } from './presets'

type Changefeed = NonNullable<SourceSpecOf<'tidb'>['changefeed']>
type Keys<Of> = Partial<Omit<Of, 'kind' | 'url' | 'tls' | 'ssh' | 'changefeed' | 'password' | 'apiKey'>>
type Options = Keys<SourceSpecOf<'mysql'>> & Keys<SourceSpecOf<'hbase'>> & Keys<TargetSpecOf<'elasticsearch'>>

/** The form's content. It keeps what was typed for every kind, so that a change of preset loses nothing. */
export interface Draft {
  id: string
  name?: string
  preset: Preset
  production: boolean
  options: Options
  /** One or more, apart by commas or spaces. */
  urls?: string
  login: 'password' | 'apiKey'
  /** Of a SQL source. */
  useTls: 'offered' | 'always' | 'never'
  tls: TlsSpec
  useSsh: boolean
  ssh: Partial<SshSpec>
  changefeed: Omit<Changefeed, 'brokers'> & { brokers?: string }
  secrets: Secrets
}

export type DraftErrors = Partial<Record<'host' | 'urls' | 'user' | 'sshHost' | 'sshUser' | 'sshKey', string>>

// `existing` and `own` are missing on purpose: consent to overwrite an index is given for one task, in the wizard.
const OWN_KEYS: Record<string, readonly (keyof Options)[]> = {
  'source mysql': ['host', 'port', 'serverId'],
  'source tidb': ['host', 'port'],
  'source hbase': ['pollSeconds', 'reconcileSeconds'],
  'target elasticsearch': ['discover', 'compress', 'server', 'typeName', 'plainIndex', 'leaseIndex'],
  'target hbase': [],
  'target phoenix': [],
}

const words = (text = ''): string[] => text.split(/[\s,]+/).filter(Boolean)
const unlessEmpty = <T extends object>(value: T): T | undefined =>
  Object.keys(plain(value)).length ? value : undefined
export const isSql = ({ port }: Preset): boolean => port !== undefined
export const usesApiKey = (draft: Draft): boolean => draft.preset.kind === 'elasticsearch' && draft.login === 'apiKey'

export function newDraft(role: Role): Draft {
  return {
    id: '',
    preset: PRESETS.find((preset) => preset.role === role)!,
    production: false,
    options: {},
    login: 'password',
    useTls: 'offered',
    tls: {},
    useSsh: false,
    ssh: { auth: 'agent' },
    changefeed: {},
    secrets: {},
  }
}

export function draftOf(connection: Connection, known: SecretName[] = []): Draft {
  const spec = plain(connection.spec)
  const changefeed = 'changefeed' in spec ? spec.changefeed : undefined
  return {
    ...newDraft(connection.role),
    id: connection.id,
    name: connection.name && connection.name !== nameByAddress(spec) ? connection.name : undefined,
    preset: presetOf(connection),
    production: connection.production ?? false,
    options: spec,
    urls: 'url' in spec ? addressOf(spec) : undefined,
    login: 'apiKey' in spec || (!spec.user && known.includes('apiKey')) ? 'apiKey' : 'password',
    useTls: spec.tls ? 'always' : spec.tls === false ? 'never' : 'offered',
    tls: spec.tls || {},
    useSsh: spec.ssh !== undefined,
    ssh: spec.ssh ?? { auth: 'agent' },
    changefeed: { ...changefeed, brokers: changefeed?.brokers?.join(', ') },
  }
}

export function choosePreset(draft: Draft, preset: Preset): void {
  draft.preset = preset
  if (preset.tls) draft.useTls = 'always'
  if (preset.apiKey && !draft.options.user) draft.login = 'apiKey'
}

/** False if the text belongs to a kind of server that this end cannot be. */
export function applyPasted(draft: Draft, pasted: PastedConnection): boolean {
  const fitting = PRESETS.filter((preset) => preset.role === draft.preset.role && isSql(preset) === !pasted.url)
  const preset = pasted.preset
    ? fitting.find(({ id }) => id === pasted.preset)
    : (fitting.find(({ id }) => id === draft.preset.id) ?? fitting[0])
  if (!preset) return false
  // `mysql://` is the scheme of the whole family, so it does not undo a more exact choice.
  choosePreset(draft, preset.id === 'mysql' && draft.preset.kind === 'mysql' ? draft.preset : preset)
  if (pasted.url) draft.urls = pasted.url
  else Object.assign(draft.options, { host: pasted.host, port: pasted.port })
  if (pasted.tls) draft.useTls = 'always'
  takeLogin(draft, pasted)
  return true
}

function takeLogin(draft: Draft, { user, password }: PastedConnection): void {
  if (!user) return
  draft.login = 'password'
  draft.options.user = user
  draft.secrets.password = password
}

/** Moves credentials that were typed into an address to their own fields, so that they are never stored with it. */
export function tidyAddress(draft: Draft): void {
  if (isSql(draft.preset)) {
    const host = (draft.options.host = draft.options.host?.trim())
    const pasted =
      host && /[@/]|^[^:]+:\d+$/.test(host) && parseConnectionUrl(host.includes('://') ? host : `mysql://${host}`)
    if (pasted) applyPasted(draft, pasted)
    return
  }
  const urls = (draft.urls ?? '').split(/[\s,]+(?=https?:\/\/)/i).map((text) => {
    const pasted = text.includes('@') ? parseConnectionUrl(text) : undefined
    if (pasted) takeLogin(draft, pasted)
    return pasted?.url ?? urlOfCloudId(text.trim()) ?? text.trim()
  })
  draft.urls = urls.join(', ') || undefined
}

export function trustFingerprint(draft: Draft, { id, fingerprint }: Hop): void {
  if (id === 'tunnel') draft.ssh.hostKey = fingerprint
  else Object.assign(draft, { useTls: 'always', tls: { ...draft.tls, fingerprint } })
}

export function errorsOf(draft: Draft): DraftErrors {
  const errors: DraftErrors = {}
  const urls = words(draft.urls)
  if (isSql(draft.preset)) {
    if (!draft.options.host || /[@/\s]/.test(draft.options.host)) errors.host = 'Enter a host name or address.'
    if (!draft.options.user) errors.user = 'Enter the user to log in as.'
  } else if (urls.length === 0 || !urls.every((url) => /^https?:\/\/[^@]+$/i.test(url) && URL.canParse(url))) {
    const cloud = draft.preset.id === 'elastic-cloud'
    errors.urls = cloud ? 'Paste the whole Cloud ID, or the URL.' : 'Enter a URL that starts with http:// or https://.'
  } else if (urls.length > 1 && draft.preset.kind !== 'elasticsearch') errors.urls = 'Enter one URL.'
  if (draft.secrets.password && !draft.options.user && !usesApiKey(draft)) errors.user = 'A password needs a user.'
  if (draft.useSsh) {
    if (!draft.ssh.host) errors.sshHost = 'Enter the SSH server.'
    if (!draft.ssh.user) errors.sshUser = 'Enter the SSH user.'
    if (draft.ssh.auth === 'key' && !draft.ssh.keyFile) errors.sshKey = 'Choose the private key.'
  }
  return errors
}

/** Holds only the keys of the chosen kind and way of logging in. */
export function endpointOf(draft: Draft): Endpoint {
  const { role, kind } = draft.preset
  const { options, ssh, changefeed } = draft
  const urls = words(draft.urls)
  const brokers = unlessEmpty(words(changefeed.brokers))
  const sql = isSql(draft.preset)
  const spec = {
    kind,
    ...(sql ? { host: options.host ?? '' } : { url: urls.length > 1 ? urls : (urls[0] ?? '') }),
    ...Object.fromEntries(OWN_KEYS[`${role} ${kind}`]!.flatMap((key) => (options[key] ? [[key, options[key]]] : []))),
    user: usesApiKey(draft) ? undefined : options.user,
    timeoutSeconds: options.timeoutSeconds,
    tls: sql ? { offered: undefined, always: draft.tls, never: false }[draft.useTls] : unlessEmpty(draft.tls),
    allowPublicKeyRetrieval: (sql && draft.useTls !== 'always' && options.allowPublicKeyRetrieval) || undefined,
    ssh: draft.useSsh ? { ...ssh, keyFile: ssh.auth === 'key' ? ssh.keyFile : undefined } : undefined,
    changefeed: kind === 'tidb' ? unlessEmpty({ ...changefeed, brokers }) : undefined,
  }
  return plain({ role, spec: spec as Spec }) as Endpoint
}

export function secretsOf(draft: Draft): Secrets {
  const { password, apiKey, sshPassword } = draft.secrets
  return plain({
    ...(usesApiKey(draft) ? { apiKey } : { password: draft.options.user && password }),
    sshPassword: draft.useSsh && draft.ssh.auth !== 'agent' ? sshPassword : undefined,
  })
}

export function connectionOf(draft: Draft): Connection {
  const endpoint = endpointOf(draft)
  const name = draft.name?.trim() || nameByAddress(endpoint.spec)
  return { ...endpoint, id: draft.id, name, preset: draft.preset.id, production: draft.production }
}
