import { Cron } from 'croner'
import type { z } from 'zod'
import { MillraceError } from '../errors'
import type { SourceSpec, TargetSpec, Task } from '../model/task'
import type { Path } from './file-fit'
import { parseTask } from './texts'

export interface TaskFault {
  path: Path
  message: string
  remedy: string
}

/** Such as `tables[2].embed[0].from`. */
export function keyOf(path: Path): string {
  return path.map((step, at) => (typeof step === 'number' ? `[${step}]` : `${at ? '.' : ''}${String(step)}`)).join('')
}

const NOUNS: Record<string, string> = {
  string: 'text',
  number: 'a number',
  int: 'a whole number',
  boolean: 'true or false',
  array: 'a list',
  object: 'a block of keys',
  record: 'a block of keys',
}

function explain(issue: z.core.$ZodIssue): TaskFault {
  const { path } = issue
  const name = `"${String(path.findLast((step) => typeof step === 'string') ?? 'task')}"`
  const fault = (message: string, remedy = 'Correct it.'): TaskFault => ({
    path,
    message: `${name} ${message}`,
    remedy,
  })
  if (issue.code !== 'unrecognized_keys' && issue.input === undefined) return fault('is missing.', 'Add it.')
  if (typeof issue.input === 'string' && /^\$\{\w+\}$/.test(issue.input)) {
    return fault('holds a variable, which has no value here.', 'Write the value itself.')
  }
  switch (issue.code) {
    case 'invalid_type':
      return fault(`must be ${NOUNS[issue.expected] ?? issue.expected}.`)
    case 'too_small':
      if (issue.origin !== 'number') return fault('is empty.', 'Fill it in.')
      return fault(`must be ${issue.inclusive ? 'at least' : 'above'} ${issue.minimum}.`)
    case 'too_big':
      return fault(`must be at most ${issue.maximum}${issue.origin === 'string' ? ' characters' : ''}.`)
    case 'invalid_value':
      return fault(`must be ${issue.values.join(' or ')}.`)
    case 'invalid_union': {
      if (path.at(-1) !== 'tls') return fault('must be text, or a list of texts.')
      const inner = issue.errors[0]?.find((one) => one.path.length > 0)
      if (inner) return explain({ ...inner, path: [...path, ...inner.path] })
      return fault('must be a block of keys, or false.', 'Write {} to require TLS, or false to switch TLS off.')
    }
    default:
      return fault(`is not valid: ${issue.message}.`)
  }
}

/** The next times of a cron expression. Throws `bad-request`. */
export function nextTimes(cron: string, timeZone: string | undefined, count: number, after = new Date()): number[] {
  let times: Date[]
  try {
    times = new Cron(cron, { timezone: timeZone }).nextRuns(count, after)
  } catch (cause) {
    const where = timeZone ? ` in the zone "${timeZone}"` : ''
    throw new MillraceError('bad-request', `"${cron}"${where} is not a valid schedule.`, {
      remedy: 'Give minute, hour, day, month and weekday, such as "0 3 * * *", and a zone such as Europe/Paris.',
      cause,
    })
  }
  return times.map((time) => time.getTime())
}

function* endpointFaults(spec: SourceSpec | TargetSpec, path: Path): Generator<TaskFault> {
  const tls = spec.tls || {}
  const files = {
    'tls.ca': tls.ca,
    'tls.cert': tls.cert,
    'tls.key': tls.key,
    'ssh.keyFile': spec.ssh?.keyFile,
  }
  for (const [key, value] of Object.entries(files)) {
    if (!value?.includes('PRIVATE KEY-----')) continue
    const remedy = 'Keep the key in a file of its own, and give its path.'
    yield { path: [...path, ...key.split('.')], message: 'A private key cannot be written into a task.', remedy }
  }
  if ('host' in spec && /[@/]/.test(spec.host)) {
    const remedy = 'Give the port, user and password under their own keys.'
    yield { path: [...path, 'host'], message: '"host" must be a host name or an address, not a URL.', remedy }
  }
  const urls = 'url' in spec ? [spec.url].flat() : []
  if (urls.some((url) => !url.includes('${') && !(/^https?:\/\//i.test(url) && URL.canParse(url)))) {
    const remedy = 'Write it as https://host:port, with any user and password under their own keys.'
    yield { path: [...path, 'url'], message: '"url" is not an http or https URL.', remedy }
  }
}

/** What the schema cannot say, and no server is needed to see. */
function* senseFaults(task: Task): Generator<TaskFault> {
  if (/\p{Cc}/u.test(task.name)) {
    yield {
      path: ['name'],
      message: '"name" holds a line break, a tab or another control character.',
      remedy: 'Remove it.',
    }
  }
  const sources = Object.entries(task.sources)
  if (sources.length === 0) yield { path: ['sources'], message: '"sources" is empty.', remedy: 'Add a source.' }
  for (const [name, spec] of sources) yield* endpointFaults(spec, ['sources', name])
  yield* endpointFaults(task.target, ['target'])
  for (const [at, rule] of task.tables.entries()) {
    if (!rule.from === !rule.querySql) {
      const message = 'A table needs either "from" or "querySql".'
      yield { path: ['tables', at], message, remedy: 'Give one of them, such as from: shop.orders.' }
    }
    for (const name of [rule.source ?? []].flat().filter((name) => !Object.hasOwn(task.sources, name))) {
      if (name.includes('${')) continue
      const remedy = `Use one of: ${Object.keys(task.sources).join(', ')}.`
      yield { path: ['tables', at, 'source'], message: `There is no source "${name}".`, remedy }
    }
  }
  for (const [at, { cron, timeZone }] of (task.schedules ?? []).entries()) {
    if (`${cron}${timeZone}`.includes('${')) continue
    const path = ['schedules', at, 'cron']
    try {
      if (nextTimes(cron, timeZone, 1).length > 0) continue
      yield { path, message: `"${cron}" never comes round.`, remedy: 'Give a day that exists.' }
    } catch (error) {
      const { message, remedy } = error as MillraceError
      yield { path, message, remedy }
    }
  }
}

/** The task, or all that is wrong with it. */
export function examineTask(value: unknown): { task?: Task; faults: TaskFault[] } {
  const parsed = parseTask(value)
  if (!parsed.success) return { faults: parsed.error.issues.map(explain) }
  const faults = [...senseFaults(parsed.data)]
  return faults.length > 0 ? { faults } : { task: parsed.data, faults }
}

function refuse(faults: TaskFault[]): never {
  const message = faults.slice(0, 5).map((fault) => `${keyOf(fault.path)}: ${fault.message}`)
  throw new MillraceError('bad-task', message.join(' '), { remedy: faults[0]?.remedy })
}

/** For a task that arrives as data, from the app. Throws `bad-task`. */
export function checkTask(value: unknown): Task {
  const { task, faults } = examineTask(value)
  return task ?? refuse(faults)
}

/** The same for one connection. */
export function checkSpec<Spec extends SourceSpec | TargetSpec>(schema: z.ZodType<Spec>, value: unknown): Spec {
  const parsed = schema.safeParse(value, { reportInput: true })
  if (!parsed.success) return refuse(parsed.error.issues.map(explain))
  const faults = [...endpointFaults(parsed.data, [])]
  return faults.length > 0 ? refuse(faults) : parsed.data
}
