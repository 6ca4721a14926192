/**
 * Every failure that Millrace knows. Adapters translate their server's codes into these, never its text.
 *
 * `retry` is what the engine does about one:
 * - `backoff`: wait and try again, without limit; nothing is lost meanwhile.
 * - `replan`: read the schemas and indices again, then carry on.
 * - `rescan`: take a new log position and reconcile everything.
 * - `table`: pause the affected table; the others keep flowing.
 * - `row`: list the row as a reject.
 * - `never`: stop the task.
 */
export type Retry = 'backoff' | 'replan' | 'rescan' | 'table' | 'row' | 'never'

/** `usage` is the user's input (exit code 2 on the command line). */
export type ErrorKind = 'usage' | 'connection' | 'source' | 'target' | 'data' | 'engine'

export interface ErrorClass {
  kind: ErrorKind
  retry: Retry
  /** The remedy shown when the thrower has no better one. */
  advice: string
}

const entry = (kind: ErrorKind, retry: Retry, advice: string): ErrorClass => ({ kind, retry, advice })

export const ERRORS = {
  'bad-task': entry('usage', 'never', 'Correct the task and try again.'),
  'bad-request': entry('usage', 'never', 'Correct the input and try again.'),
  'not-found': entry('usage', 'never', 'Check the name.'),
  'limit-exceeded': entry('usage', 'never', 'Split the input into smaller parts.'),
  'secret-missing': entry('usage', 'never', 'Enter the password or key for this connection.'),
  unsupported: entry('usage', 'never', 'Choose an option that this server supports.'),

  'host-unknown': entry('connection', 'backoff', 'Check the host name, and your VPN or DNS.'),
  unreachable: entry('connection', 'backoff', 'Check the host and port, and that the server is running.'),
  'timed-out': entry('connection', 'backoff', "Check the network, the firewall and the server's IP allow-list."),
  disconnected: entry('connection', 'backoff', 'Millrace reconnects by itself.'),
  'tls-failed': entry('connection', 'never', "Give the server's CA file or pin its fingerprint."),
  'tunnel-failed': entry('connection', 'backoff', 'Check the SSH host and port.'),
  'host-key-unknown': entry('connection', 'never', "Compare the fingerprint with the server's own, then confirm it."),
  'login-failed': entry('connection', 'never', 'Check the user name and the password or key.'),
  forbidden: entry('connection', 'never', 'Grant the missing right to this user.'),
  'wrong-server': entry('connection', 'never', 'Check that the address and port belong to this kind of server.'),

  'log-off': entry('source', 'never', 'Switch on row-based binary logging, or set the mode to load.'),
  'position-lost': entry('source', 'rescan', 'Keep the log for longer than the task may be stopped.'),
  'schema-changed': entry('source', 'replan', 'Millrace reads the new schema by itself.'),
  'table-missing': entry('source', 'table', 'Check the name, and that this user may read the table.'),
  'query-failed': entry('source', 'table', 'Correct the filter or query.'),
  'source-busy': entry('source', 'backoff', 'Millrace tries again by itself.'),
  'source-failed': entry('source', 'backoff', "See the source server's log."),

  'target-busy': entry('target', 'backoff', 'Millrace slows down and tries again by itself.'),
  'target-blocked': entry('target', 'backoff', 'Free disk space or lift the write block; Millrace then carries on.'),
  'target-failed': entry('target', 'backoff', "See the target server's log."),
  'index-missing': entry('target', 'replan', 'Millrace creates it again with its mapping and reloads it.'),
  'index-occupied': entry(
    'target',
    'table',
    'Choose what becomes of its documents: in the app, with `millrace consent`, or by changing target.existing. Or give the index another name.',
  ),
  'mapping-conflict': entry('target', 'table', 'Rebuild the index, or change the field to fit its mapping.'),
  'version-conflict': entry('target', 'never', 'Stop the other program that writes to this index.'),

  'too-large': entry('data', 'row', "Exclude the large column, or raise the target's size limit."),
  'document-refused': entry('data', 'row', 'Correct the row or the mapping, then retry it.'),
  'id-collision': entry('data', 'row', 'Choose an id that differs for every row.'),
  'transform-failed': entry('data', 'row', 'Correct the expression or code, or the row, then retry it.'),

  'lease-held': entry('engine', 'never', 'Stop the other run of this task first.'),
  'lease-lost': entry('engine', 'never', 'Another run has taken over. Stop it before you start this one again.'),
  'precheck-failed': entry('engine', 'never', 'Put right what the pre-check found, then start again.'),
  'not-ready': entry('engine', 'never', 'Try again once the task is ready for it.'),
  'store-failed': entry('engine', 'never', 'Check that the state folder is writable and has free space.'),
  'engine-down': entry('engine', 'backoff', 'The engine restarts by itself, and tasks resume.'),
  cancelled: entry('engine', 'never', 'Start it again when you are ready.'),
  internal: entry('engine', 'never', 'This is a fault in Millrace. Please report it with a diagnostics bundle.'),
} satisfies Record<string, ErrorClass>

export type ErrorCode = keyof typeof ERRORS
