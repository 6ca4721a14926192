import { type ErrorCode, MillraceError, type Problem, problem } from '../../errors'

/** The `error` member of a reply, of a bulk item or of a shard failure. */
export interface ServerError {
  type?: string
  reason?: string
  caused_by?: ServerError
  root_cause?: ServerError[]
}

/** A reply with an error status. */
export class Refusal extends MillraceError {
  constructor(
    readonly status: number,
    readonly detail: ServerError,
    { code, message, remedy }: Problem,
  ) {
    super(code, message, { remedy })
  }
}

const BY_TYPE: Record<string, ErrorCode> = {
  index_not_found_exception: 'index-missing',
  // A full disk is a block, whether it comes as 403 (up to 7.3) or as 429.
  cluster_block_exception: 'target-blocked',
  index_closed_exception: 'target-blocked',
  // The cluster's limit on shards.
  validation_exception: 'target-blocked',
  invalid_index_name_exception: 'bad-task',
  shard_not_found_exception: 'target-busy',
  illegal_index_shard_state_exception: 'target-busy',
  search_context_missing_exception: 'target-failed',
}

const BY_STATUS: Record<number, ErrorCode> = {
  401: 'login-failed',
  403: 'forbidden',
  408: 'target-busy',
  409: 'version-conflict',
  413: 'too-large',
  429: 'target-busy',
  502: 'target-busy',
  503: 'target-busy',
  504: 'timed-out',
}

const LONGEST_REASON = 600

export function reasonOf(error: ServerError): string {
  const reasons = new Set<string>()
  for (let link: ServerError | undefined = error; link; link = link.caused_by) {
    if (link.reason && ![...reasons].some((reason) => reason.includes(link.reason!))) reasons.add(link.reason)
  }
  if (error.root_cause?.[0]?.reason && !error.caused_by) reasons.add(error.root_cause[0].reason)
  return ([...reasons].join(': ') || (error.type ?? '')).slice(0, LONGEST_REASON)
}

/** `invalid` is what a plain 400 means to the caller: a refused document, say, or a refused mapping. */
export function classify(status: number, error: ServerError, what: string, invalid: ErrorCode): Problem {
  const code = BY_TYPE[error.type ?? ''] ?? BY_STATUS[status] ?? (status === 400 ? invalid : 'target-failed')
  const reason = reasonOf(error) || `HTTP status ${status}`
  const remedy =
    error.type === 'index_closed_exception'
      ? 'Open the index; Millrace then carries on.'
      : error.type === 'validation_exception'
        ? 'Raise cluster.max_shards_per_node or remove indices; Millrace then carries on.'
        : undefined
  return problem(code, `The search server refused ${what}: ${reason.replace(/[.;]$/, '')}.`, remedy)
}

/** For calls whose answer is a nicety: a user may lack the right to them, and a server the endpoint. */
export async function ifOffered<T>(call: Promise<T>): Promise<T | undefined> {
  try {
    return await call
  } catch (error) {
    if (error instanceof Refusal && [400, 403, 404, 405, 410, 500, 501].includes(error.status)) return undefined
    throw error
  }
}
