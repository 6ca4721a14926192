import { randomUUID, scryptSync } from 'node:crypto'
import type { DraftTask, MissingValue } from '../../api'
import { MillraceError } from '../../errors'
import { hideInProblems } from '../../errors/hidden'
import { isSaltKey, saltKey, splitSalts } from '../../task/salts'
import type { Environment } from '../../task/variable-syntax'
import { FROM_ENVIRONMENT, variablesOf, withValues } from '../../task/variables'
import type { SecretStore } from './secret-store'

type TaskPart = Partial<DraftTask>

const PREFIX = 'variable '
/** A value is stored a moment before the task that names it, perhaps by another process. */
const UNCLAIMED_MS = 60_000

/** Also tells whether a value that is entered again is the same. The hash is a slow one, as for a password. */
function valueKey(origin: string, value: string, nonce: string = randomUUID()): string {
  return `${origin} ${nonce} ${scryptSync(value, nonce, 12).toString('hex')}`
}

function valueMissing({ name, isSalt, key }: MissingValue): MillraceError {
  const set = isSaltKey(key) ? `set ${name} to the salt that the task was saved with` : `set ${name}`
  const mayRead = isSaltKey(key) || key?.startsWith(FROM_ENVIRONMENT)
  return new MillraceError('secret-missing', `The ${isSalt ? 'salt' : 'value of'} \${${name}} is not known.`, {
    remedy: `Enter it in the app, or ${mayRead ? `on the command line ${set}` : `run the task file with ${name} set`}.`,
  })
}

/** The values of tasks' variables. A task holds only a key for each, in `variables`. */
export class VariableValues {
  private environment: Environment = {}
  /** The salts that a task file writes out, by key. They last as long as the process. */
  private readonly lent = new Map<string, string>()
  /** Salts that an older version stored, and that no keychain has taken. They stay in their tasks. */
  private readonly stranded = new Set<string>()

  constructor(
    private readonly kept: SecretStore,
    private readonly onSalt: (value: string) => void,
  ) {}

  /** For a command. It serves only the variables that a task file took from the environment, and known salts. */
  readFrom(environment: Environment): void {
    this.environment = environment
  }

  lendSalts(salts: Iterable<string>): void {
    for (const value of salts) this.lent.set(saltKey(value), value)
  }

  async missing(task: TaskPart): Promise<MissingValue[]> {
    return (await this.look(task)).missing
  }

  /** Throws `secret-missing` or `bad-task`. The result must not be stored or returned. */
  async expand<T extends TaskPart>(task: T): Promise<T> {
    const { values, missing } = await this.look(task)
    if (missing[0]) throw valueMissing(missing[0])
    return withValues(task, values)
  }

  /** Keeps a value that the user entered, and gives its key. One that was entered before has to be the same. */
  async enter({ name, isSalt, key: before }: MissingValue, value: string): Promise<string> {
    const [origin = 'entered', nonce] = before?.split(' ') ?? []
    const isKnown = nonce !== undefined
    const key = (isKnown ? isSaltKey(before) : isSalt) ? saltKey(value) : valueKey(origin, value, nonce)
    if (isKnown && key !== before) {
      const what = isSaltKey(before) ? 'salt' : 'value'
      const how = isSaltKey(before) ? 'write it in the expression' : "choose Variables in the task's menu"
      throw new MillraceError('bad-request', `That is not the ${what} that was saved as \${${name}}.`, {
        remedy: `Another ${what} would change the task's documents. To change it on purpose, ${how}.`,
      })
    }
    await this.kept.set(PREFIX + key, value, name)
    return key
  }

  /** Moves the salts that a task writes out to the keychain, and gives the task to save. */
  async keepSalts<T extends DraftTask>(written: T): Promise<T> {
    const { task, salts } = splitSalts(written, this.stranded)
    for (const [name, value] of salts) await this.kept.set(PREFIX + saltKey(value), value, name)
    return task
  }

  /** For salts of which the state folder may hold the only copy. False if the keychain has not taken them all. */
  async rescueSalts(salts: readonly (readonly [name: string, value: string])[]): Promise<boolean> {
    for (const [name, value] of salts) {
      if (await this.kept.set(PREFIX + saltKey(value), value, name)) continue
      for (const [, stranded] of salts) this.stranded.add(stranded)
      return false
    }
    return true
  }

  /** Drops every value that none of `inUse` has the key of. */
  async forget(inUse: () => readonly TaskPart[]): Promise<void> {
    const old = (): string[] => this.kept.enteredBefore(PREFIX, Date.now() - UNCLAIMED_MS)
    if (old().length === 0) return
    const keys = new Set(inUse().flatMap(({ variables = {} }) => Object.values(variables)))
    const unused = old().filter((account) => !keys.has(account.slice(PREFIX.length)))
    await Promise.all(unused.map((account) => this.kept.delete(account)))
  }

  private async look(task: TaskPart): Promise<{ values: Environment; missing: MissingValue[] }> {
    const values = new Map<string, string>()
    const missing: MissingValue[] = []
    const keys = new Map(Object.entries(task.variables ?? {}))
    for (const [name, { isSalt, isData }] of variablesOf(task)) {
      const key = keys.get(name)
      const value = key === undefined ? undefined : await this.find(name, key)
      if (value === undefined) {
        missing.push({ name, isSalt, key })
        continue
      }
      values.set(name, value)
      if (isSalt) this.onSalt(value)
      if (isSalt || isData) hideInProblems(value, `\${${name}}`)
    }
    return { values: Object.fromEntries(values), missing }
  }

  private async find(name: string, key: string): Promise<string | undefined> {
    const set = Object.hasOwn(this.environment, name) ? this.environment[name] : undefined
    if (set !== undefined && (key.startsWith(FROM_ENVIRONMENT) || key === saltKey(set))) return set
    return this.lent.get(key) ?? this.kept.get(PREFIX + key)
  }
}
