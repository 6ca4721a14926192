import type { Column, Key } from './table'
import type { FieldOptions, Holding, IndexSettings } from './task'

/** A field of the documents, before any target has given it a type. */
export interface FieldSpec {
  name: string
  /** What it holds. An expression or an embedded table gets a made-up column; the latter of kind `object`. */
  column: Column
  options: FieldOptions
  /** The source columns that it is made from. */
  inputs: { table: string; column: string }[]
  /** Part of a key, a foreign key or an index in the source: people filter, sort or group by it. */
  keyed?: boolean
  /** What the first rows hold, where the type does not say. Only for an index that is yet to be created. */
  sample?: { holds: Holding }
  /** Neither a column nor a function says what it holds, so `column` says nothing. */
  untyped?: boolean
  many?: boolean
  nested?: boolean
  /** The fields of an embedded table. */
  children?: FieldSpec[]
}

/** What `holds` may say of a field. Empty where its type decides. */
export function choicesOf({ column, options, untyped }: FieldSpec): Holding[] {
  if (options.type !== undefined || options.index === false) return []
  if (untyped) return ['text', 'numbers']
  if (column.kind === 'geometry' && !column.srid) return ['degrees', 'planar']
  return column.kind === 'json' ? ['objects', 'text', 'numbers', 'mixed', 'large'] : []
}

/** An index or target table, as the task wants it. */
export interface IndexSpec {
  name: string
  fields: FieldSpec[]
  /** Custom code may add fields that are not listed. */
  open: boolean
  settings: IndexSettings
  /** The task's own mapping, which is laid over all else. */
  mapping?: Record<string, unknown>
  /** HBase: the family of fields that name none. */
  family?: string
  /** The fields that an id is made of, and their canonical values in an id. Absent if ids cannot be taken apart. */
  key?: { fields: string[]; parse(id: string): Key | undefined; format(key: Key): string }
  /** The longest that a lost request may take to land, if the task says. Deletes must be remembered for longer. */
  lateWriteSeconds?: number
  /** During a rebuild: the numbered index to use, whichever one the alias names. */
  generation?: number
}

export interface ProposedField {
  /** The dotted path. */
  path: string
  type: string
  /** Such as `keyword sub-field` or `not indexed`. */
  traits: string[]
  /** What searches or sums on this field lose. */
  lossy?: string
  /** Its type in the existing index. */
  existingType?: string
  /** Why the existing type cannot take its values. */
  conflict?: string
  /** The existing index would take its values for others, so it must not be given any. */
  misread?: boolean
  /** What searches miss in the existing index, and would not after a rebuild with today's default mapping. */
  outdated?: string
  /** Where only the data can decide the type: what `holds` may say, and what the first rows do. */
  choice?: { among: Holding[]; seen?: Holding }
}

export interface Proposal {
  fields: ProposedField[]
  /** The request or DDL that creates the index. */
  definition: string
  /** The same without the task's own `mapping` and `settings.index`, where the target takes those. */
  proposed?: string
}

/** A field of an index whose values are stored, but that a search cannot find, or not in every way. */
export interface Unsearchable {
  path: string
  /** As a sentence. */
  reason: string
  /** How many documents hold such a value. Absent where the reason is about all of them. */
  documents?: number
  /** Not every document was looked at. */
  atLeast?: boolean
  /** A rebuild with today's default mapping would mend it. */
  rebuild?: boolean
}
