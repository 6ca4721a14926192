import pMap from 'p-map'
import { retryOf, toProblem, type Problem } from '../errors'
import type { Dataset, IndexPlan, Plan } from '../model/plan'
import type { Admitted } from '../ownership'
import type { Checkpoint, IndexCheckpoint, ScanReason } from '../store/checkpoint'
import type { TaskStore } from '../store/task-store'
import type { Supervisor } from '../util/supervisor'
import type { EntryWriter } from './entry-writer'
import { IndexSync, type OpenedIndex } from './index-sync'
import type { Note } from './note'
import { TableSync } from './table-sync'
import { shapeOf } from './watched-tables'
import type { WorkQueue } from './work-queue'
import type { Ticket, WorkTracker } from './work-tracker'

const OPENING_AT_ONCE = 8

export interface TopologyNeeds {
  supervisor: Supervisor
  queue: WorkQueue
  tracker: WorkTracker
  store: Pick<TaskStore, 'rejects' | 'links'>
  entryWriter: Pick<EntryWriter, 'count'>
  note: Note
}

/** A table that cannot run for now. The others do. */
export interface PausedTable {
  label: string
  index: string
  problem: Problem
}

export interface OpenedPlan {
  plan: Plan
  indices: (IndexPlan & Admitted & OpenedIndex)[]
  paused: PausedTable[]
}

export interface AdoptOptions {
  /** What the store held at the start. Later plans are compared with the running syncs. */
  stored?: Checkpoint['indices']
  /** Whether a table that is new to the task is loaded with what it already holds. */
  load: boolean
  /** Another run's requests may yet land, so even an empty index has to be swept. */
  suspect: boolean
  keepPaused?: boolean
}

/** How one index takes up a plan. */
interface IndexChanges extends AdoptOptions {
  earlier: IndexCheckpoint | undefined
  /** Why its new tables are read. */
  reason: ScanReason
  ticket: Ticket
  /** Collects the syncs that carry on from before. */
  unchanged: Set<TableSync>
}

/** The index and table syncs that carry out the plan. A new plan changes only those that it must. */
export class Topology {
  private byIdentity = new Map<string, IndexSync>()
  private unplanned: readonly PausedTable[] = []
  private opened = new Map<string, Admitted>()

  constructor(private readonly needs: TopologyNeeds) {}

  /** By the index's identity. */
  get indices(): ReadonlyMap<string, IndexSync> {
    return this.byIdentity
  }

  /** The tables that could not be planned, or whose index could not be opened. */
  get paused(): readonly PausedTable[] {
    return this.unplanned
  }

  get syncs(): TableSync[] {
    return [...this.indices.values()].flatMap((index) => [...index.syncs.values()])
  }

  /** The indices that have been loaded beside those that they replace. */
  get replacements(): IndexSync[] {
    const loaded = (sync: TableSync): boolean => sync.loaded || sync.state.kind === 'idle'
    return [...this.indices.values()].filter((index) => index.destination.replacement && index.every(loaded))
  }

  labelled(label: string): IndexSync | undefined {
    return [...this.indices.values()].find((index) => index.label === label)
  }

  /** Makes the next `open` ask again whether the task may write to this index, or to any. */
  doubt(index?: IndexSync): void {
    for (const [key, { destination }] of this.opened)
      if (!index || destination.identity === index.destination.identity) this.opened.delete(key)
  }

