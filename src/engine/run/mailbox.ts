import type { Note } from '../pipeline/note'
import type { Pipeline } from '../pipeline/pipeline'
import type { RunRequest, TaskStore } from '../store'
import type { Supervisor } from '../util/supervisor'

/** Requests come in bursts, as when a verification looks again. Between those an idle task should cost nothing. */
const POLL_MS = { busy: 100, idle: 500, busyFor: 5000 }

export interface MailboxNeeds {
  pipeline: Pipeline
  supervisor: Supervisor
  mailbox: TaskStore['mailbox']
  note: Note
  /** No log is followed, and no work is left. */
  finished(): void
}

/** Has the pipeline carry out what any process has posted, until the supervisor stops. */
export async function serveMailbox({ pipeline, supervisor, mailbox, note, finished }: MailboxNeeds): Promise<void> {
  let open = 0
  const take = (request: RunRequest, done?: () => void): void => {
    open++
    supervisor.spawn(async () => {
      await pipeline.request(request)
      await pipeline.caughtUp()
      done?.()
      if (--open > 0) return
      if (pipeline.view.phase === 'finished') finished()
      else if (pipeline.view.phase === 'working') take({ kind: 'catch-up' })
    })
  }
  take({ kind: 'retry-rejects' }, () => note('info', 'Caught up.'))
  let busyUntil = 0
  for (let last = 0; ; await supervisor.sleep(Date.now() < busyUntil ? POLL_MS.busy : POLL_MS.idle)) {
    for (const { n, request } of mailbox.after(last)) {
      last = n
      busyUntil = Date.now() + POLL_MS.busyFor
      take(request, () => mailbox.remove(n))
    }
  }
}
