import type { DraftTask, Endpoint, MissingSecret, SecretName, Secrets } from '../../api'
import { MillraceError } from '../../errors'
import { MIN_HIDDEN } from '../../errors/hidden'
import type { SourceSpec, Task } from '../../model/task'
import type { Store } from '../../store'
import {
  accountOf,
  addressOf,
  endpointsOf,
  referenceOf,
  SECRET_NAMES,
  SECRET_SLOTS,
  type SecretSlot,
  type SecretValues,
  type Spec,
  splitSecrets,
  withSecrets,
  written,
} from '../../task/secrets'
import { namesIn } from '../../task/variable-syntax'
import { currentSpec, withCurrentSpecs } from '../connections/saved'
import type { Keychain, SecretFiller } from '../context'
import { SecretStore } from './secret-store'
import { VariableValues } from './variable-values'

const WORDS: Record<SecretName, string> = { password: 'password', apiKey: 'API key', sshPassword: 'SSH password' }

export function secretMissing(spec: Spec, secret: SecretName, remedy: string): MillraceError {
  return new MillraceError('secret-missing', `The ${WORDS[secret]} for ${addressOf(spec)} is not known.`, { remedy })
}

/** A saved connection's secret is its own, and still serves only the route that it was entered for. */
function ownAccount(spec: Spec, slot: SecretSlot): string {
  return spec.connection ? `${accountOf(spec, slot)} ${spec.connection}` : accountOf(spec, slot)
}

/** Finds the secrets of each end of a task. */
export class Vault implements SecretFiller {
  readonly values: VariableValues
  private readonly kept: SecretStore
  /** From a task file, by task and account. They last as long as the process. */
  private readonly lent = new Map<string, string>()
  private readonly seen = new Set<string>()

  constructor(
    private readonly store: Store,
    keychain: Keychain | undefined,
    onKeychainFault: (error: unknown) => void,
  ) {
    this.kept = new SecretStore(store, keychain, onKeychainFault)
    this.values = new VariableValues(this.kept, (salt) => this.hide(salt))
  }

  async save(original: Spec, typed: SecretValues): Promise<void> {
    const { spec, secrets } = splitSecrets(original)
    for (const slot of SECRET_SLOTS) {
      const value = typed[slot] ?? secrets[slot]
      if (typeof value === 'string') await this.kept.set(ownAccount(spec, slot), value)
    }
  }

  /** Saves what the user was asked for where it was missing, which may be in the connection that it is taken from. */
  async answer(spec: Spec, typed: Secrets): Promise<void> {
    for (const name of SECRET_NAMES) {
      const [value, account] = [typed[name], this.accountFor(spec, name)]
      if (typeof value !== 'string') continue
      await this.kept.set((await this.kept.get(account)) === undefined ? account : ownAccount(spec, name), value)
    }
  }

  /** Gives `to` those of these secrets that it lacks. From then on they are its own. */
  copy(from: Spec, to: Spec, slots: readonly SecretSlot[]): void {
    for (const slot of slots) this.kept.copy(this.accountFor(from, slot), ownAccount(to, slot))
  }

  lend(task: string, spec: Spec, secrets: SecretValues): void {
    for (const slot of SECRET_SLOTS) {
      if (secrets[slot] !== undefined) this.lent.set(`${task}\0${accountOf(spec, slot)}`, secrets[slot])
    }
  }

  /** Drops the secrets of `specs` that none of `inUse` needs. */
  async forget(specs: readonly Spec[], inUse: () => readonly Spec[]): Promise<void> {
    for (const spec of specs) {
      for (const slot of SECRET_SLOTS) {
        const account = ownAccount(spec, slot)
        if (!this.kept.knows(account) || inUse().some((other) => this.accountFor(other, slot) === account)) continue
        await this.kept.delete(account)
      }
    }
  }

  shareASecret(one: Spec, other: Spec): boolean {
    return SECRET_NAMES.some((name) => {
      const account = this.accountFor(other, name)
      return this.kept.knows(account) && this.accountFor(one, name) === account
    })
  }

