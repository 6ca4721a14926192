import { computed, shallowRef, watch, type ComputedRef, type Ref } from 'vue'
import type { DraftTask, Outline, Problem, Rule, SelectionEdit, TableRef, TableSummary, Task } from '../../engine/api'
import { unlockDraft } from '../connections/ask-secrets'
import { engine } from '../engine-client/client'
import { asProblem } from '../engine-client/problem'
import { useRequest, type Request } from '../engine-client/request'

/** Where a table goes, and by which rule. */
export interface Placement {
  index: string
  rule: number
}

export const tableKey = (source: string, { database, name }: TableRef): string => `${source}\0${database}\0${name}`

/** Every table, by source. */
type Listing = Request<[], Map<string, TableSummary[]>>

/** The tables that the sources hold, and which of them the task takes. The engine alone knows what a pattern means. */
export interface Selection {
  listing: Listing
  /** The same tables with their sizes, which come later. */
  sizes: Listing
  /** Those, unless they are being asked for again. */
  measured: ComputedRef<Listing['value']>
  outline: Ref<Outline | undefined>
  /** By `tableKey`. */
  placements: ComputedRef<Map<string, Placement[]>>
  problem: Ref<Problem | undefined>
  /** Resolves once every edit so far has reached the task and the outline. */
  settled(): Promise<void>
  /** Edits take turns, so `choose` sees the outcome of the last. `change` is applied to the rules of its tables. */
  edit(choose: () => SelectionEdit, change?: (rule: Rule) => Rule): Promise<void>
}

/** All that decides which table goes into which index. */
function outlineInputs({ name, naming, views, sources, target, tables }: DraftTask): string {
  const rules = tables.map(({ from, source, only, except, to, id, querySql }) => [
    from,
    source,
    only,
    except,
    to,
    id,
    !querySql,
  ])
  return JSON.stringify([name, naming, views, sources, target?.kind, rules])
}

export function useSelection(task: Ref<DraftTask>, wanted: () => boolean): Selection {
  const outline = shallowRef<Outline>()
  const problem = shallowRef<Problem>()
  let outlined = ''
  let listed = ''
  let queue = Promise.resolve()

  const enqueue = (work: () => Promise<void>): Promise<void> =>
    (queue = queue.then(work).catch((error: unknown) => void (problem.value = asProblem(error))))

  async function keepOutline(): Promise<void> {
    const inputs = outlineInputs(task.value)
    if (inputs === outlined || !listing.value) return
    outline.value = await engine.outlineTask(task.value as Task)
    outlined = inputs
    problem.value = undefined
  }

  const ofEverySource = (call: 'listTables' | 'measureTables'): Listing =>
    useRequest(async () => {
      if (call === 'listTables') await unlockDraft(task)
      const sources = Object.entries(task.value.sources)
      return new Map(await Promise.all(sources.map(async ([name, spec]) => [name, await engine[call](spec)] as const)))
    })
  const listing = ofEverySource('listTables')
  const sizes = ofEverySource('measureTables')
  watch(
    () => listing.value,
    (tables) => (tables ? sizes.run() : sizes.reset()),
  )

  watch(
    () => wanted() && JSON.stringify(task.value.sources),
    (sources) => {
      if (!sources || (sources === listed && !listing.problem)) return
      listed = sources
      listing.reset()
      void listing.run()
    },
    { immediate: true },
  )
  watch([task, () => listing.value], ([, tables], [, before]) => {
    if (tables !== before) outlined = ''
    if (wanted()) void enqueue(keepOutline)
  })

  const placements = computed(() => {
    const byTable = new Map<string, Placement[]>()
    for (const { name: index, parts } of outline.value?.indices ?? []) {
      for (const { rule, source, tables } of parts) {
        for (const key of tables.map((table) => tableKey(source, table))) {
          byTable.set(key, [...(byTable.get(key) ?? []), { index, rule }])
        }
      }
    }
    return byTable
  })

  return {
    listing,
    sizes,
    measured: computed(() => (sizes.busy ? undefined : sizes.value)),
    outline,
    placements,
    problem,
    settled: () => enqueue(keepOutline),
    edit: (choose, change) =>
      enqueue(async () => {
        const answer = await engine.editSelection(task.value as Task, choose())
        const places = new Set(answer.places)
        outlined = outlineInputs({ ...task.value, tables: answer.tables })
        outline.value = answer.outline
        problem.value = undefined
        const tables = answer.tables.map((rule, place) => (change && places.has(place) ? change(rule) : rule))
        task.value = { ...task.value, tables }
      }),
  }
}
