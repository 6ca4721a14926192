import type { SearchCalls, Task } from '../../api'
import { withEnds } from '../../connectors'
import { CAPABILITIES } from '../../connectors/capabilities'
import { MillraceError } from '../../errors'
import { generationName } from '../../model/generation-name'
import { targetConnector } from '../../targets/registry'
import type { ServiceParts } from '../context'
import { same } from '../tasks/task-repository'
import { noSuchIndex, selectedBy } from './selected'

const USUAL_PAGE = 10
const LARGEST_PAGE = 100

export function searchCalls({ repository, secrets, runs }: ServiceParts): SearchCalls {
  /** Those of the last run. A task file may differ from the task that ran. */
  function knownIndices(name: string): string[] {
    if (!same(repository.find(name), repository.task(name))) return []
    const generations = repository
      .rebuilds(name)
      .flatMap(({ index, main, other }) => [main, other].map((one) => generationName(index, one)))
    const listed = new Set(runs.status(name).tables.map(({ index }) => index))
    return [...listed].filter((index) => index && !generations.includes(index))
  }

  async function selectedIndices(name: string): Promise<string[]> {
    const task = await secrets.fill(repository.task(name))
    const { places, problems } = await withEnds(task, (ends) => selectedBy(task, ends))
    // The index of a table that has gone can still be searched.
    return [...new Set([...places, ...problems].flatMap(({ index }) => index ?? []))]
  }

  return {
    async listIndices(name) {
      requireSearch(repository.task(name))
      const known = knownIndices(name)
      return (known.length > 0 ? known : await selectedIndices(name)).sort()
    },

    async search(name, index, { query, offset = 0, limit = USUAL_PAGE, whole = false }) {
      if (![offset, limit - 1, LARGEST_PAGE - limit].every((value) => Number.isInteger(value) && value >= 0))
        throw new MillraceError('bad-request', `A page starts at 0 or later, and holds 1 to ${LARGEST_PAGE} hits.`)
      const written = repository.task(name)
      requireSearch(written)
      if (!knownIndices(name).includes(index)) {
        const selected = await selectedIndices(name)
        if (!selected.includes(index)) throw noSuchIndex(name, index, selected)
      }
      const { version, target, variables, folder } = written
      const task = await secrets.fill({ version, name, sources: {}, tables: [], target, variables, folder })
      const connector = await targetConnector(target.kind)
      return connector.search!(task.target, name, index, { query, offset, limit, whole })
    },
  }
}

function requireSearch({ name, target }: Pick<Task, 'name' | 'target'>): void {
  if (CAPABILITIES.targets[target.kind].search) return
  throw new MillraceError('unsupported', `The target of task "${name}" is not a search server.`, {
    remedy: 'Inspect a row in the app, or print its document with: millrace preview',
  })
}
