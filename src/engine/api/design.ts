import type { Finding } from '../errors/finding'
import type { TableSummary } from '../sources/table'
import type { SourceSpec, Task } from '../task/schema'

export interface Precheck {
  /** No finding is an error. */
  ok: boolean
  findings: Finding[]
  /** What a start would do to each index. */
  indices: { name: string; tables: string[]; action: 'create' | 'resume' | 'keep' | 'empty' | 'recreate' | 'refuse' }[]
  estimatedRows: number
  estimatedSeconds: number
}

/** What the wizard and the mapping visualiser ask. None of it writes to a server. */
export interface DesignCalls {
  listTables(source: SourceSpec): Promise<TableSummary[]>
  precheck(task: Task): Promise<Precheck>
}
