// Makes a pipeline's parts, and gives each what it needs of the others.
import { Supervisor } from '../util/supervisor'
import { Backlogs } from './backlogs'
import { CatchUp } from './catch-up'
import { ChangeConsumer } from './change-consumer'
import { Checkpointer } from './checkpointer'
import { Checks } from './checks'
import { EntryWriter } from './entry-writer'
import { FirstLoads } from './first-loads'
import type { IndexSync, WriteOrigin } from './index-sync'
import { OwedCommits } from './lag'
import { LastGood } from './last-good'
import { Lease } from './lease'
import type { PipelineOptions } from './options'
import { Planning } from './planning'
import { Reads } from './reads'
import { Requests } from './requests'
import { Rereader } from './rereader'
import { Scanner } from './scanner'
import { StatusReader } from './status'
import { Sweeper } from './sweeper'
import { attemptWith } from './table-failures'
import { Topology } from './topology'
import { LostRequests } from './unfenced'
import { WorkQueue } from './work-queue'
import { WorkTracker } from './work-tracker'
import { Writer } from './writer'

const LATE_WRITE_SECONDS = 120

export interface PipelineParts {
  /** Stops the reading. */
  supervisor: Supervisor
  /** Of the writer and the lease, which go on until the writer has drained. */
  writing: Supervisor
  lease: Lease
  planning: Planning
  topology: Topology
  queue: WorkQueue
  tracker: WorkTracker
  reads: Reads
  workers: [Scanner, Rereader, Sweeper]
  writer: Writer<WriteOrigin>
  /** Only for a target that cannot fence. */
  lostRequests?: LostRequests
  firstLoads: FirstLoads
  checkpointer: Checkpointer
  checks?: Checks
  requests: Requests
  catchUp: CatchUp
  status: StatusReader
}

export function assemble(options: PipelineOptions): PipelineParts {
  const { clock, store, ends, ownership, note, purpose } = options
  const { name, limits, mode } = options.task()
  const { target, sources } = ends
  const lateWriteMs = (limits?.lateWriteSeconds ?? LATE_WRITE_SECONDS) * 1000
  const [supervisor, writing] = [new Supervisor(clock), new Supervisor(clock)]
  const refresh: Planning['refresh'] = (options) => planning.refresh(options)
  const replan = purpose.kind === 'requests' ? undefined : refresh
  const missing = (index: IndexSync): void => {
    topology.doubt(index)
    supervisor.spawn(refresh)
  }

  const tracker: WorkTracker = new WorkTracker((committedAt) => owed.handedOver(committedAt))
  const queue = new WorkQueue(tracker, supervisor)
  const lostRequests = target.traits.fenced ? undefined : new LostRequests(supervisor, queue, tracker)
  const lease = new Lease({
    task: name,
    run: options.run,
    holder: options.holder,
    registry: target.leases ?? store.localLeases,
    versionsPerMs: target.traits.versionsPerMs,
    lateWriteMs,
    leaseState: store.leaseState,
    supervisor: writing,
    onStranger: () => checkpointer.drop(),
    onWait: (holder) => options.step?.(`Checking whether the run on ${holder} has ended`),
  })
  const writer: Writer<WriteOrigin> = new Writer<WriteOrigin>({
    target,
    versions: lease,
    supervisor: writing,
    settled: (written, refused) => entryWriter.settled(written, refused),
    missing: (buffer) => missing(buffer as IndexSync),
    lost: lostRequests && ((writes) => lostRequests.rereadAt(clock.now() + lateWriteMs, writes)),
  })
  writer.throttle.setLimits(limits)
  const owed = new OwedCommits(tracker, writer)
  const entryWriter = new EntryWriter(store, queue, clock, writer)
  const reads: Reads = new Reads(
    entryWriter,
    clock,
    (sync) => planning.settled(sync.dataset.source),
    () => planning.servers.confirm(),
  )
  const topology = new Topology({ supervisor, queue, tracker, store, entryWriter, note })
  const planning: Planning = new Planning({
    ...{ supervisor, queue, tracker, topology, sources, ownership, note },
    follow: mode !== 'load',
    consume: (source) =>
      new ChangeConsumer(source, {
        ...{ supervisor, queue, tracker, reads, writer, note },
        received: (change) => options.received?.(source.name, change),
      }),
    adopted: (unchanged) => {
      checkpointer.planChanged(unchanged)
      writer.flush()
    },
  })
  const checkpointer: Checkpointer = new Checkpointer({ supervisor, store, writer, tracker, topology, planning, note })

  const attempt = attemptWith({ supervisor, replan, pause: (sync, problem) => topology.pause(sync, problem) })
  const firstLoads = new FirstLoads({ supervisor, writer, note })
  const sweeper = new Sweeper({
    ...{ supervisor, queue, reads, writer, entryWriter, attempt, lease, ownership, missing, note },
    links: store.links,
    lastGood: new LastGood(store, entryWriter, writer),
  })
  const doubted = planning.doubted.bind(planning)
  const scanner = new Scanner({ supervisor, queue, reads, writer, entryWriter, firstLoads, attempt, doubted })
  const rereader = new Rereader({ supervisor, queue, tracker, reads, writer, attempt })

  const backlogs = new Backlogs(supervisor, () => topology.indices.values())
  const catchUp = new CatchUp({ supervisor, topology, planning, tracker, sweeper, writer, backlogs, replan, note })
  const requests = new Requests({ topology, queue, tracker, entryWriter, sweeper, replan: refresh })
  const checks =
    options.checks &&
    new Checks({ ...options.checks, task: options.task, ends, supervisor, topology, planning, queue, tracker, note })
  const status = new StatusReader(name, {
    ...{ supervisor, writing, topology, planning, queue, tracker },
    ...{ owed, reads, writer, lease, checkpointer, checks },
  })

  writing.onStop((reason) => supervisor.stop(reason))
  supervisor.onStop((reason) => {
    tracker.close(reason)
    reads.close(reason)
  })
  return {
    ...{ supervisor, writing, lease, planning, topology, queue, tracker, reads, writer, lostRequests },
    ...{ firstLoads, checkpointer, checks, requests, catchUp, status },
    workers: [scanner, rereader, sweeper],
  }
}
