import { isDeepStrictEqual } from 'node:util'
import { sha256 } from '../../documents/ids'
import { MillraceError } from '../../errors'
import type { Task } from '../../model/task'
import type { Records, Store } from '../../store'
import { concealedRules } from '../../task/concealment'
import { namesIn } from '../../task/variable-syntax'

/** What people have asked of a task. Any process may change it; the one that runs the task obeys. */
export interface Control {
  /** `idle`: never started, or ended by itself. */
  wanted: 'idle' | 'running' | 'paused' | 'stopped'
  /** The app resumes its own tasks and runs their schedules. A command's tasks wait for the next command. */
  keeper: 'app' | 'command'
  /** Grows with each change to the task, its rebuilds or its secrets. */
  revision: number
  /** The revision that the run has taken up. */
  applied?: number
  /** While no run has taken up an edit of the rules: a digest of the rules that the documents were made by. */
  editedFrom?: string
  /** When each schedule last ran, or was first seen. */
  scheduled?: Record<string, number>
  /** How long each source keeps its log, in seconds. */
  retention?: Record<string, number>
  /** Digests of the hand-overs that were taken up. */
  takenUp?: string[]
}

/** An index with two generations. The saved task shapes `main`, and `otherTask` shapes `other`. */
export interface RebuildRecord {
  index: string
  main: number
  other: number
  otherTask: Shape
  /** The generation that the alias names. */
  serving: number
  /** The own name of the older index, where that is no generation's. */
  original?: string
  /** The newer one has today's default mapping. */
  newMapping?: boolean
}

/** The keys of a task that decide what its documents and mappings are. */
export type Shape = Pick<Task, 'tables' | 'naming' | 'views' | 'timeZone' | 'settings' | 'variables'>

/** With the keys of its own variables, since two generations may have different salts under one name. */
export function shapeOf({ tables, naming, views, timeZone, settings, variables }: Shape): Shape {
  const shape = { tables, naming, views, timeZone, settings }
  const used = new Set(variables && namesIn(JSON.stringify(shape)))
  const own = Object.entries(variables ?? {}).filter(([name]) => used.has(name))
  return own.length > 0 ? { ...shape, variables: Object.fromEntries(own) } : shape
}

export function reshaped(task: Task, shape: Shape): Task {
  const { variables, ...keys } = shapeOf(shape)
  return { ...task, ...keys, ...(variables && { variables: { ...task.variables, ...variables } }) }
}

/** The shape without what an edit removes or masks. A mask that is new to it brings its salt along. */
export function concealed(own: Shape, before: Shape, after: Shape, index: string): Shape {
  const tables = concealedRules(own.tables, before.tables, after.tables, index)
  return shapeOf({ ...own, tables, variables: { ...after.variables, ...shapeOf(own).variables } })
}

/** Equality as JSON, where an undefined key is an absent one. */
export function same(one: unknown, other: unknown): boolean {
  const plain = (value: unknown): unknown => JSON.parse(JSON.stringify(value ?? null))
  return isDeepStrictEqual(plain(one), plain(other))
}

const MOST_NAMED = 5

/** The keys that differ, with each table by its name. Never a value, which may be private. */
function editedParts(before: Task, after: Task): string[] {
  const keys = Object.keys({ ...before, ...after }) as (keyof Task)[]
  const only = (one: Task, other: Task): string[] => {
    const theirs = new Set(other.tables.map((rule) => JSON.stringify(rule)))
    return one.tables.filter((rule) => !theirs.has(JSON.stringify(rule))).map(({ from, to }) => from ?? to ?? 'a query')
  }
  const tables = [...new Set([...only(after, before), ...only(before, after)])]
  const named = tables.length > 0 && tables.length <= MOST_NAMED
  return keys
    .filter((key) => !same(before[key], after[key]))
    .flatMap((key) => (key === 'tables' && named ? tables : key))
}

/** The saved tasks, without their secrets. */
export class TaskRepository {
  private readonly tasks: Records<Task>
  private readonly controls: Records<Control & { name: string }>
  private readonly rebuilding: Records<RebuildRecord[]>
  /** Tasks of a file, which stand in for the saved ones in this process until they are saved. */
  private readonly borrowed = new Map<string, Task>()

  constructor(
    private readonly store: Store,
    private readonly onChange: () => void,
  ) {
    this.tasks = store.records('task')
    this.controls = store.records('control')
    this.rebuilding = store.records('rebuilds')
  }

