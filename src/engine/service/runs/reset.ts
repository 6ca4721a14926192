import type { LogPoint, ResetPreview, TaskCalls } from '../../api'
import { withEnds } from '../../connectors'
import { MillraceError } from '../../errors'
import type { Position } from '../../model/source'
import type { ServiceParts } from '../context'
import { lockOut } from './run-manager'

function summarize(direction: ResetPreview['direction'], from: string | undefined, to: string): string {
  if (direction === 'same') return `The task is at ${to} already.`
  if (!from) return `The task will follow from ${to}. Earlier changes are not replayed.`
  if (direction === 'skip') {
    return `The changes from ${from} to ${to} will be skipped. Their rows stay stale until a reload or a repair.`
  }
  return `The changes from ${to} to ${from} will be replayed. Documents may show older values until that is done.`
}

export function resetCalls({
  repository,
  secrets,
  store,
  runs,
}: ServiceParts): Pick<TaskCalls, 'previewReset' | 'resetPosition'> {
  /** Throws `position-lost` for a point that the log does not hold. */
  async function examine(
    name: string,
    source: string,
    point: LogPoint,
  ): Promise<ResetPreview & { position: Position }> {
    const task = repository.task(name)
    if (!Object.hasOwn(task.sources, source)) {
      const remedy = `Use one of: ${Object.keys(task.sources).join(', ')}.`
      throw new MillraceError('not-found', `Task "${name}" has no source "${source}".`, { remedy })
    }
    return withEnds(await secrets.fill(task), async ({ sources }) => {
      const { log } = sources.get(source)!
      if (!log || task.mode === 'load') {
        const remedy = 'Reload it to bring it up to date.'
        throw new MillraceError('unsupported', `Task "${name}" follows no log, so it has no position.`, { remedy })
      }
      const position = await log.locate(point)
      const current = store.task(name).checkpoint.get()?.sources[source]?.position
      const behind = current !== undefined && log.reached(current, position)
      const direction = !behind ? 'skip' : log.reached(position, current) ? 'same' : 'replay'
      const [from, to] = [current && log.format(current), log.format(position)]
      return { direction, from, to, summary: summarize(direction, from, to), position }
    })
  }

  return {
    async previewReset(name, source, point) {
      const { position, ...preview } = await examine(name, source, point)
      return preview
    },

    async resetPosition(name, source, point) {
      const unlock = lockOut(store, name)
      try {
        const { position, direction, to, summary } = await examine(name, source, point)
        const kept = store.task(name)
        const checkpoint = kept.checkpoint.get() ?? { sources: {}, indices: {} }
        const tables = checkpoint.sources[source]?.tables ?? {}
        if (direction === 'skip') for (const table of Object.values(tables)) delete table.certainFrom
        checkpoint.sources[source] = {
          position,
          tables,
          time: 'time' in point ? Date.parse(point.time) || undefined : undefined,
        }
        store.db.durably(() => {
          kept.checkpoint.set(checkpoint)
          kept.timeline.add('warning', `The position of ${source} was reset. ${summary}`)
          const last = kept.status.get()
          const sources = last?.sources.map((it) => (it.name === source ? { name: source, position: to } : it))
          if (last && sources) kept.status.set({ ...last, sources })
        })
      } finally {
        unlock()
      }
      runs.publish(runs.status(name))
    },
  }
}
