/** What an edit does to the documents of one index, compared with the saved task. */
export interface Impact {
  /** Documents that get other values or another id. */
  changed: number
  added: number
  removed: number
  /** Rows that become rejects. Each keeps its last good document. */
  rejected: number
  /** The figures are estimated from a sample. */
  approximate: boolean
}