  list(): Task[] {
    return this.tasks.list()
  }

  /** Cheap enough to ask every second, however large the tasks are. */
  listControls(): (Control & { name: string })[] {
    return this.controls.list()
  }

  find(name: string): Task | undefined {
    return this.tasks.get(name)
  }

  /** Throws `not-found`. */
  saved(name: string): Task {
    const task = this.find(name)
    if (task) return task
    throw new MillraceError('not-found', `There is no task "${name}" in ${this.store.folder}.`, {
      remedy: 'Check the name and the state folder, or run the task first.',
    })
  }

  /** The borrowed task of this name, else the saved one. */
  task(name: string): Task {
    return this.borrowed.get(name) ?? this.saved(name)
  }

  borrow(task: Task): void {
    this.borrowed.set(task.name, task)
  }

  save(task: Task): void {
    this.borrowed.delete(task.name)
    const before = this.find(task.name)
    if (same(before, task)) return
    this.store.db.transaction(() => {
      this.tasks.put(task.name, task)
      this.setRebuilds(task.name, before ? this.rebuildsUnder(task, before) : [])
      if (before) this.noteEdit(before, task)
      if (before) this.store.task(task.name).timeline.add('info', `Edited: ${editedParts(before, task).join(', ')}.`)
    })
  }

  /**
   * Saving the definition that a rebuild is building leaves the older generation with the older definition. Whatever
   * the edit removes or masks leaves both.
   */
  rebuildsUnder(task: Task, before = this.find(task.name)): RebuildRecord[] {
    if (!before || same(shapeOf(before), shapeOf(task))) return this.rebuilds(task.name)
    return this.rebuilds(task.name).map((rebuild) => {
      const { index, main, other, otherTask } = rebuild
      return main < other && same(shapeOf(task), otherTask)
        ? { ...rebuild, main: other, other: main, otherTask: concealed(before, before, task, index) }
        : { ...rebuild, otherTask: concealed(otherTask, before, task, index) }
    })
  }

  private noteEdit(before: Task, task: Task): void {
    if (same(shapeOf(before), shapeOf(task))) return
    const digest = (one: Task): string => sha256(JSON.stringify(shapeOf(one)))
    const from = this.control(task.name).editedFrom ?? digest(before)
    this.steer(task.name, { editedFrom: from === digest(task) ? undefined : from })
  }

  remove(name: string): void {
    this.store.db.transaction(() => {
      for (const records of [this.tasks, this.controls, this.rebuilding]) records.delete(name)
      const kept = this.store.task(name)
      if (kept.id !== undefined) kept.deletedIds.put(kept.id, true)
      kept.erase()
    })
    this.onChange()
  }

  /** Moves a task that is not running to the name of `task`, which is its definition from now on. */
  rename(name: string, task: Task, rebuilds: RebuildRecord[]): void {
    this.store.db.durably(() => {
      const control = this.control(name)
      for (const records of [this.tasks, this.controls, this.rebuilding]) records.delete(name)
      this.store.task(name).rename(task.name)
      this.tasks.put(task.name, task)
      this.steer(task.name, control)
      this.setRebuilds(task.name, rebuilds)
    })
  }

  control(name: string): Control {
    return this.controls.get(name) ?? { wanted: 'idle', keeper: 'app', revision: 0 }
  }

  /** Does nothing for a task that is not saved, such as one that was deleted meanwhile. */
  steer(name: string, change: Partial<Control>): void {
    this.store.db.transaction(() => {
      const control = this.controls.get(name)
      if (control || this.find(name)) this.controls.put(name, { ...this.control(name), ...change, name })
    })
  }

  /** Makes the task's run, wherever it is, read its definition again. */
  touch(name: string): void {
    this.store.db.transaction(() => this.steer(name, { revision: this.control(name).revision + 1 }))
    this.onChange()
  }

  rebuilds(name: string): RebuildRecord[] {
    return this.rebuilding.get(name) ?? []
  }

  setRebuilds(name: string, rebuilds: RebuildRecord[]): void {
    this.store.db.transaction(() => {
      this.rebuilding.put(name, rebuilds)
      this.touch(name)
    })
  }

  /** For each index under rebuild, the generation that `task` shapes. */
  generations(task: Task): Record<string, number> {
    return Object.fromEntries(this.rebuildsUnder(task).map(({ index, main }) => [index, main]))
  }
}
