import type { Checkpoint } from '../store/checkpoint'
import type { Context } from './context'
import { Turns } from './parallel'

const EVERY_MS = 1000
/** While only the idle source's clock moves, saving this often is enough. */
const IDLE_EVERY_MS = 30_000

/** Saves what is consumed and what is owed, once the target has acknowledged every write that came before. */
export class Checkpointer {
  /** The last that was saved. */
  saved?: Checkpoint
  private savedText = ''
  private savedAt = 0
  private generation = 0
  private readonly turns = new Turns()

  constructor(
    private readonly context: Pick<Context, 'store' | 'writer' | 'supervisor'>,
    private readonly snapshot: () => Checkpoint,
    /** Differs whenever a snapshot might. It spares an idle task of many tables the work of taking one. */
    private readonly activity: () => string,
  ) {}

  start(): void {
    const { supervisor } = this.context
    supervisor.spawn(async () => {
      for (let last = ''; ;) {
        await supervisor.sleep(EVERY_MS)
        const activity = this.activity()
        if (activity !== last || supervisor.clock.now() - this.savedAt > IDLE_EVERY_MS) await this.save()
        last = activity
      }
    })
  }

  save(): Promise<void> {
    return this.turns.take(async () => {
      for (;;) {
        const { generation } = this
        const checkpoint = this.snapshot()
        await this.context.writer.barrier()
        if (generation === this.generation) return this.write(checkpoint)
      }
    })
  }

  /**
   * Call it as a new plan is adopted, before any write of that plan is sent. The stored checkpoint stops vouching for
   * the feeds that the plan has changed, or a crash and an undone edit would leave their new documents in place.
   */
  planChanged(kept: (identity: string, feed: string, fingerprint: string) => boolean): void {
    this.generation++
    if (!this.saved) return this.write(this.snapshot())
    const checkpoint = structuredClone(this.saved)
    for (const [identity, index] of Object.entries(checkpoint.indices)) {
      for (const [id, feed] of Object.entries(index.feeds)) {
        if (!kept(identity, id, feed.fingerprint)) feed.fingerprint = ''
      }
    }
    this.write(checkpoint)
  }

  private write(checkpoint: Checkpoint): void {
    const { store, supervisor } = this.context
    const text = JSON.stringify(checkpoint)
    if (text !== this.savedText) store.checkpoint.set(checkpoint)
    this.saved = checkpoint
    this.savedText = text
    this.savedAt = supervisor.clock.now()
  }
}
