import type { Ends } from '../../src/engine/model/ends'
import type { Limits } from '../../src/engine/model/task'
import { Ownership } from '../../src/engine/ownership'
import type { PipelineParts } from '../../src/engine/pipeline/parts'
import { Pipeline } from '../../src/engine/pipeline/pipeline'
import { type Definition, planDefinition } from '../../src/engine/plan/definition'
import type { TaskStore } from '../../src/engine/store/task-store'
import type { Life } from './world'

let runs = 0

/** Starts the real planner, ownership and pipeline, as a run does. */
export function launch(
  definition: () => Definition,
  { ends, store, life, limits }: { ends: Ends; store: TaskStore; life: Life; limits: Limits },
  tamper?: (parts: PipelineParts) => void,
) {
  const task = () => ({ ...definition().task, limits })
  const ownership = new Ownership({
    task,
    ends,
    store,
    clock: life,
    plan: (options) => planDefinition(definition(), ends, options),
  })
  const pipeline = new Pipeline({
    purpose: { kind: 'sync' },
    task,
    run: `run ${++runs}`,
    holder: 'here',
    ends,
    store,
    clock: life,
    ownership,
    note: () => undefined,
  })
  const parts = pipeline['parts']
  tamper?.(parts)
  const started = pipeline.start()
  started.catch(() => undefined)
  return { life, pipeline, parts, ownership, started }
}
