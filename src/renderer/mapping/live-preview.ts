import { computed, onScopeDispose, shallowRef, watch, type ComputedRef, type Ref } from 'vue'
import type { Preview, PreviewField, PreviewRequest, Problem } from '../../engine/api'
import { engine } from '../engine-client/client'
import { asProblem } from '../engine-client/problem'
import { blocksOf, rowsOf } from './rows'

const TYPING_PAUSE_MS = 120

/** `named` is false if the engine chose a name other than the column's. */
export type RowField = PreviewField & { named?: boolean }

export interface LivePreview {
  /** The latest answer. */
  preview: Ref<Preview | undefined>
  /** The latest one that could be planned, so that a half-typed expression does not blank the screen. */
  planned: ComputedRef<Preview | undefined>
  /** Its fields by row key, which unlike a path holds while a field is being renamed. */
  fields: ComputedRef<Map<string, RowField>>
  /** Why the engine gave no answer. */
  failure: Ref<Problem | undefined>
  busy: Ref<boolean>
  ask(): void
}

/** Keeps a preview in step with its request, with one call in flight at most. */
export function useLivePreview(request: () => PreviewRequest): LivePreview {
  const preview = shallowRef<Preview>()
  const lastPlanned = shallowRef<{ asked: PreviewRequest; answer: Preview }>()
  const failure = shallowRef<Problem>()
  const busy = shallowRef(false)
  let timer: ReturnType<typeof setTimeout> | undefined
  let calling = false
  let owed = false

  async function call(): Promise<void> {
    timer = undefined
    owed = calling
    if (calling) return
    calling = true
    const asked = request()
    try {
      const answer = await engine.previewIndex(asked)
      preview.value = answer
      if (answer.mapping) lastPlanned.value = { asked, answer }
      failure.value = undefined
    } catch (error) {
      failure.value = asProblem(error)
    }
    calling = false
    if (owed) return call()
    busy.value = timer !== undefined
  }

  function ask(afterMs = 0): void {
    busy.value = true
    clearTimeout(timer)
    timer = setTimeout(call, afterMs)
  }

  watch(request, (now, before) => ask(now.task === before?.task || !before ? 0 : TYPING_PAUSE_MS), { immediate: true })
  onScopeDispose(() => {
    clearTimeout(timer)
    owed = false
  })

  const fields = computed(() => {
    const byKey = new Map<string, RowField>()
    if (!lastPlanned.value) return byKey
    const { asked, answer } = lastPlanned.value
    const byPath = new Map(answer.mapping?.fields.map((field) => [field.path, field]))
    const rows = rowsOf(blocksOf(asked.task, answer)).filter(({ included }) => included)
    const paths = new Set(rows.map(({ path }) => path))
    const strays = [...byPath.values()].filter(({ path }) => !paths.has(path))
    for (const { key, path, block, column, options } of rows) {
      const isOwn = ({ inputs: [input] }: PreviewField): boolean =>
        input?.table === block.label && input.column === column?.name
      const stray = options.name === undefined ? strays.find(isOwn) : undefined
      const field = stray ? { ...stray, named: false } : byPath.get(path)
      if (field) byKey.set(key, field)
    }
    return byKey
  })

  return { preview, planned: computed(() => lastPlanned.value?.answer), fields, failure, busy, ask: () => ask() }
}
