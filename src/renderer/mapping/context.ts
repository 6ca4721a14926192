import type { Completion } from '@codemirror/autocomplete'
import { inject, type InjectionKey, type Ref } from 'vue'
import type { DesignProblem, Task } from '../../engine/api'
import type { LivePreview } from './live-preview'
import type { Path } from './paths'
import type { Block, MapRow } from './rows'

/** What the panel under the canvas shows, and for which row or block. */
export interface Opened {
  panel: 'field' | 'filter' | 'id' | 'embed' | 'join' | 'code' | 'index'
  /** A row's key; a block's key is that of its head. */
  key: string
}

/** What every part of the visualiser shares. */
export interface Mapping extends LivePreview {
  task: Readonly<Ref<Task>>
  opened: Ref<Opened | undefined>
  /** The row under the pointer. */
  pointed: Ref<string | undefined>
  /** Sets a value in a block's rule or embed; undefined removes it. */
  edit(block: Block, path: Path, value: unknown): void
  /** Sets several keys of a block's rule or embed as one step. */
  patch(block: Block, changes: Record<string, unknown>): void
  /** Copies columns of a block, or leaves them out. `more` is set in the same step. */
  copy(block: Block, columns: string[], copied: boolean, more?: Record<string, unknown>): void
  /** Names a row's field; undefined gives it back its column's name. A name that another field has is refused. */
  rename(row: MapRow, name: string | undefined): void
  /** Why the last name was refused, until the next edit. */
  refusal: Readonly<Ref<string | undefined>>
  /** Names the index, and for a data view gives its key; the index's rules and the task's `views` follow. */
  setIndex(name: string | undefined, view: string[] | undefined): void
  /** The first problem at or under a path of the block. */
  faultAt(block: Block, path: Path): DesignProblem | undefined
}

export const MAPPING: InjectionKey<Mapping> = Symbol('mapping')
export const useMapping = (): Mapping => inject(MAPPING)!

export function columnWords(block: Block): Completion[] {
  return (block.schema?.columns ?? []).map(({ name, sqlType }) => ({ label: name, detail: sqlType, boost: 1 }))
}
