import type { DesignCalls, UnsearchableIn } from '../api'
import { inParallel } from '../pipeline/parallel'
import { withEnds } from '../plan/ends'
import { claimOf } from '../targets/claim'
import type { ServiceParts } from './context'
import type { DesignServers } from './design-servers'

const INDICES_AT_ONCE = 4

type Calls = Pick<DesignCalls, 'pinChoices' | 'sourceTimeZone' | 'findUnsearchable'>

/** The calls that see to it that copied values can be found. */
export function searchCalls(context: ServiceParts, servers: DesignServers): Calls {
  return {
    async pinChoices(written, replaced) {
      if (written.target.kind !== 'elasticsearch') return written
      const [{ planTask }, { withPins }] = await Promise.all([import('../plan/planner'), import('../plan/pins')])
      const task = await context.secrets.expand(written)
      const ends = { sources: await servers.sources(task), target: await servers.target(task.target, task.name) }
      return withPins(task, await planTask(task, ends, { replaced: new Set(replaced) }), written)
    },

    sourceTimeZone: async (spec) => (await servers.source(spec)).source.timeZone?.(),

    async findUnsearchable(name) {
      const { planTask } = await import('../plan/planner')
      const task = await context.secrets.fill(context.task(name))
      const { id } = context.store.task(name)
      return withEnds(task, async (ends) => {
        // Without generations, an index that is being rebuilt is the one that readers search.
        const { indices } = await planTask(task, ends)
        const found = await inParallel(
          indices,
          INDICES_AT_ONCE,
          async ({ spec, existing }): Promise<UnsearchableIn> => {
            const fields = (existing && (await (await ends.target.attach(spec))?.unsearchable?.())) ?? []
            return { index: spec.name, fields, rebuildable: claimOf(existing?.claims ?? [], id, name)?.owns === true }
          },
        )
        return found.filter(({ fields }) => fields.length > 0)
      })
    },
  }
}
