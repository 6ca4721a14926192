/** One line of a pre-check or of a connection test. */
export interface Finding {
  /** Stable and kebab-case, such as `binlog-format`. */
  id: string
  level: 'pass' | 'info' | 'warning' | 'error' | 'skipped'
  /** What it is about: a source's name, `target`, a table or an index. */
  subject: string
  title: string
  found?: string
  needed?: string
  remedy?: string
  /** SQL or an HTTP request that applies the remedy, ready to copy. */
  fix?: string
  /** An edit of a task that has run brings this error, and cannot be saved with it. */
  stopsSave?: true
}

/** One hop of a connection test. Hops after a failed one are `skipped`. */
export interface Hop extends Finding {
  id: 'name' | 'tunnel' | 'port' | 'tls' | 'login' | 'rights'
  /** An unconfirmed SSH host key or an untrusted certificate, for the user to compare and pin. */
  fingerprint?: string
}
