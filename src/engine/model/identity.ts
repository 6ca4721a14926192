/** What the user lets a task do in an index that holds documents which it cannot call its own. */
export type Choice = 'keep' | 'own' | 'empty' | 'recreate'

export interface Consent {
  index: string
  /** A digest of what the user was shown: the cluster, the index, its writers, and where the rows come from. */
  token: string
  choice: Choice
}

/** Who a task is, and what it has been allowed. A stored format, in hand-overs too: only add to it. */
export interface Identity {
  /** Names its lease and its claims. Absent until a task from a file has first run. */
  id?: string
  /** The `existing` and `own` keys that it has used up. Absent until it has first run. */
  policy?: string
  /** Given, and not yet carried out. */
  consents?: Consent[]
  /** The identities of indices that wait for a consent since the server behind their source was replaced. */
  disputed?: string[]
}
