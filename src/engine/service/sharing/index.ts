import type { Connection, ImportedTask, ImportPreview, TaskCalls } from '../../api'
import { MillraceError, toProblem } from '../../errors'
import type { Embed, Rule, Task } from '../../model/task'
import { withoutPolicy } from '../../ownership/policy'
import { checkTask } from '../../task/check'
import { exportTasks, withReferences } from '../../task/export'
import { MAX_FILE_BYTES, readTaskFile, type TaskFile } from '../../task/file'
import { fromLtsJob, isLtsJob } from '../../task/lts'
import { accountOf, endpointsOf, sameRoute, SECRET_SLOTS, type Spec, specsOf, splitSecrets } from '../../task/secrets'
import { mapTexts } from '../../task/texts'
import { variablesOf } from '../../task/variables'
import { sameAddress, savedConnections, withCurrentSpecs } from '../connections/saved'
import type { ServiceParts } from '../context'
import { isResumed } from '../precheck/gate'
import { runningAlready } from '../runs/run-manager'
import { summarize } from '../tasks'
import { refuseTakenName, saveNew } from '../tasks/identity'
import { same, shapeOf } from '../tasks/task-repository'
import { giveUp, refuseNamesake, takeUp, unpack } from './hand-over'
import { exportKubernetes } from './scale-out'

type SharingCalls = Pick<TaskCalls, 'exportTasks' | 'handOver' | 'exportKubernetes' | 'previewImport' | 'importTasks'>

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

export function sharingCalls(parts: ServiceParts): SharingCalls {
  const { repository, secrets, store, runs } = parts
  const uses = secrets.uses.bind(secrets)

  /** A consent that the task has used is not passed on: a teammate's copy would use it on the task's own indices. */
  const shareable = (task: Task): Task => (isResumed(store, task.name) ? withoutPolicy(task) : task)

  async function describe(original: Task, handOver: boolean, connections: Connection[]): Promise<ImportedTask> {
    const task = withReferences(withoutPolicy(original))
    const inFile = new Map(
      endpointsOf(original).map(({ name, endpoint }) => [name, splitSecrets(endpoint.spec).secrets]),
    )
    return {
      task,
      nameTaken: repository.find(task.name) !== undefined,
      code: task.tables.flatMap((rule) => codeIn(rule, rule.from ?? rule.to ?? 'query')),
      matches: endpointsOf(task).map((end) => {
        const { spec } = end.endpoint
        const fitting = connections.filter((connection) => sameAddress(connection, end.endpoint))
        const best = fitting.find((connection) => sameRoute(connection.spec, spec)) ?? fitting[0]
        return { ...end, connection: spec.connection ?? best?.id }
      }),
      missingSecrets: (await secrets.missing(task)).filter(({ name, secret }) => !inFile.get(name)?.[secret]),
      handOver,
    }
  }

  async function previewJob(text: string, ids: { source: string; target: string } | undefined): Promise<ImportPreview> {
    const connections = savedConnections(store)
    const [source, target] = [ids?.source, ids?.target].map((id) => connections.find((one) => one.id === id))
    if (source?.role !== 'source' || target?.role !== 'target') return { tasks: [], problems: [], needsEnds: true }
    const ends = {
      source: { ...source.spec, connection: source.id },
      target: { ...target.spec, connection: target.id },
    }
    const task = checkTask(fromLtsJob(text, ends))
    return { tasks: [await describe(task, false, connections)], problems: [] }
  }

  /** A file's own secrets fill gaps. They never replace one that the user has saved. */
  async function keepSecretsFor(spec: Spec, inFile: Spec[]): Promise<void> {
    const known = await secrets.find(spec)
    for (const slot of SECRET_SLOTS.filter((slot) => !(slot in known))) {
      const given = [spec, ...inFile].filter((one) => accountOf(one, slot) === accountOf(spec, slot))
      const value = given.map((one) => splitSecrets(one).secrets[slot]).find((one) => one !== undefined)
      await secrets.save(splitSecrets(spec).spec, { [slot]: value })
    }
  }

  /** A task that comes back unchanged gets its values back. A changed one could send them anywhere. */
  function returning(task: Task): Task {
    const saved = repository.find(task.name)
    if (!saved?.variables) return task
    const back = { ...task, variables: { ...saved.variables, ...task.variables } }
    const [ends, savedEnds] = [specsOf(task), specsOf(saved)]
    const sameEnds = ends.length === savedEnds.length && ends.every((spec, at) => sameRoute(spec, savedEnds[at]!))
    const { tables, naming, views, timeZone, settings, ...others } = task
    const usedElsewhere = variablesOf(others).size > 0
    return sameEnds && !usedElsewhere && same(shapeOf(back), shapeOf(saved)) ? back : task
  }

  return {
    exportTasks: async (names) =>
      exportTasks(
        names.map((name) => shareable(repository.task(name))),
        { uses },
      ),

    async handOver(name) {
      const handOvers = new Map([[name, await giveUp(parts, name)]])
      return exportTasks([shareable(repository.saved(name))], { uses, handOvers })
    },

    async exportKubernetes(name, options) {
      return exportKubernetes(parts, repository.task(name), options)
    },

    async previewImport(text, ends) {
      try {
        const { tasks, handOvers, problems } = read(text)
        if (problems[0]?.code === 'bad-task' && isLtsJob(text)) return await previewJob(text, ends)
        for (const [name, packed] of handOvers) unpack(packed, name)
        const connections = savedConnections(store)
        const described = tasks.map((task) => describe(task, handOvers.has(task.name), connections))
        return { tasks: await Promise.all(described), problems }
      } catch (error) {
        if (!(error instanceof MillraceError)) throw error
        return { tasks: [], problems: [toProblem(error)] }
      }
    },

    async importTasks(text, adjusted) {
      const { tasks: originals, handOvers } = read(text)
      // What the importer typed for a variable is text, and is read as the file would be.
      const checked = adjusted.map((task) => withCurrentSpecs(store, checkTask(mapTexts(task, (typed) => typed))))
      const tasks = await Promise.all(checked.map((task) => secrets.values.keepSalts(task)))
      if (new Set(tasks.map(({ name }) => name)).size < tasks.length) {
        throw new MillraceError('bad-request', 'Two of the tasks have the same name.', { remedy: 'Rename one.' })
      }
      // Only a hand-over may replace a task: it is that task, coming back.
      for (const { name } of tasks) {
        const packed = handOvers.get(name)
        if (!packed) refuseTakenName(parts, name)
        else if (runs.isRunning(name)) throw runningAlready(name)
        else refuseNamesake(store, unpack(packed, name))
      }
      for (const spec of tasks.flatMap(specsOf)) await keepSecretsFor(spec, originals.flatMap(specsOf))

      for (const task of tasks.map((one) => withReferences(withoutPolicy(one)))) {
        const packed = handOvers.get(task.name)
        if (!packed) saveNew(parts, task)
        else if (!takeUp(parts, returning(task), packed)) repository.save(returning(task))
      }
      return Promise.all(tasks.map(({ name }) => summarize(parts, repository.saved(name))))
    },
  }
}
