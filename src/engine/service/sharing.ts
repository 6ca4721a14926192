import type { Connection, ImportedTask, ImportPreview, TaskCalls } from '../api'
import { MillraceError, toProblem } from '../errors'
import { checkTask } from '../task/check'
import { exportTasks, withReferences } from '../task/export'
import { MAX_FILE_BYTES, readTaskFile, type TaskFile } from '../task/file'
import type { Embed, Rule, Task } from '../task/schema'
import { endpointsOf, SECRET_SLOTS, splitSecrets } from '../task/secrets'
import { sameAddress, savedConnections } from './connections'
import type { ServiceParts } from './context'
import { giveUp, takeUp, unpack } from './hand-over'
import { runningAlready } from './supervisor'
import { refuseTakenName, summarize } from './tasks'

type Calls = Pick<TaskCalls, 'exportTasks' | 'handOver' | 'exportKubernetes' | 'previewImport' | 'importTasks'>

function codeIn(rule: Rule | Embed, table: string): ImportedTask['code'] {
  const { code, querySql = [] } = 'as' in rule ? ({} as Rule) : rule
  return [
    ...querySql.map((text) => ({ table, kind: 'querySql' as const, text })),
    ...(rule.where ? [{ table, kind: 'where' as const, text: rule.where }] : []),
    ...(code ? [{ table, kind: 'code' as const, text: code }] : []),
    ...(rule.embed ?? []).flatMap((embed) => codeIn(embed, embed.from)),
  ]
}

/** An import never sees the environment. */
function read(text: string): TaskFile {
  if (text.length > MAX_FILE_BYTES) throw new MillraceError('limit-exceeded', 'The file is larger than 256 MB.')
  return readTaskFile(text)
}

export function sharingCalls(parts: ServiceParts): Calls {
  const { catalog, secrets, supervisor } = parts
  const uses = secrets.uses.bind(secrets)

  async function describe(original: Task, handOver: boolean, connections: Connection[]): Promise<ImportedTask> {
    const task = withReferences(original)
    const inFile = new Map(
      endpointsOf(original).map(({ name, endpoint }) => [name, splitSecrets(endpoint.spec).secrets]),
    )
    return {
      task,
      nameTaken: catalog.find(task.name) !== undefined,
      code: task.tables.flatMap((rule) => codeIn(rule, rule.from ?? rule.to ?? 'query')),
      matches: endpointsOf(task).map((end) => ({
        ...end,
        connection: connections.find((connection) => sameAddress(connection, end.endpoint))?.id,
      })),
      missingSecrets: (await secrets.missing(task)).filter(({ name, secret }) => !inFile.get(name)?.[secret]),
      handOver,
    }
  }

  async function previewJob(text: string, ids: { source: string; target: string } | undefined): Promise<ImportPreview> {
    const connections = savedConnections(parts)
    const [source, target] = [ids?.source, ids?.target].map((id) => connections.find((one) => one.id === id))
    if (source?.role !== 'source' || target?.role !== 'target') return { tasks: [], problems: [], needsEnds: true }
    const { fromLtsJob } = await import('../task/lts')
    const task = checkTask(fromLtsJob(text, { source: source.spec, target: target.spec }))
    return { tasks: [await describe(task, false, connections)], problems: [] }
  }

  /** A file's own secrets fill gaps. They never replace one that the user has saved. */
  async function keepSecretsOf(original: Task): Promise<void> {
    for (const { endpoint } of endpointsOf(original)) {
      const { spec, secrets: given } = splitSecrets(endpoint.spec)
      const known = await secrets.find(spec)
      await secrets.save(
        spec,
        Object.fromEntries(SECRET_SLOTS.filter((slot) => !(slot in known)).map((slot) => [slot, given[slot]])),
      )
    }
  }

  return {
    exportTasks: async (names) =>
      exportTasks(
        names.map((name) => catalog.task(name)),
        { uses },
      ),

    async handOver(name) {
      const handOvers = new Map([[name, await giveUp(parts, name)]])
      return exportTasks([catalog.saved(name)], { uses, handOvers })
    },

    async exportKubernetes(name, options) {
      const { exportKubernetes } = await import('./scale-out')
      return exportKubernetes(parts, catalog.task(name), options)
    },

    async previewImport(text, ends) {
      try {
        const { tasks, handOvers, problems } = read(text)
        if (problems[0]?.code === 'bad-task' && (await import('../task/lts')).isLtsJob(text))
          return await previewJob(text, ends)
        for (const [name, packed] of handOvers) unpack(packed, name)
        const connections = savedConnections(parts)
        const described = tasks.map((task) => describe(task, handOvers.has(task.name), connections))
        return { tasks: await Promise.all(described), problems }
      } catch (error) {
        if (!(error instanceof MillraceError)) throw error
        return { tasks: [], problems: [toProblem(error)] }
      }
    },

    async importTasks(text, adjusted) {
      const { tasks: originals, handOvers } = read(text)
      const tasks = adjusted.map(checkTask)
      if (new Set(tasks.map(({ name }) => name)).size < tasks.length) {
        throw new MillraceError('bad-request', 'Two of the tasks have the same name.', { remedy: 'Rename one.' })
      }
      // Only a hand-over may replace a task: it is that task, coming back.
      for (const { name } of tasks) {
        const packed = handOvers.get(name)
        if (!packed) refuseTakenName(parts, name)
        else if (supervisor.isRunning(name)) throw runningAlready(name)
        else unpack(packed, name)
      }
      const accounts = tasks.flatMap(endpointsOf)
      const kept = (original: Task): boolean =>
        endpointsOf(original).some((end) => accounts.some(({ endpoint }) => sameAddress(endpoint, end.endpoint)))
      for (const task of [...tasks, ...originals.filter(kept)]) await keepSecretsOf(task)

      for (const task of tasks.map((one) => withReferences(one))) {
        const packed = handOvers.get(task.name)
        if (!packed || !takeUp(parts, task, packed)) catalog.save(task)
      }
      return Promise.all(tasks.map(({ name }) => summarize(parts, catalog.saved(name))))
    },
  }
}
