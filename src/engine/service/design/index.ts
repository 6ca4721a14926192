import type { DesignCalls, Outline } from '../../api'
import { EXPRESSION_FUNCTIONS } from '../../documents/functions'
import { MillraceError } from '../../errors'
import { tableId } from '../../model/table'
import type { Task } from '../../model/task'
import { proposeEmbeds } from '../../plan/propose-embeds'
import type { RefuseName } from '../../task/naming'
import { withVariablesBack } from '../../task/variables'
import type { ServiceParts } from '../context'
import { indexChanges } from './changes'
import { draftCalls } from './drafts'
import { listingOf, outlineOf, refOf, type Listing } from './outline'
import { previewIndex } from './preview'
import { searchCalls } from './searchability'
import { editedRules } from './selection'
import { DesignServers } from './servers'

/** In a larger database only a table's own foreign keys are read, since finding its children means reading them all. */
const MOST_NEIGHBOURS = 2000

/** The planner is loaded on demand, so that a command which designs nothing starts without it. */
export function designCalls(context: ServiceParts): Omit<DesignCalls, 'precheck'> {
  const servers = new DesignServers(context.secrets)
  context.onClose(() => servers.close())

  const expand = (task: Task): Promise<Task> => context.secrets.expand(task)
  const listing = async (task: Task): Promise<Listing> => listingOf(task, await servers.sources(task))

  async function nameRule(task: Task): Promise<RefuseName> {
    const { traits } = await servers.target(task.target, task.name)
    return (name) => traits.refuseName(name)
  }
  const outline = async (task: Task, tables: Listing): Promise<Outline> => outlineOf(task, tables, await nameRule(task))

  return {
    async listTables(spec) {
      const server = await servers.source(spec)
      server.forget()
      return server.source.listTables()
    },

    measureTables: async (spec) => (await servers.source(spec)).source.listTables(true),

    async outlineTask(written) {
      const task = await expand(written)
      return outline(task, await listing(task))
    },

    async editSelection(written, edit) {
      const task = await expand(written)
      const tables = await listing(task)
      const edited = editedRules(task, tables, edit, await nameRule(task))
      const rules = withVariablesBack(edited, task, written)
      return { ...edited, tables: rules, outline: await outline({ ...task, tables: edited.tables }, tables) }
    },

    async previewIndex(request) {
      const task = await expand(request.task)
      const ends = { sources: await servers.sources(task), target: await servers.target(task.target, task.name) }
      return previewIndex({ ...request, task }, ends, context.planOptions(task.name).generations)
    },

    async proposeEmbeds(spec, table) {
      const { source } = await servers.source(spec)
      const listed = await source.listTables()
      const neighbours = listed.filter(({ database, view }) => database === table.database && !view).map(refOf)
      const schemas = await source.describe(neighbours.length > MOST_NEIGHBOURS ? [table] : neighbours)
      const own = schemas.find((schema) => tableId(schema) === tableId(table))
      return own ? proposeEmbeds(own, schemas) : []
    },

    async analyzeText(spec, text, analyzer, settings) {
      const target = await servers.target(spec, 'preview')
      if (!target.analyze) throw new MillraceError('unsupported', 'This target has no analyzers.')
      return target.analyze(text, analyzer, settings)
    },

    expressionFunctions: async () => EXPRESSION_FUNCTIONS,

    async compareTask(written) {
      const task = await expand(written)
      const saved = await expand(context.task(task.name))
      const after = await servers.sources(task)
      const before = await servers.sources(saved).catch(() => after)
      const target = await servers.target(task.target, task.name)
      return indexChanges(saved, task, { before, after, target }, context.planOptions(task.name).generations)
    },

    ...searchCalls(context, servers),
    ...draftCalls(context),
  }
}
