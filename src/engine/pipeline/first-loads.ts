import { toProblem } from '../errors'
import type { Supervisor } from '../util/supervisor'
import type { IndexSync, WriteOrigin } from './index-sync'
import type { Note } from './note'
import type { Writer } from './writer'

/** Fewer rows do not repay two requests. */
const LEAST_ROWS = 50_000
/** The target does the work that it put off beside the last rows, rather than after them. */
const LAST = { share: 1 / 5, mostRows: 150_000 }
const LOOK_MS = 250

/** The rows still to come of the index's tables that have never been read whole, by the source's estimate. */
function rowsLeft({ syncs, closed }: IndexSync): number {
  let rows = 0
  for (const { loaded, active, dataset, rowsRead } of closed ? [] : syncs.values()) {
    if (!loaded && active) rows += Math.max(0, dataset.estimatedRows - rowsRead)
  }
  return rows
}

/** Tells an index while a large first load runs, so that it can put off work. No result depends on it. */
export class FirstLoads {
  private readonly told = new Map<IndexSync, Promise<void> | undefined>()

  constructor(
    private readonly needs: { supervisor: Supervisor; writer: Pick<Writer<WriteOrigin>, 'throttle'>; note: Note },
  ) {}

  /** Call it as a scan begins. */
  notice(index: IndexSync): void {
    if (this.told.has(index)) return
    this.told.set(index, rowsLeft(index) > LEAST_ROWS ? this.accompany(index) : undefined)
  }

  /** Resolves once every index has been told that its load is over or stopped. */
  async ended(): Promise<void> {
    await Promise.all(this.told.values())
  }

  private async accompany(index: IndexSync): Promise<void> {
    const { supervisor, note, writer } = this.needs
    const { destination } = index
    if (!destination.loading) return
    const tell = (on: boolean) => (): Promise<void> => destination.loading!(on)
    const lastRows = Math.min(rowsLeft(index) * LAST.share, LAST.mostRows)
    try {
      await supervisor.persist(tell(true))
      // Work that was put off is done in one long step, which would hold up live changes.
      while (rowsLeft(index) > lastRows && !writer.throttle.live) await supervisor.sleep(LOOK_MS)
      await supervisor.persist(tell(false))
    } catch {
      await tell(false)().catch((error: unknown) => {
        note('warning', `${index.label} keeps its setting for a load until the next run. ${toProblem(error).message}`)
      })
    }
  }
}
