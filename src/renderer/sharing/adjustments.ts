import type { ImportedTask, MissingSecret, SavedConnection, SourceSpec, TargetSpec, Task } from '../../engine/api'
import type { Spec } from '../connections/presets'
import { plain } from '../engine-client/plain'

/** What the importer has decided about one end of a task. */
export interface EndChoice {
  /** A saved connection to use in place of the file's. */
  connection?: string
  /** Values for the file's `${NAME}` placeholders, by `Blank.key`. */
  values: Record<string, string | undefined>
}

/** The ends are in the order of `ImportedTask.matches`. */
export interface Adjustment {
  name: string
  ends: EndChoice[]
}

/** A key that the file leaves to whoever runs it. The app never reads the environment, so it asks. */
export interface Blank {
  /** Such as `ssh.keyFile`. */
  key: string
  label: string
  written: string
  isFile: boolean
}

const FILES: Record<string, string> = {
  'tls.ca': 'CA file',
  'tls.cert': 'Client certificate',
  'tls.key': 'Client key',
  'ssh.keyFile': 'SSH key file',
}
const LABELS: Record<string, string> = { ...FILES, 'changefeed.directory': 'Changefeed folder' }
const SECRETS = ['password', 'apiKey', 'ssh.password']

export function blanksOf(value: object, prefix = ''): Blank[] {
  return Object.entries(value).flatMap(([name, written]: [string, unknown]): Blank[] => {
    const key = prefix + name
    if (typeof written === 'object' && written !== null) return blanksOf(written, `${key}.`)
    if (typeof written !== 'string' || !/\$\{\w+\}/.test(written) || SECRETS.includes(key)) return []
    return [{ key, label: LABELS[key] ?? key, written, isFile: key in FILES }]
  })
}

export function firstAdjustment(
  { task, nameTaken, handOver, matches }: ImportedTask,
  isFree: (name: string) => boolean,
): Adjustment {
  let name = task.name
  // A hand-over's checkpoint and lease go by its name.
  for (let n = 2; nameTaken && !handOver && !isFree(name); n++) name = `${task.name}-${n}`
  return { name, ends: matches.map(({ connection }) => ({ connection, values: {} })) }
}

export function isComplete({ matches }: ImportedTask, { name, ends }: Adjustment): boolean {
  const filled = ({ connection, values }: EndChoice, at: number): boolean =>
    connection !== undefined || blanksOf(matches[at]!.endpoint.spec).every(({ key }) => values[key])
  return name.trim() !== '' && ends.every(filled)
}

function specOf(written: Spec, { connection, values }: EndChoice, saved: SavedConnection[]): Spec {
  const chosen = saved.find(({ id }) => id === connection)
  if (chosen) return plain({ ...chosen.spec, connection: chosen.id })
  const spec = plain(written)
  for (const { key } of blanksOf(spec)) {
    const path = key.split('.')
    const last = path.pop()!
    if (values[key])
      Reflect.set(
        path.reduce<object>((home, step) => Reflect.get(home, step), spec),
        last,
        values[key],
      )
  }
  return spec
}

export function adjustedTask(
  { task, matches }: ImportedTask,
  { name, ends }: Adjustment,
  saved: SavedConnection[],
): Task {
  const adjusted = { ...plain(task), name: name.trim() }
  matches.forEach(({ name: end, endpoint }, at) => {
    const spec = specOf(endpoint.spec, ends[at]!, saved)
    if (endpoint.role === 'target') adjusted.target = spec as TargetSpec
    else adjusted.sources[end] = spec as SourceSpec
  })
  return adjusted
}

/** The secrets to ask for: those of the ends that stay as in the file, at the addresses that they end up with. */
export function secretsToAsk({ matches, missingSecrets }: ImportedTask, { ends }: Adjustment): MissingSecret[] {
  return missingSecrets.flatMap((missing) => {
    const { role, spec } = missing.endpoint
    const choice = ends[matches.findIndex((match) => match.name === missing.name && match.endpoint.role === role)]
    if (!choice || choice.connection) return []
    return [{ ...missing, endpoint: { role, spec: specOf(spec, choice, []) } as MissingSecret['endpoint'] }]
  })
}
