import { readFileSync, statSync } from 'node:fs'
import { resolve } from 'node:path'
import { Document, visit } from 'yaml'
import type { SecretName } from '../api/connections'
import type { Task } from '../model/task'
import { splitSalts } from './salts'
import {
  mapSpecs,
  referenceOf,
  SECRET_NAMES,
  type Spec,
  splitSecrets,
  type WithEnds,
  withSecrets,
  written,
} from './secrets'
import { parseTask } from './texts'
import { namesIn, variableName } from './variable-syntax'

export interface ExportOptions {
  /** Whether the connection uses this secret, and so needs a `${NAME}` in its place. */
  uses?(spec: Spec, secret: SecretName): boolean
  /** Packed checkpoints, by task name. */
  handOvers?: ReadonlyMap<string, string>
}

const LEADING_KEYS = ['kind', 'host', 'port', 'url', 'user', 'password', 'apiKey']
const MAX_CERTIFICATE_BYTES = 2 ** 20

/** Applies `change` to every key of a spec that names a file or folder on this machine. */
function mapPaths<S extends Spec>(original: S, change: (path: string, key: string) => string): S {
  const spec = structuredClone(original)
  const homes = { tls: spec.tls, ssh: spec.ssh, changefeed: spec.kind === 'tidb' ? spec.changefeed : undefined }
  const places = [
    ['tls', 'ca'],
    ['tls', 'cert'],
    ['tls', 'key'],
    ['ssh', 'keyFile'],
    ['changefeed', 'directory'],
  ] as const
  for (const [group, key] of places) {
    const home = homes[group]
    const value: unknown = home && Reflect.get(home, key)
    if (!home || typeof value !== 'string' || value.includes('-----BEGIN')) continue
    Reflect.set(home, key, change(value, `${group}_${key}`))
  }
  return spec
}

const holdsVariable = (path: string): boolean => namesIn(path).length > 0

/** A relative path in a task file starts at the file's folder. One with a variable has to wait for its value. */
export function resolvePaths<T extends WithEnds & Pick<Task, 'folder'>>(task: T, folder: string): T {
  let waits = false
  const resolved = mapSpecs(task, (spec) =>
    mapPaths(spec, (path) => {
      waits ||= holdsVariable(path)
      return path.startsWith('~') || holdsVariable(path) ? path : resolve(folder, path)
    }),
  )
  return waits ? { ...resolved, folder: resolve(folder) } : resolved
}

/** The variables that stand for a whole path. */
export function pathVariables(task: Task): string[] {
  const paths: string[] = []
  mapSpecs(task, (spec) => mapPaths(spec, (path) => (paths.push(path), path)))
  return paths.flatMap((path) => referenceOf(path) ?? [])
}

/** Only the public certificates in a file, or nothing if it cannot be read. */
function certificatesIn(path: string): string | undefined {
  try {
    const file = statSync(path)
    if (!file.isFile() || file.size > MAX_CERTIFICATE_BYTES) return undefined
    const blocks = readFileSync(path, 'utf8').match(/-----BEGIN CERTIFICATE-----[\w+/=\s]+-----END CERTIFICATE-----/g)
    return blocks?.map((block) => `${block.replaceAll('\r', '')}\n`).join('')
  } catch {
    return undefined
  }
}

const reference = (...parts: string[]): string => `\${${variableName(...parts)}}`

/** Names variables after the task, the end and the key; never the same one twice. */
function variablesOf(task: Task): (end: string, key: string) => string {
  const given = new Set<string>()
  return (end, key) => {
    let text = reference(task.name, end, key)
    for (let n = 2; given.has(text); n++) text = reference(task.name, end, key, String(n))
    given.add(text)
    return text
  }
}

/** The task with a `${NAME}` in place of each secret. */
export function withReferences(task: Task, uses?: ExportOptions['uses']): Task {
  const variable = variablesOf(task)
  return mapSpecs(task, (original, name) => {
    const { spec, secrets } = splitSecrets(original)
    const needed = SECRET_NAMES.filter((secret) => !written(spec, secret) && (secrets[secret] || uses?.(spec, secret)))
    return withSecrets(spec, Object.fromEntries(needed.map((secret) => [secret, variable(name, secret)])))
  })
}

/** The task as it may leave this machine: a `${NAME}` for each secret, salt and local path, and its authority inlined. */
export function portable(task: Task, uses: ExportOptions['uses']): Task {
  const variable = variablesOf(task)
  const { variables, folder, ...shared } = withReferences(splitSalts(task).task, uses)
  const parsed = parseTask(shared)
  if (!parsed.success) throw parsed.error
  return mapSpecs(parsed.data, (spec, name) => {
    const result = mapPaths(spec, (path, key) =>
      path.startsWith('${') ? path : (key === 'tls_ca' && certificatesIn(path)) || variable(name, key),
    )
    delete result.connection
    const leading = LEADING_KEYS.filter((key) => key in result).map((key) => [key, undefined])
    return Object.assign(Object.fromEntries(leading), result) as typeof result
  })
}

/** Keys in the schema's order, one to a line, so that equal tasks give equal text and a change gives a small diff. */
export function exportTasks(tasks: readonly Task[], options: ExportOptions = {}): string {
  const texts = tasks.map((task) => {
    const document = new Document(portable(task, options.uses), { aliasDuplicateObjects: false, compat: 'yaml-1.1' })
    visit(document, {
      Scalar(_, node) {
        if (referenceOf(String(node.value))) node.type = 'QUOTE_DOUBLE'
      },
    })
    const packed = options.handOvers?.get(task.name)
    return document.toString({ lineWidth: 0 }) + (packed ? `handOver: ${packed}\n` : '')
  })
  return texts.join('---\n')
}
