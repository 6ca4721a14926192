import { computed, onScopeDispose, ref, shallowRef, watch, type ComputedRef, type Ref } from 'vue'
import type { Draft, DraftTask, Problem, Task, WizardStep } from '../../engine/api'
import { engine } from '../engine-client/client'
import { asProblem } from '../engine-client/problem'

const SAVE_AFTER_MS = 300
/** Changes closer together than this are undone as one. */
const ONE_GESTURE_MS = 700
const UNDO_STEPS = 100

export const same = (one: unknown, other: unknown): boolean => JSON.stringify(one) === JSON.stringify(other)

/** `saved` with the keys that `edited` has changed from `base`: an edit never undoes what was changed elsewhere. */
export function rebased<T extends DraftTask>(edited: T, base: Task, saved: Task): T {
  const keys = Object.keys({ ...saved, ...base, ...edited }) as (keyof Task)[]
  const entries = keys.map((key) => [key, same(edited[key], base[key]) ? saved[key] : edited[key]])
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined)) as T
}

export interface KeptDraft {
  /** Never changed in place: assign a new one. */
  task: Ref<DraftTask>
  step: Ref<WizardStep>
  /** Whether the store has it. */
  kept: Ref<boolean>
  problem: Ref<Problem | undefined>
  canUndo: ComputedRef<boolean>
  undo(): void
  /** Removes it from the store, and keeps it no longer. */
  forget(): Promise<void>
}

/** Keeps a draft in the engine's store as it changes, once it holds work worth keeping. */
export function useKeptDraft(start: Omit<Draft, 'savedAt'>, stored: boolean): KeptDraft {
  const task = shallowRef(start.task)
  const step = ref(start.step)
  const kept = ref(stored)
  const problem = shallowRef<Problem>()
  const past = shallowRef<DraftTask[]>([])
  let changedAt = 0
  let undone: DraftTask | undefined
  let timer: ReturnType<typeof setTimeout> | undefined

  async function save(): Promise<void> {
    timer = undefined
    const worthKeeping = start.base ? !same(task.value, start.base) : task.value.tables.length > 0
    try {
      if (worthKeeping) await engine.saveDraft({ ...start, task: task.value, step: step.value })
      else if (kept.value) await engine.deleteDraft(start.id)
      kept.value = worthKeeping
      problem.value = undefined
    } catch (error) {
      problem.value = asProblem(error)
    }
  }

  const stopSaving = watch([task, step], () => {
    clearTimeout(timer)
    timer = setTimeout(save, SAVE_AFTER_MS)
  })
  onScopeDispose(() => {
    clearTimeout(timer)
    if (timer !== undefined) void save()
  })

  watch(task, (now, before) => {
    if (now === undone || !before.target) return
    if (Date.now() - changedAt > ONE_GESTURE_MS) past.value = [...past.value.slice(1 - UNDO_STEPS), before]
    changedAt = Date.now()
  })

  return {
    task,
    step,
    kept,
    problem,
    canUndo: computed(() => past.value.length > 0),
    undo() {
      task.value = undone = past.value.at(-1) ?? task.value
      past.value = past.value.slice(0, -1)
      changedAt = 0
    },
    async forget() {
      stopSaving()
      clearTimeout(timer)
      timer = undefined
      await engine.deleteDraft(start.id)
    },
  }
}
