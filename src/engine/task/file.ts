import { z } from 'zod'
import type { FileProblem } from '../api/tasks'
import { problem } from '../errors'
import { sourceSchema, targetSchema } from '../model/connection-spec'
import { taskSchema, type Task } from '../model/task'
import { examineTask, keyOf } from './check'
import { entryOf, type Expand, Coercer, locate, type SchemaFault, type Path, plain } from './file-fit'
import { FileFault, parseTrees, type Tree } from './file-tree'
import { takesVariables } from './texts'
import { type Environment, isFixedAtReading } from './variable-syntax'
import { expandText } from './variables'

export { checkTask } from './check'

/** An end of a task without the id of its connection, which belongs to one state folder. */
function inFile({ options }: typeof sourceSchema | typeof targetSchema): z.ZodType {
  const [first, ...rest] = options.map((option: z.ZodObject) => option.omit({ connection: true }))
  return z.discriminatedUnion('kind', [first!, ...rest])
}

/** One task of a file, with what travels beside it. */
export const fileSchema = taskSchema.omit({ variables: true, folder: true }).extend({
  sources: z.record(z.string().min(1), inFile(sourceSchema)).describe(taskSchema.shape.sources.description!),
  target: inFile(targetSchema).describe(taskSchema.shape.target.description!),
  handOver: z.string().optional().describe('A checkpoint, written by a hand-over. It is taken up once.'),
  $schema: z.string().optional().describe('Points an editor at the JSON Schema. Millrace ignores it.'),
})

export interface TaskFile {
  /** Empty if there is any problem. */
  tasks: Task[]
  /** The same tasks with the names of their variables, not the values. */
  asWritten: Task[]
  /** The packed checkpoints of handed-over tasks, by task name. */
  handOvers: Map<string, string>
  problems: FileProblem[]
}

