import { randomUUID } from 'node:crypto'
import type { Endpoint, MissingSecret, SecretName, Secrets } from '../api'
import { MillraceError } from '../errors'
import type { Records, Store } from '../store'
import type { SourceSpec, TargetSpec, Task } from '../task/schema'
import {
  accountOf,
  addressOf,
  endpointsOf,
  referenceOf,
  SECRET_NAMES,
  SECRET_SLOTS,
  type SecretSlot,
  type SecretValues,
  splitSecrets,
  withSecrets,
  written,
} from '../task/secrets'
import type { Keychain, SecretFiller } from './context'

type Spec = SourceSpec | TargetSpec

/** All that the store knows of a secret: that one was entered. */
interface Mark {
  /** Changes with the secret, so that another process reads the keychain again. */
  stamp: string
  /** The user said that the account has none. */
  empty: boolean
}

const WORDS: Record<SecretName, string> = { password: 'password', apiKey: 'API key', sshPassword: 'SSH password' }

/** Shorter secrets also occur in ordinary words, which replacing would garble. */
const MIN_REDACTED = 6

/** Finds each connection's secrets: in the keychain, or in memory where there is none. */
export class Vault implements SecretFiller {
  private readonly marks: Records<Mark>
  private readonly cache = new Map<string, { stamp: string; value: string }>()
  /** From a task file, by task and account. They last as long as the process. */
  private readonly lent = new Map<string, string>()
  private readonly seen = new Set<string>()

  constructor(
    store: Store,
    private readonly keychain: Keychain | undefined,
    private readonly onKeychainFault: (error: unknown) => void,
  ) {
    this.marks = store.records('secret')
  }

  async save(original: Spec, typed: SecretValues): Promise<void> {
    const { spec, secrets } = splitSecrets(original)
    for (const slot of SECRET_SLOTS) {
      const value = typed[slot] ?? secrets[slot]
      if (typeof value !== 'string') continue
      const account = accountOf(spec, slot)
      const stamp = randomUUID()
      this.cache.set(account, { stamp, value })
      await (value ? this.keychain?.set(account, value) : this.keychain?.delete(account))?.catch(this.onKeychainFault)
      this.marks.put(account, { stamp, empty: !value })
    }
  }

  lend(task: string, spec: Spec, secrets: SecretValues): void {
    for (const slot of SECRET_SLOTS) {
      if (secrets[slot] !== undefined) this.lent.set(`${task}\0${accountOf(spec, slot)}`, secrets[slot])
    }
  }

  /** Drops the secrets of `spec` that none of `inUse` shares. */
  async forget(spec: Spec, inUse: readonly Spec[]): Promise<void> {
    for (const slot of SECRET_SLOTS) {
      const account = accountOf(spec, slot)
      if (!this.marks.get(account) || inUse.some((other) => accountOf(other, slot) === account)) continue
      this.cache.delete(account)
      this.marks.delete(account)
      await this.keychain?.delete(account).catch(this.onKeychainFault)
    }
  }

  /** The secrets at hand for a spec. An empty one is known not to exist. */
  async find(spec: Spec, task?: string): Promise<SecretValues> {
    const found: SecretValues = {}
    for (const slot of SECRET_SLOTS) {
      const account = accountOf(spec, slot)
      const value = this.lent.get(`${task}\0${account}`) ?? (await this.stored(account))
      if (value !== undefined) found[slot] = value
    }
    return found
  }

  /** Whether a login there takes this secret, whether or not it is at hand. */
  uses(spec: Spec, slot: SecretSlot): boolean {
    if (slot === 'sshPassword' && spec.ssh?.auth === 'password') return true
    return this.marks.get(accountOf(spec, slot))?.empty === false
  }

  async missing(task: Task): Promise<MissingSecret[]> {
    const missing: MissingSecret[] = []
    for (const { name, endpoint } of endpointsOf(task)) {
      const found = await this.find(endpoint.spec, task.name)
      missing.push(...this.lacking(endpoint.spec, found).map((secret) => ({ name, endpoint, secret })))
    }
    return missing
  }

  async fill(task: Task): Promise<Task> {
    const sources: [string, SourceSpec][] = []
    for (const [name, spec] of Object.entries(task.sources)) sources.push([name, await this.fillSpec(spec, task.name)])
    return { ...task, sources: Object.fromEntries(sources), target: await this.fillSpec(task.target, task.name) }
  }

  fillSource(spec: SourceSpec): Promise<SourceSpec> {
    return this.fillSpec(spec)
  }

  async fillEndpoint(endpoint: Endpoint, typed: Secrets = {}): Promise<Endpoint> {
    return { role: endpoint.role, spec: await this.fillSpec(endpoint.spec, undefined, typed) } as Endpoint
  }

  /** Throws `secret-missing`. */
  async fillSpec<S extends Spec>(original: S, task?: string, typed: Secrets = {}): Promise<S> {
    const { spec, secrets } = splitSecrets(original)
    const values = { ...(await this.find(spec, task)), ...secrets }
    for (const name of SECRET_NAMES) if (typeof typed[name] === 'string') values[name] = typed[name]
    const [lacking] = this.lacking(spec, values)
    if (lacking) {
      const variable = referenceOf(written(spec, lacking))
      const remedy = `Enter it in the app, or run the task file with ${variable ?? 'it in a variable'}${variable ? ' set' : ''}.`
      throw new MillraceError('secret-missing', `The ${WORDS[lacking]} for ${addressOf(spec)} is not known.`, {
        remedy,
      })
    }
    for (const value of Object.values(values)) if (value.length >= MIN_REDACTED) this.seen.add(value)
    return withSecrets(spec, values)
  }

  /** Blanks every secret that was used for a connection, in plain or JSON text. */
  redact(text: string): string {
    let clean = text
    for (const secret of this.seen) {
      clean = clean.replaceAll(JSON.stringify(secret).slice(1, -1), '[Redacted]').replaceAll(secret, '[Redacted]')
    }
    return clean
  }

  private lacking(spec: Spec, values: SecretValues): SecretName[] {
    return SECRET_NAMES.filter(
      (name) => values[name] === undefined && (referenceOf(written(spec, name)) || this.uses(spec, name)),
    )
  }

  /** The keychain is asked only for what this state folder put there, so a login without a password never opens it. */
  private async stored(account: string): Promise<string | undefined> {
    const mark = this.marks.get(account)
    if (!mark) return undefined
    if (mark.empty) return ''
    const cached = this.cache.get(account)
    if (cached?.stamp === mark.stamp) return cached.value
    const value = await this.keychain?.get(account).catch(this.onKeychainFault)
    if (typeof value !== 'string') return undefined
    this.cache.set(account, { stamp: mark.stamp, value })
    return value
  }
}
