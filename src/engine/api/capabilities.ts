import type { SourceSpec, TargetSpec } from '../model/task'

export interface SourceCapabilities {
  /** It takes filters and queries. */
  sql?: true
  /** Its rows are cells whose types the task has to name. */
  cells?: true
  /** A position can be given as a file and an offset, or as GTIDs. */
  binlog?: true
}

export interface TargetCapabilities {
  /** Its indices have mappings, analyzers and settings, and can be searched. */
  search?: true
  /** An index can be rebuilt beside the live one. */
  rebuild?: true
  /** Its tables have column families, and a document's id is the row key. */
  columnFamilies?: true
  /** Its tables are defined in SQL, with a primary key of several columns. */
  sqlTables?: true
}

/** What each kind of server can do. Screens ask this, and never a server's kind. */
export interface Capabilities {
  sources: Record<SourceSpec['kind'], SourceCapabilities>
  targets: Record<TargetSpec['kind'], TargetCapabilities>
}
