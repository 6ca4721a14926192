import type { Ends } from '../model/ends'
import type { Source } from '../model/source'
import type { Task } from '../model/task'
import { sourceConnector } from '../sources/registry'
import { targetConnector } from '../targets/registry'

/** Connects on demand. The task must have its secrets filled in. */
export async function openEnds(task: Pick<Task, 'name' | 'sources' | 'target'>): Promise<Ends> {
  const sources = new Map<string, Source>()
  for (const [name, spec] of Object.entries(task.sources)) {
    sources.set(name, (await sourceConnector(spec.kind)).open(spec, task.name))
  }
  const target = (await targetConnector(task.target.kind)).open(task.target, task.name)
  return {
    sources,
    target,
    async close() {
      await Promise.allSettled([...sources.values(), target].map((end) => end.close()))
    },
  }
}

export async function withEnds<T>(task: Parameters<typeof openEnds>[0], use: (ends: Ends) => Promise<T>): Promise<T> {
  const ends = await openEnds(task)
  try {
    return await use(ends)
  } finally {
    await ends.close()
  }
}