  /** Opens the indices whose specs or tables are new. */
  async open(plan: Plan, open: (index: IndexPlan) => Promise<Admitted>): Promise<OpenedPlan> {
    const paused = plan.problems.map(({ label, index = '', code, message, remedy }) => ({
      label,
      index,
      problem: { code, message, remedy },
    }))
    const opened = new Map<string, Admitted>()
    const openOne = async (planned: IndexPlan): Promise<(IndexPlan & Admitted & { label: string })[]> => {
      const { spec, datasets, label: index = spec.name } = planned
      const key = JSON.stringify(
        [spec, datasets.map(({ id, fingerprint }) => [id, fingerprint])],
        (name, value: unknown) => (name === 'sample' ? undefined : value),
      )
      try {
        const admitted = this.opened.get(key) ?? (await this.needs.supervisor.persist(() => open(planned)))
        opened.set(key, admitted)
        return [{ ...planned, ...admitted, label: index }]
      } catch (error) {
        const problem = toProblem(error)
        if (retryOf(error) !== 'table' && !['bad-task', 'unsupported'].includes(problem.code)) throw error
        paused.push(...datasets.map(({ label }) => ({ label, index, problem })))
        return []
      }
    }
    const indices = (await pMap(plan.indices, openOne, { concurrency: OPENING_AT_ONCE })).flat()
    const lacking = new Set(paused.map((table) => table.index))
    this.opened = opened
    return { plan, indices: indices.map((index) => ({ ...index, incomplete: lacking.has(index.label) })), paused }
  }

  /** Switches to the plan in one step. Gives the syncs that carry on from the last plan or from the checkpoint. */
  adopt({ indices, paused }: OpenedPlan, options: AdoptOptions): Set<TableSync> {
    const { queue, tracker, note } = this.needs
    // Whoever waits for work that is dropped here now waits for the scan that replaces it.
    const ticket = tracker.holdOldest()
    const before = this.byIdentity
    const stored = options.stored ?? Object.fromEntries([...before].map(([id, index]) => [id, index.checkpoint()]))
    const earlierNames = new Set(Object.values(stored).map((index) => index.name))
    const unchanged = new Set<TableSync>()
    this.byIdentity = new Map()

    for (const opened of indices) {
      const { spec, datasets, destination, since, kept } = opened
      const { identity, name } = destination
      const earlier = stored[identity]
      const index = before.get(identity) ?? new IndexSync(opened)
      const replaced = !earlier && earlierNames.has(name) && spec.generation === undefined && !spec.replaces
      if (replaced) note('warning', `The index ${name} is not the one that this task filled. It is loaded afresh.`)
      index.reopen(opened)
      this.byIdentity.set(identity, index)
      const empty = destination.empty && !options.suspect
      const reason = earlier ? 'rule-changed' : empty && !replaced ? 'snapshot' : 'index-changed'
      this.arrange(index, datasets, { ...options, earlier, reason, ticket, unchanged })
      const entered = since !== earlier?.since
      index.extras = entered ? (kept ? { found: 0 } : undefined) : (index.extras ?? earlier?.extras)
      if (entered && earlier) for (const sync of index.syncs.values()) queue.rescan(sync, 'index-changed', ticket)
    }

    for (const [identity, index] of before) {
      if (this.indices.has(identity)) continue
      index.closed = true
      for (const sync of index.syncs.values()) queue.close(sync)
      for (const sweep of index.sweeps) if (!sweep.begun) queue.endSweep(index, sweep)
    }
    const names = new Set([...indices.map(({ destination }) => destination.name), ...paused.map(({ index }) => index)])
    for (const [identity, { name, feeds: datasets }] of Object.entries(stored)) {
      if (this.indices.has(identity)) continue
      for (const dataset of Object.keys(datasets)) this.forget(identity, dataset)
      if (!names.has(name)) note('info', `No table goes to ${name} any more. The index stays.`)
    }

    const noted = new Set(this.paused.map((table) => table.label + table.problem.message))
    for (const { label, problem } of paused) if (!noted.has(label + problem.message)) this.notePaused(label, problem)
    this.unplanned = paused
    this.countRejects()
    tracker.release(ticket)
    return unchanged
  }

  /** Makes syncs that are owed nothing, and leaves the store as it is. */
  visit({ indices, paused }: OpenedPlan): void {
    for (const opened of indices) {
      const index = new IndexSync(opened)
      for (const dataset of opened.datasets)
        index.syncs.set(dataset.id, new TableSync(dataset, index, this.needs.tracker))
      this.byIdentity.set(opened.destination.identity, index)
    }
    this.unplanned = paused
    this.countRejects()
  }

