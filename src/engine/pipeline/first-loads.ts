import { toProblem } from '../errors'
import type { Context } from './context'
import type { Outlet } from './lane'

/** Fewer rows do not repay two requests. */
const LEAST_ROWS = 50_000
/** The target does the work that it put off beside the last rows, rather than after them. */
const LAST = { share: 1 / 5, mostRows: 150_000 }
const LOOK_MS = 250

/** The rows still to come of the index's tables that have never been read whole, by the source's estimate. */
function rowsLeft({ lanes, closed }: Outlet): number {
  let rows = 0
  for (const { loaded, retired, feed, rowsRead } of closed ? [] : lanes.values()) {
    if (!loaded && !retired) rows += Math.max(0, feed.estimatedRows - rowsRead)
  }
  return rows
}

/** Tells an index while a large first load runs, so that it can put off work. No result depends on it. */
export class FirstLoads {
  private readonly told = new Map<Outlet, Promise<void> | undefined>()

  constructor(private readonly context: Pick<Context, 'supervisor' | 'note' | 'writer'>) {}

  /** Call it as a scan begins. */
  notice(outlet: Outlet): void {
    if (this.told.has(outlet)) return
    this.told.set(outlet, rowsLeft(outlet) > LEAST_ROWS ? this.accompany(outlet) : undefined)
  }

  /** Resolves once every index has been told that its load is over or stopped. */
  async ended(): Promise<void> {
    await Promise.all(this.told.values())
  }

  private async accompany(outlet: Outlet): Promise<void> {
    const { supervisor, note, writer } = this.context
    const { destination } = outlet
    if (!destination.loading) return
    const tell = (on: boolean) => (): Promise<void> => destination.loading!(on)
    const lastRows = Math.min(rowsLeft(outlet) * LAST.share, LAST.mostRows)
    try {
      await supervisor.persist(tell(true))
      // Work that was put off is done in one long step, which would hold up live changes.
      while (rowsLeft(outlet) > lastRows && !writer.pace.live) await supervisor.sleep(LOOK_MS)
      await supervisor.persist(tell(false))
    } catch {
      await tell(false)().catch((error: unknown) => {
        note('warning', `${outlet.label} keeps its setting for a load until the next run. ${toProblem(error).message}`)
      })
    }
  }
}
