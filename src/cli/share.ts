import { closeSync, ftruncateSync, openSync, writeFileSync } from 'node:fs'
import type { SourceSpec } from '../engine/api'
import { MillraceError } from '../engine/errors'
import { checkTask } from '../engine/task/check'
import { exportTasks } from '../engine/task/export'
import { jsonSchema } from '../engine/task/json-schema'
import { FileRefusal, tell } from './output'
import { type CommonOptions, EXIT, print, withEngine, withTask, withTasks } from './session'
import { readText } from './task-file'

export interface ExportFlags extends CommonOptions {
  output?: string
  handOver?: boolean
  kubernetes?: boolean
  slices: number
  image?: string
}

/** Opens the file first, so that a bad path is found before a task is stopped or an index created. */
async function writeOut(path: string | undefined, make: () => Promise<string>): Promise<number> {
  if (!path) {
    process.stdout.write(await make())
    return EXIT.clean
  }
  let file: number
  try {
    file = openSync(path, 'a')
  } catch (cause) {
    throw new MillraceError('bad-request', `Cannot write ${path}: ${(cause as Error).message}.`, {
      remedy: 'Check the path.',
    })
  }
  try {
    const text = await make()
    ftruncateSync(file)
    writeFileSync(file, text)
    return EXIT.clean
  } finally {
    closeSync(file)
  }
}

export function exportTask(reference: string, options: ExportFlags): Promise<number> {
  const { output, slices, image } = options
  if (options.kubernetes) {
    return withTask(reference, options, ({ calls }, { name }) =>
      writeOut(output, () => calls.exportKubernetes(name, { slices, image: image ?? '' })),
    )
  }
  return withTasks(reference, options, ({ calls }, tasks) =>
    writeOut(output, async () => {
      const names = tasks.map(({ name }) => name)
      if (!options.handOver) return calls.exportTasks(names)
      for (const name of names) await calls.savedTask(name)
      const texts: string[] = []
      for (const name of names) texts.push(await calls.handOver(name))
      return texts.join('---\n')
    }),
  )
}

export interface ImportFlags extends CommonOptions {
  source?: string
  target?: string
  name?: string
  output?: string
}

function sourceAt(text: string): SourceSpec {
  const url = URL.canParse(text) ? new URL(text) : undefined
  const kind = url?.protocol.slice(0, -1)
  if (!url?.username || (kind !== 'mysql' && kind !== 'tidb')) {
    throw new MillraceError('bad-request', '--source is not a database URL.', {
      remedy: 'Write mysql://user@host:3306.',
    })
  }
  const [user, password] = [decodeURIComponent(url.username), url.password || undefined]
  return { kind, host: url.hostname.replace(/^\[|\]$/g, ''), port: Number(url.port) || undefined, user, password }
}

/** An LTS job becomes a task file. A task file is saved in the state folder, where the app finds it. */
export async function importFile(path: string, options: ImportFlags): Promise<number> {
  const text = await readText(path)
  const { fromLtsJob, isLtsJob, ltsTargetKind } = await import('../engine/task/lts')
  if (isLtsJob(text)) {
    if (!options.source || !options.target) {
      const remedy = 'Add --source mysql://user@host:3306 and --target http://gateway:port.'
      throw new MillraceError('bad-request', 'An LTS job names no servers.', { remedy })
    }
    const ends = { source: sourceAt(options.source), target: { kind: ltsTargetKind(text), url: options.target } }
    const task = checkTask(fromLtsJob(text, ends, options.name))
    return writeOut(options.output, async () =>
      exportTasks([task], { uses: (spec, secret) => 'host' in spec && secret === 'password' }),
    )
  }
  return withEngine(options, async ({ calls }) => {
    const { tasks, problems } = await calls.previewImport(text)
    if (problems.length > 0) throw new FileRefusal(path, problems)
    const named = tasks.map(({ task }) => (options.name ? { ...task, name: options.name } : task))
    const saved = await calls.importTasks(text, named)
    for (const { table, kind, text: code } of tasks.flatMap((one) => one.code))
      tell(`${table} runs this ${kind}: ${code}`)
    const lines = saved.map(async ({ task, missingSecrets }) => {
      const secrets = missingSecrets.map(({ name, secret }) => `${name}.${secret}`)
      const lacking = [...(await calls.missingValues(task)).map(({ name }) => name), ...secrets].join(', ')
      return `Saved ${task.name}.${lacking && ` The app will ask for: ${lacking}.`}`
    })
    print(options, { tasks: saved }, (await Promise.all(lines)).join('\n'))
    return EXIT.clean
  })
}

export async function schema(): Promise<number> {
  print({ json: true }, jsonSchema(), '')
  return EXIT.clean
}