  /** The secrets at hand for a spec. An empty one is known not to exist. */
  async find(spec: Spec, task?: string): Promise<SecretValues> {
    const found: SecretValues = {}
    for (const slot of SECRET_SLOTS) {
      const lent = this.lent.get(`${task}\0${accountOf(spec, slot)}`)
      const value = lent ?? (await this.kept.get(this.accountFor(spec, slot)))
      if (value !== undefined) found[slot] = value
    }
    return found
  }

  /** Whether a login there takes this secret, whether or not it is at hand. */
  uses(spec: Spec, slot: SecretSlot): boolean {
    if (slot === 'sshPassword' && spec.ssh?.auth === 'password') return true
    return this.kept.expects(this.accountFor(spec, slot))
  }

  /** While a variable in a connection has no value, the ends are given as they are written. */
  async missing({ name: task, sources, target, variables, folder }: DraftTask): Promise<MissingSecret[]> {
    const ends = await this.values.expand({ sources, target, variables, folder }).catch(() => ({ sources, target }))
    const missing: MissingSecret[] = []
    for (const { name, endpoint: whole } of endpointsOf(withCurrentSpecs(this.store, ends))) {
      const { spec, secrets } = splitSecrets(whole.spec)
      const endpoint = { role: whole.role, spec } as Endpoint
      const found = { ...(await this.find(spec, task)), ...secrets }
      missing.push(...this.lacking(spec, found).map((secret) => ({ name, endpoint, secret })))
    }
    return missing
  }

  /** The task with the values of its variables, for planning. Only once: a value may itself hold `${`. */
  expand(task: Task): Promise<Task> {
    return this.values.expand(task)
  }

  async fill(written: Task): Promise<Task> {
    const task = await this.expand(written)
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
    const { spec, secrets } = splitSecrets(currentSpec(this.store, original))
    const [variable] = namesIn(JSON.stringify(withSecrets(spec, { password: '', apiKey: '', sshPassword: '' })))
    if (variable) {
      throw new MillraceError('bad-task', `The connection holds \${${variable}}, which has no value here.`, {
        remedy: 'Choose one of your own connections for the task, or change its task file.',
      })
    }
    return withSecrets(spec, await this.take(spec, SECRET_SLOTS, { ...secrets, ...typed }, task))
  }

  /** The secrets to connect with: those that are given, and the spec's own in these slots. Throws `secret-missing`. */
  async take(spec: Spec, slots: readonly SecretSlot[], given: SecretValues, task?: string): Promise<SecretValues> {
    const found = await this.find(spec, task)
    const values: SecretValues = {}
    for (const slot of SECRET_SLOTS) {
      const value = given[slot] ?? (slots.includes(slot) ? found[slot] : undefined)
      if (typeof value === 'string') values[slot] = value
    }
    const lacking = this.lacking(spec, values).find((name) => slots.includes(name))
    if (lacking) {
      const variable = referenceOf(written(spec, lacking))
      const remedy = `Enter it in the app, or run the task file with ${variable ? `${variable} set` : 'it in a variable'}.`
      throw secretMissing(spec, lacking, remedy)
    }
    for (const value of Object.values(values)) this.hide(value)
    return values
  }

  /** Blanks every secret that was used for a connection, in plain or JSON text. */
  redact(text: string): string {
    let clean = text
    for (const secret of this.seen) {
      clean = clean.replaceAll(JSON.stringify(secret).slice(1, -1), '[Redacted]').replaceAll(secret, '[Redacted]')
    }
    return clean
  }

  private hide(secret: string): void {
    if (secret.length >= MIN_HIDDEN) this.seen.add(secret)
  }

  private lacking(spec: Spec, values: SecretValues): SecretName[] {
    return SECRET_NAMES.filter(
      (name) => values[name] === undefined && (referenceOf(written(spec, name)) || this.uses(spec, name)),
    )
  }

  /** A task file names no connection. Without a secret of its own, it gets that of the first one with its route. */
  private accountFor(spec: Spec, slot: SecretSlot): string {
    const own = ownAccount(spec, slot)
    return spec.connection || this.kept.knows(own) ? own : (this.kept.firstWith(`${own} `) ?? own)
  }
}
