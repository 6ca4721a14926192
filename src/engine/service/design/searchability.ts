import pMap from 'p-map'
import type { DesignCalls, UnsearchableIn } from '../../api'
import { withEnds } from '../../connectors'
import { CAPABILITIES } from '../../connectors/capabilities'
import { claimOf } from '../../model/claim'
import { withPins } from '../../plan/pins'
import { planTask } from '../../plan/planner'
import type { ServiceParts } from '../context'
import type { DesignServers } from './servers'

const INDICES_AT_ONCE = 4

type SearchabilityCalls = Pick<DesignCalls, 'pinChoices' | 'sourceTimeZone' | 'findUnsearchable'>

/** The calls that see to it that copied values can be found. */
export function searchCalls(context: ServiceParts, servers: DesignServers): SearchabilityCalls {
  return {
    async pinChoices(written, replaced) {
      if (!CAPABILITIES.targets[written.target.kind].search) return written
      const task = await context.secrets.expand(written)
      const ends = { sources: await servers.sources(task), target: await servers.target(task.target, task.name) }
      return withPins(task, await planTask(task, ends, { replaced: new Set(replaced) }), written)
    },

    sourceTimeZone: async (spec) => (await servers.source(spec)).source.timeZone?.(),

    async findUnsearchable(name) {
      const task = await context.secrets.fill(context.task(name))
      const { id } = context.store.task(name)
      return withEnds(task, async (ends) => {
        // Without generations, an index that is being rebuilt is the one that readers search.
        const { indices } = await planTask(task, ends)
        const found = await pMap(
          indices,
          async ({ spec, existing }): Promise<UnsearchableIn> => {
            const fields = (existing && (await (await ends.target.attach(spec))?.unsearchable?.())) ?? []
            return { index: spec.name, fields, rebuildable: claimOf(existing?.claims ?? [], id, name)?.owns === true }
          },
          { concurrency: INDICES_AT_ONCE },
        )
        return found.filter(({ fields }) => fields.length > 0)
      })
    },
  }
}
