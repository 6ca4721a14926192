import type { DraftTask } from '../api'
import { MillraceError } from '../errors'
import { examineTask, keyOf, type TaskFault } from './check'
import { resolvePaths } from './export'
import type { Path } from './file-fit'
import { endOfQuoted, saltKey, saltVariablesIn } from './salts'
import { mapTexts } from './texts'
import { type Environment, expandVariables, namesIn, VARIABLE } from './variable-syntax'

/** The start of the key of a variable that a command may read from its environment. An import never has one. */
export const FROM_ENVIRONMENT = 'environment'

export interface VariableUse {
  isSalt: boolean
  /** It stands only in SQL and in expressions, so its value is no name that a message would need. */
  isData: boolean
}

const holdsData = (text: string, path: Path): boolean =>
  path.at(-1) === 'where' || path[2] === 'querySql' || (text.includes('{{') && path.at(-1) !== 'to')

export const mayHoldVariables = (part: unknown): boolean => JSON.stringify(part).includes('${')

/** The variables of a task or of a part of one, but for those that stand for a connection's secrets. */
export function variablesOf(task: Partial<DraftTask>): Map<string, VariableUse> {
  const uses = new Map<string, VariableUse>()
  if (!mayHoldVariables(task)) return uses
  mapTexts(task, (text, path) => {
    const names = namesIn(text)
    const salts = new Set(names.length > 0 ? saltVariablesIn(text).map(([name]) => name) : [])
    for (const name of names) {
      const { isSalt = false, isData = true } = uses.get(name) ?? {}
      uses.set(name, { isSalt: isSalt || salts.has(name), isData: isData && holdsData(text, path) })
    }
    return text
  })
  return uses
}

/** Notes that a task's variables came from this environment, and which salts they were. */
export function readFrom<T extends DraftTask>(task: T, env: Environment): T {
  const keys = [...variablesOf(task)].map(([name, { isSalt }]) => [
    name,
    isSalt ? saltKey(env[name]!) : FROM_ENVIRONMENT,
  ])
  return keys.length > 0 ? { ...task, variables: Object.fromEntries(keys) } : task
}

/** As `expandVariables`. A salt that ended its own quotes would be read as names, which a message would then quote. */
export function expandText(text: string, values: Environment, fail: (message: string, remedy: string) => void): string {
  for (const [name, quote] of text.includes('${') ? saltVariablesIn(text) : []) {
    const value = values[name] ?? ''
    if (quote ? endOfQuoted(value, 0, quote) === value.length : /^([\w.]*|'[^'\\]*'|"[^"\\]*")$/.test(value)) continue
    fail(
      `The salt in ${name} does not fit its quotes in the expression.`,
      `Write it as '\${${name}}', and put a backslash before each quote or backslash in its value.`,
    )
  }
  return expandVariables(text, values, (name) =>
    fail(`The environment variable ${name} is not set.`, `Set it, or write $\${${name}} for the text itself.`),
  )
}

/** The task to plan and connect with. It must not be stored, shown or expanded again. Throws `bad-task`. */
export function withValues<T extends Partial<DraftTask>>(written: T, values: Environment): T {
  if (!mayHoldVariables(written)) return written
  const { variables, folder, ...task } = written
  const faults: TaskFault[] = []
  const changed: string[] = []
  const expanded = mapTexts(
    task as T,
    (text, path, fail) => {
      if (namesIn(text).length > 0) changed.push(keyOf(path))
      return expandText(text, values, fail)
    },
    (schemaFault) => faults.push(schemaFault),
  )
  if (changed.length > 0) faults.push(...examineTask(expanded).faults)
  const fault = faults.find(({ path }) =>
    changed.some((key) => key.replace(/\[\d+\]$/, '') === keyOf(path).replace(/\[\d+\]$/, '')),
  )
  if (fault) {
    const message = `${keyOf(fault.path)}, with its variables filled in: ${fault.message}`
    throw new MillraceError('bad-task', message, { remedy: fault.remedy })
  }
  return folder && expanded.sources ? resolvePaths({ ...expanded, sources: expanded.sources }, folder) : expanded
}

/** For what an older version saved, in which only a connection could hold a variable, and all else was plain text. */
export function withVariablesEscaped<T extends Partial<DraftTask>>(task: T): T {
  if (!mayHoldVariables(task)) return task
  return mapTexts(task, (text, [first]) =>
    first === 'sources' || first === 'target' ? text : text.replace(VARIABLE, (whole) => `$${whole}`),
  )
}

type TaskRules = Pick<DraftTask, 'tables'>

/** Puts the variables back into rules that were derived from `expanded`, wherever a rule or a text is still the same. */
export function withVariablesBack(edited: TaskRules, expanded: TaskRules, written: TaskRules): TaskRules['tables'] {
  if (expanded === written) return edited.tables
  const originals = new Map<string, string>()
  const placeOf = (text: string, path: Path): string => `${String(path[2])} ${text}`
  const byPath = new Map<string, string>()
  mapTexts({ tables: written.tables }, (text, path) => (byPath.set(keyOf(path), text), text))
  mapTexts({ tables: expanded.tables }, (text, path) => {
    const original = byPath.get(keyOf(path)) ?? text
    if (original !== text) originals.set(placeOf(text, path), original)
    return text
  })
  const rules = new Map(expanded.tables.map((rule, at) => [JSON.stringify(rule), written.tables[at]!]))
  const { tables } = mapTexts({ tables: edited.tables }, (text, path) => originals.get(placeOf(text, path)) ?? text)
  return edited.tables.map((rule, at) => rules.get(JSON.stringify(rule)) ?? tables[at]!)
}