/** With the checkpoint of a hand-over, which the limit on the task's own text does not count. */
export const MAX_FILE_BYTES = 256 * 2 ** 20
const MAX_PROBLEMS = 50
/** Left by a copy from a chat or a web page: a Markdown fence around the text, and no-break spaces in its layout. */
const FENCE = /^```\w*$/gm
const NO_BREAK_SPACE = /^[ -]*(\w+:)?\u00a0/m
const PACKED_LINE = /^(handOver: )([\w-]+)/gm

/** Expands the variables at the places that `wanted` picks, if there is an environment. */
function expander(env: Environment | undefined, wanted: (path: Path) => boolean): Expand {
  return (text, path, fail) => (env && wanted(path) ? expandText(text, env, fail) : text)
}

function newerVersion(tree: Tree): SchemaFault | undefined {
  const entry = entryOf(tree, 'version')
  const version = entry && Number(plain(entry.value))
  if (!entry || !version || version <= 1) return undefined
  const message = `This task is in format version ${version}, and this Millrace reads version 1.`
  return { at: entry.at, path: ['version'], message, remedy: 'Upgrade Millrace.' }
}

function readTask(tree: Tree, expand: Expand): { task?: Task; handOver?: string; schemaFaults: SchemaFault[] } {
  if (tree.kind !== 'map') {
    const remedy = 'A task has the keys version, name, sources, target and tables.'
    return { schemaFaults: [{ at: tree.at, path: [], message: 'This is not a task.', remedy }] }
  }
  const newer = newerVersion(tree)
  if (newer) return { schemaFaults: [newer] }

  const coercer = new Coercer(expand)
  const { handOver, $schema, ...value } = coercer.fit(tree, fileSchema, []) as z.input<typeof fileSchema>
  const { task, faults } = examineTask(value)
  // What the schema says of a key that was already found wrong, or misspelt, only repeats it.
  const explained = new Set(
    coercer.schemaFaults.flatMap(({ path, remedy }) => {
      const meant = /^Did you mean "(.+)"/.exec(remedy)?.[1]
      return [path, path.slice(0, -1), [...path.slice(0, -1), meant ?? '']].map(keyOf)
    }),
  )
  const rest = faults.filter(({ path }) => !explained.has(keyOf(path))).slice(0, MAX_PROBLEMS)
  const schemaFaults = [...coercer.schemaFaults, ...rest.map((fault) => ({ ...fault, at: locate(tree, fault.path) }))]
  return { task, handOver: typeof handOver === 'string' ? handOver : undefined, schemaFaults }
}

function place(text: string, at: number, path: Path): Pick<FileProblem, 'line' | 'column' | 'key'> {
  let line = 1
  let start = 0
  for (let end = text.indexOf('\n'); end >= 0 && end < at; end = text.indexOf('\n', start)) {
    line += 1
    start = end + 1
  }
  return { line, column: at - start + 1, ...(path.length > 0 && { key: keyOf(path) }) }
}

/**
 * Reads YAML or JSON that holds one task, a list of tasks, or several documents.
 * Variables are expanded only if `env` is given, and after parsing, so a value cannot change the file's structure.
 */
export function readTaskFile(written: string, options: { env?: Environment } = {}): TaskFile {
  const packed: string[] = []
  const text = written
    .replace(/^\ufeff/, '')
    .replace(/\r\n?/g, '\n')
    .replace(FENCE, '')
    .replace(PACKED_LINE, (_, key: string, value: string) => `${key}packed${packed.push(value) - 1}`)
  const refused = (problems: FileProblem[]): TaskFile => {
    const hidden = NO_BREAK_SPACE.exec(text)
    const cause = hidden && {
      ...problem('bad-task', 'This space is a no-break space.', 'Replace those with ordinary spaces.'),
      ...place(text, hidden.index + hidden[0].length - 1, []),
    }
    return { tasks: [], asWritten: [], handOvers: new Map(), problems: cause ? [cause] : problems }
  }

  let trees: Tree[]
  try {
    trees = parseTrees(text).flatMap((tree) => (tree.kind === 'list' ? tree.items : [tree]))
  } catch (error) {
    if (!(error instanceof FileFault)) throw error
    const code = error.overLimit ? 'limit-exceeded' : 'bad-task'
    return refused([{ ...problem(code, error.message, error.remedy), ...place(text, error.at, []) }])
  }
  if (trees.length === 0) return refused([problem('bad-task', 'The file holds no task.', 'Check that it was saved.')])

  const tasks = new Map<string, Task>()
  const asWritten: Task[] = []
  const handOvers = new Map<string, string>()
  const isExpanded = options.env !== undefined && text.includes('${')
  const schemaFaults: SchemaFault[] = []
  for (const tree of trees) {
    const { task, handOver, schemaFaults: found } = readTask(tree, expander(options.env, takesVariables))
    schemaFaults.push(...found.slice(0, MAX_PROBLEMS))
    if (schemaFaults.length >= MAX_PROBLEMS) break
    if (!task) continue
    if (tasks.has(task.name)) {
      const message = `Two tasks are named "${task.name}".`
      schemaFaults.push({ at: locate(tree, ['name']), path: ['name'], message, remedy: 'Rename one of them.' })
    }
    tasks.set(task.name, task)
    const kept = isExpanded ? readTask(tree, expander(options.env, isFixedAtReading)) : { task, schemaFaults: [] }
    if (kept.task) asWritten.push(kept.task)
    else schemaFaults.push(...kept.schemaFaults)
    if (handOver) handOvers.set(task.name, packed[Number(/^packed(\d+)$/.exec(handOver)?.[1])] ?? handOver)
  }
  if (schemaFaults.length === 0) return { tasks: [...tasks.values()], asWritten, handOvers, problems: [] }
  return refused(
    schemaFaults
      .sort((one, other) => one.at - other.at)
      .slice(0, MAX_PROBLEMS)
      .map(({ at, path, message, remedy }) => ({ ...problem('bad-task', message, remedy), ...place(text, at, path) })),
  )
}
