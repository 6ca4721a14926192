import pLimit from 'p-limit'
import type { Checkpoint } from '../store/checkpoint'
import type { TaskStore } from '../store/task-store'
import type { Supervisor } from '../util/supervisor'
import type { WriteOrigin } from './index-sync'
import type { Note } from './note'
import type { Planning } from './planning'
import type { TableSync } from './table-sync'
import type { Topology } from './topology'
import { shapeOf } from './watched-tables'
import type { WorkTracker } from './work-tracker'
import type { Writer } from './writer'

const EVERY_MS = 1000
/** While only the idle source's clock moves, saving this often is enough. */
const IDLE_EVERY_MS = 30_000

export interface CheckpointerNeeds {
  supervisor: Supervisor
  store: TaskStore
  writer: Pick<Writer<WriteOrigin>, 'barrier' | 'written'>
  tracker: Pick<WorkTracker, 'oldestCommitAt' | 'changes'>
  topology: Pick<Topology, 'indices' | 'paused'>
  planning: Pick<Planning, 'consumers'>
  note: Note
}

/** Saves what is consumed and what is owed, once the target has acknowledged every write that came before. */
export class Checkpointer {
  /** The last that was saved. */
  saved?: Checkpoint
  private savedText = ''
  private savedShapes = ''
  private savedAt = 0
  private generation = 0
  private readonly saving = pLimit(1)

  constructor(private readonly needs: CheckpointerNeeds) {}

  load(): Checkpoint | undefined {
    const stored = this.needs.store.checkpoint.get()
    if (Object.keys(stored?.indices ?? {}).length > 0) this.saved = stored
    return stored
  }

  /** Forgets all progress, because another state folder may have run the task since. */
  drop(): void {
    const { store, note } = this.needs
    if (store.checkpoint.get())
      note('warning', 'The last run of this task was not from this state folder. Every table is read again.')
    store.db.transaction(() => {
      store.dropProgress()
      store.checkpoint.set({ sources: {}, indices: {}, dropped: true })
    })
  }

  start(): void {
    const { supervisor } = this.needs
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
    return this.saving(async () => {
      for (;;) {
        const { generation } = this
        const checkpoint = this.current()
        await this.needs.writer.barrier()
        if (generation === this.generation) return this.write(checkpoint)
      }
    })
  }

  /**
   * Call it as a new plan is adopted, before any write of that plan is sent. The stored checkpoint stops vouching for
   * the datasets that the plan has changed, or a crash and an undone edit would leave their new documents in place.
   */
  planChanged(unchanged: ReadonlySet<TableSync>): void {
    this.generation++
    if (!this.saved) return this.write(this.current())
    const checkpoint = structuredClone(this.saved)
    for (const [identity, index] of Object.entries(checkpoint.indices)) {
      for (const [id, dataset] of Object.entries(index.feeds)) {
        const sync = this.needs.topology.indices.get(identity)?.syncs.get(id)
        if (sync?.dataset.fingerprint !== dataset.fingerprint || !unchanged.has(sync)) dataset.fingerprint = ''
      }
    }
    this.write(checkpoint)
  }

  private current(): Checkpoint {
    const { planning, topology, tracker } = this.needs
    return {
      sources: Object.fromEntries([...planning.consumers].map(([name, consumer]) => [name, consumer.checkpoint()])),
      indices: Object.fromEntries([...topology.indices].map(([identity, index]) => [identity, index.checkpoint()])),
      owedSince: tracker.oldestCommitAt,
      dropped: (topology.indices.size === 0 && topology.paused.length > 0) || undefined,
    }
  }

  /** Differs whenever the checkpoint might. It spares an idle task of many tables the work of making one. */
  private activity(): string {
    const { planning, writer, tracker } = this.needs
    const positions = [...planning.consumers.values()].map((consumer) => consumer.position)
    return JSON.stringify([positions, writer.written, tracker.changes])
  }

  /** A checkpoint may name a shape that its table no longer has, so the stored schema stays for as long as that. */
  private writeSchemas({ sources }: Checkpoint): void {
    const { store, planning } = this.needs
    const shapes = new Set(
      Object.values(sources).flatMap(({ tables }) => Object.values(tables).map(({ shape }) => shape)),
    )
    const named = [...shapes].join()
    if (named === this.savedShapes) return
    const known = store.schemas.get() ?? {}
    for (const { watched } of planning.consumers.values())
      for (const table of watched.schemas()) known[shapeOf(table)] = { columns: table.columns, key: table.key }
    store.schemas.set(Object.fromEntries(Object.entries(known).filter(([shape]) => shapes.has(shape))))
    this.savedShapes = named
  }

  private write(checkpoint: Checkpoint): void {
    const { store, supervisor } = this.needs
    const text = JSON.stringify(checkpoint)
    if (text !== this.savedText) {
      store.db.transaction(() => {
        this.writeSchemas(checkpoint)
        store.checkpoint.set(checkpoint)
      })
    }
    this.saved = checkpoint
    this.savedText = text
    this.savedAt = supervisor.clock.now()
  }
}
