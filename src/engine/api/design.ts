import type { Problem } from '../errors'
import type { Finding } from '../errors/finding'
import type { PassedOver } from '../model/plan'
import type { TableRef, TableSchema, TableSummary } from '../model/table'
import type { ProposedField, Unsearchable } from '../model/target'
import type { Embed, IndexSettings, Rule, SourceSpec, TargetSpec, Task } from '../model/task'
import type { IndexOutlook, PrecheckOptions } from './consent'

export type { PassedOver }

export interface Precheck {
  /** No finding is an error. */
  ok: boolean
  findings: Finding[]
  /** The target's address, for people. */
  cluster: string
  indices: IndexOutlook[]
  estimatedRows: number
  estimatedSeconds: number
}

/** A task in the making: it may lack its target, sources or tables. */
export type DraftTask = Omit<Task, 'target'> & { target?: TargetSpec }

export type WizardStep = 'connections' | 'tables' | 'mapping' | 'precheck' | 'review'

export interface Draft {
  id: string
  task: DraftTask
  step: WizardStep
  /** The saved task that it changes. */
  editing?: string
  /** That task as it was when the draft began, so that what has been changed elsewhere since is kept. */
  base?: Task
  savedAt: number
}

/** A fault in the task, and where: a rule, a path in it such as `['fields', 'total', 'value']`, an offset in that text. */
export interface DesignProblem extends Problem {
  rule?: number
  label?: string
  path?: (string | number)[]
  offset?: number
}

/** What one rule puts into one index from one source. A query rule has no tables. */
export interface OutlinePart {
  rule: number
  source: string
  tables: TableRef[]
}

export interface OutlineIndex {
  name: string
  parts: OutlinePart[]
  /** For a data view: the columns that its tables share. */
  view?: string[]
}

/** Which tables go where, worked out from names alone. */
export interface Outline {
  indices: OutlineIndex[]
  problems: DesignProblem[]
  passedOver: PassedOver[]
}

/** A change to the tables that a task takes from one source. */
export type SelectionEdit = { source: string } & (
  | {
      /** A whole database, or the whole server, with the tables that it gains later. */
      kind: 'add-all'
      database?: string
    }
  | {
      /**
       * `merge` sends numbered shards to one index, and `split` gives each its own again. `isolate` sees to it that
       * the rules which take these tables take no others, so that they can be edited.
       */
      kind: 'add' | 'remove' | 'merge' | 'split' | 'isolate'
      tables: TableRef[]
    }
)

/** A table or query at the root of an index's documents. Of a rule's shards only one is given. */
export interface PreviewMember {
  rule: number
  source: string
  /** Absent if it cannot be described. */
  schema?: TableSchema
  /** How many tables it stands for. */
  shards: number
  /** Its embedded and link tables, by their `from`. */
  related: Record<string, TableSchema>
  /** Where its rule is a pattern that feeds other indices too: what makes a copy of the rule take only this one's. */
  own?: Pick<Rule, 'from' | 'only' | 'except' | 'to' | 'source'>
}

export interface PreviewField extends ProposedField {
  /** The source columns that it is made from; `table` is a label such as `shop.orders`. */
  inputs: { table: string; column: string }[]
}

export interface PreviewSample {
  /** The key's text. */
  key: string
  /** Long values are cut short. */
  rows: { table: string; cells: { column: string; value: string | null }[] }[]
  /** Bodies are JSON text. There is none if the row is filtered out or dropped. */
  documents: { id: string; body: string }[]
  problem?: Problem
  /** What custom code logged for this row. */
  log: string[]
}

/** Names an index by something that goes into it, which holds while the index is being renamed. */
export interface Focus {
  rule: number
  source: string
  /** Absent for a query rule. */
  table?: TableRef
}

export interface PreviewRequest {
  task: Task
  focus: Focus
  /** Which row of the focus to show: its place among the first few, or its key's text. Without it none is read. */
  row?: number | string
}

export interface Preview {
  /** Absent if the focus goes into no index. */
  index?: OutlineIndex
  members: PreviewMember[]
  problems: DesignProblem[]
  /** Absent while a problem keeps the index from being planned. */
  mapping?: {
    fields: PreviewField[]
    /** The request or DDL that creates the index. */
    definition: string
    /** The same without the task's own `mapping` and `settings.index`, where the target takes those. */
    proposed?: string
    /** That of the index of this name on the server, if there is one. */
    existing?: string
  }
  sample?: PreviewSample
  /** How many rows there are to step through. */
  samples: number
}

export interface ExpressionFunction {
  name: string
  /** Such as `split(text, separator)`. */
  signature: string
  help: string
}

/** An index whose documents or settings an edit of a saved task changes. */
export interface IndexChange {
  index: string
  kind: 'added' | 'removed' | 'changed'
  /** What the live index cannot take. Empty if the change applies in place. */
  needsRebuild: string[]
}

export interface UnsearchableIn {
  index: string
  fields: Unsearchable[]
  /** It stands behind an alias, so it can be rebuilt. */
  rebuildable: boolean
}

/** What the wizard and the mapping visualiser ask. None of it writes to a server. */
export interface DesignCalls {
  /** Always asks the server, and makes the calls below forget what they remember of it. Sizes may be zero. */
  listTables(source: SourceSpec): Promise<TableSummary[]>
  /** The same tables with their sizes, for which a server may have to open every one. */
  measureTables(source: SourceSpec): Promise<TableSummary[]>
  outlineTask(task: Task): Promise<Outline>
  /** The task's rules after the edit, and the places of those that take the edit's tables. */
  editSelection(task: Task, edit: SelectionEdit): Promise<{ tables: Rule[]; places: number[]; outline: Outline }>
  /** Plans one index and converts a real row, by the code that a run uses. Cheap enough for every keystroke. */
  previewIndex(request: PreviewRequest): Promise<Preview>
  /** The joins that foreign keys within the table's database suggest. */
  proposeEmbeds(source: SourceSpec, table: TableRef): Promise<Embed[]>
  analyzeText(target: TargetSpec, text: string, analyzer: string, settings: IndexSettings): Promise<string[]>
  expressionFunctions(): Promise<ExpressionFunction[]>
  /** How `task` differs from the saved task of its name. */
  compareTask(task: Task): Promise<IndexChange[]>
  /** The task, with `holds` on each field of a new index that the first rows have decided. `replaced` are new too. */
  pinChoices(task: Task, replaced: string[]): Promise<Task>
  /** The zone of the server's clock; undefined where that is UTC, or cannot be asked. */
  sourceTimeZone(source: SourceSpec): Promise<string | undefined>
  /** Those indices of a saved task in which a search can miss values. */
  findUnsearchable(task: string): Promise<UnsearchableIn[]>
  precheck(task: Task, options?: PrecheckOptions): Promise<Precheck>

  /** Newest first. */
  listDrafts(): Promise<Draft[]>
  saveDraft(draft: Omit<Draft, 'savedAt'>): Promise<void>
  deleteDraft(id: string): Promise<void>
}
