import { setTimeout as sleep } from 'node:timers/promises'
import type { RunRequest, Store } from '.'

const POLL_MS = 50
const LIVENESS_POLLS = 10

/** Posts a request and waits until it is done. Gives false, with the request withdrawn, if no run holds the task. */
export async function awaitRequest(
  store: Store,
  task: string,
  request: RunRequest,
  signal?: AbortSignal,
): Promise<boolean> {
  const { mailbox } = store.task(task)
  const n = mailbox.post(request)
  try {
    for (let polls = 0; mailbox.holds(n); polls++) {
      if (polls % LIVENESS_POLLS === 0 && !store.locked(task)) return !mailbox.holds(n)
      await sleep(POLL_MS)
      signal?.throwIfAborted()
    }
    return true
  } finally {
    mailbox.remove(n)
  }
}