  /** Stops a table that cannot be read. A later plan loads it again. */
  pause(sync: TableSync, problem: Problem): void {
    if (!sync.active) return
    this.needs.queue.close(sync, problem)
    this.notePaused(sync.dataset.label, problem)
  }

  private notePaused(label: string, { message, remedy }: Problem): void {
    this.needs.note('error', `${label} is paused. ${message} ${remedy}`)
  }

  private arrange(index: IndexSync, datasets: Dataset[], how: IndexChanges): void {
    const { earlier, stored, load, reason, ticket, unchanged } = how
    const { queue, tracker } = this.needs
    const { identity } = index.destination
    const before = new Map(index.syncs)
    index.syncs.clear()

    for (const dataset of datasets) {
      const running = before.get(dataset.id)
      const stays = running && (running.active || how.keepPaused) && alike(running.dataset, dataset)
      const sync = stays ? running : new TableSync(dataset, index, tracker)
      index.syncs.set(dataset.id, sync)
      if (running && sync !== running) this.close(running)
      const kept = earlier?.feeds[dataset.id]
      if (sync === running) {
        if (sync.active) unchanged.add(sync)
      } else if (stored && kept?.fingerprint === dataset.fingerprint) {
        queue.restore(sync, kept)
        unchanged.add(sync)
        // Someone has emptied the index.
        if (kept.rowsRead > 0 && index.destination.empty) queue.rescan(sync, 'index-changed')
      } else {
        this.forget(identity, dataset.id, dataset.linked)
        if (reason !== 'snapshot') sync.inherit(running?.checkpoint() ?? kept)
        if (load) queue.rescan(sync, reason, ticket)
      }
    }

    for (const scope of (stored && earlier?.sweeps) || []) {
      // A table without a key knows what is absent only from a scan in this run.
      const unkeyed = scope.feeds.flatMap((id) => index.syncs.get(id) ?? []).filter((sync) => !sync.dataset.keyed)
      for (const sync of unkeyed) queue.rescan(sync, 'interrupted')
      queue.sweep(index, scope)
    }
    for (const id of new Set([...before.keys(), ...Object.keys(earlier?.feeds ?? {})])) {
      if (index.syncs.has(id)) continue
      if (before.has(id)) this.close(before.get(id)!)
      this.forget(identity, id)
      queue.sweep(index, { feeds: [] }, ticket)
    }
    if (earlier?.incomplete && !index.incomplete) queue.sweep(index, { feeds: [] }, ticket)
  }

  private close(sync: TableSync): void {
    this.needs.queue.close(sync)
    sync.countRejects(-sync.rejects)
  }

  /** A dataset that stays, and needs links, keeps its old ones: they name the last good document of a row that now fails. */
  private forget(identity: string, dataset: string, keepLinks = false): void {
    const { rejects, links } = this.needs.store
    rejects.clearDataset(identity, dataset)
    if (keepLinks) links.giveUpDataset(identity, dataset)
    else links.clearDataset(identity, dataset)
  }

  private countRejects(): void {
    const { store, entryWriter } = this.needs
    for (const sync of this.syncs) sync.countRejects(-sync.rejects)
    for (const { identity, feed: dataset, count } of store.rejects.counts()) {
      const index = this.indices.get(identity)
      if (index?.syncs.has(dataset)) entryWriter.count(index, dataset, count)
      else store.rejects.clearDataset(identity, dataset)
    }
  }
}

function alike(running: Dataset, planned: Dataset): boolean {
  const traits = (dataset: Dataset): string => JSON.stringify([dataset.fingerprint, dataset.watches.map(wiringOf)])
  return traits(running) === traits(planned)
}

function wiringOf(table: Dataset['watches'][number]): unknown {
  return [table.database, table.name, shapeOf(table), table.foreignKeys]
}
