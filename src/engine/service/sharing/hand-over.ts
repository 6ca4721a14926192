import { createHash } from 'node:crypto'
import { gunzipSync, gzipSync } from 'node:zlib'
import { z } from 'zod'
import { ERRORS, type ErrorCode, MillraceError } from '../../errors'
import type { Task } from '../../model/task'
import type { Checkpoint, Identity, RunRequest, Store, LeaseState } from '../../store'
import type { CheckpointSchemas } from '../../store/checkpoint'
import type { ServiceParts } from '../context'
import { isResumed } from '../precheck/gate'
import { lockOut } from '../runs/run-manager'

/** Rejects and links together. At about 100 bytes each they stay well inside one string. */
const MAX_ROWS = 2_000_000
const MAX_UNPACKED_BYTES = 500 * 2 ** 20
const DIGESTS_KEPT = 50

const text = z.string()
const keyed = <Shape extends z.ZodRawShape>(shape: Shape) => z.record(text, z.looseObject(shape))

/** A stored format. The checkpoint may have more keys than are checked here. */
const handOverSchema = z.object({
  format: z.literal(1),
  task: text,
  checkpoint: z.object({
    sources: keyed({ position: text, tables: keyed({ shape: text }) }),
    indices: keyed({ name: text, feeds: keyed({ fingerprint: text }), sweeps: z.array(z.unknown()) }),
  }),
  schemas: keyed({ columns: z.array(z.unknown()), key: z.array(text) }).optional(),
  tenure: z.looseObject({ runs: z.array(text) }),
  /** Absent in one of 0.1.0, whose task has its name for an id. */
  identity: z.looseObject({ id: text.optional() }).optional(),
  tables: z.record(text, z.array(z.object({ database: text, name: text }))).optional(),
  requests: z.array(z.looseObject({ kind: z.enum(['reload', 'reopen', 'retry-rejects', 'repair', 'catch-up']) })),
  rejects: z.array(
    z.object({
      ...{ identity: text, feed: text, index: text, table: text, key: text, id: text.optional() },
      ...{ code: z.enum(Object.keys(ERRORS) as ErrorCode[]), message: text, remedy: text },
      ...{ sent: z.boolean(), tick: z.number(), at: z.number() },
    }),
  ),
  links: z.array(z.object({ identity: text, id: text, feed: text, slot: text, live: z.number() })),
})

type HandOver = z.infer<typeof handOverSchema>

/** All that another state folder needs to carry on without a reload, as one word of text. */
export function pack(store: Store, name: string): string {
  const { checkpoint, schemas, leaseState, identity, tables, mailbox, rejects, links } = store.task(name)
  const handOver = store.db.transaction(() => ({
    format: 1,
    task: name,
    checkpoint: checkpoint.get(),
    schemas: schemas.get(),
    tenure: leaseState.get(),
    identity: identity.get(),
    tables: tables.get(),
    requests: mailbox.after(0).map(({ request }) => request),
    rejects: rejects.dump(),
    links: links.dump(),
  }))
  return gzipSync(JSON.stringify(handOver)).toString('base64url')
}

/** Throws `bad-task` if it is damaged, or another task's. */
export function unpack(packed: string, name: string): HandOver {
  const remedy = 'Hand the task over again, or delete the handOver line to start with a reload.'
  let handOver: HandOver
  try {
    const json = gunzipSync(Buffer.from(packed, 'base64url'), { maxOutputLength: MAX_UNPACKED_BYTES })
    handOver = handOverSchema.parse(JSON.parse(json.toString()))
  } catch (cause) {
    const message = `The checkpoint of task "${name}" is damaged, or from a newer version of Millrace.`
    throw new MillraceError('bad-task', message, { remedy, cause })
  }
  if (handOver.task === name) return handOver
  const message = `The checkpoint belongs to task "${handOver.task}", and cannot continue as "${name}".`
  throw new MillraceError('bad-task', message, {
    remedy: 'Keep the name, or delete the handOver line to start afresh.',
  })
}

/** A hand-over may replace only the task that it is. */
export function refuseNamesake(store: Store, { task: name, identity }: HandOver): void {
  if (!isResumed(store, name) || store.task(name).id === (identity?.id ?? name)) return
  throw new MillraceError(
    'bad-request',
    `Another task is named "${name}" here, and the hand-over is not of that one.`,
    {
      remedy: 'Rename that task first.',
    },
  )
}

const digestOf = (packed: string): string => createHash('sha256').update(packed).digest('hex')

export function isTakenUp({ repository }: ServiceParts, name: string, packed: string): boolean {
  return repository.control(name).takenUp?.includes(digestOf(packed)) ?? false
}

/** Saves the task with the checkpoint, unless this state folder has had it before: a restart must not rewind. */
export function takeUp(parts: ServiceParts, task: Task, packed: string): boolean {
  const { repository, store } = parts
  const { name } = task
  if (isTakenUp(parts, name, packed)) return false
  const handOver = unpack(packed, name)
  refuseNamesake(store, handOver)
  const unlock = lockOut(store, name)
  try {
    const kept = store.task(name)
    store.db.durably(() => {
      repository.save(task)
      repository.setRebuilds(name, [])
      repository.steer(name, {
        takenUp: [...(repository.control(name).takenUp ?? []), digestOf(packed)].slice(-DIGESTS_KEPT),
      })
      kept.dropProgress()
      kept.mailbox.clear()
      kept.status.set(undefined)
      kept.checkpoint.set(handOver.checkpoint as unknown as Checkpoint)
      kept.schemas.set(handOver.schemas as CheckpointSchemas | undefined)
      kept.leaseState.set(handOver.tenure as LeaseState)
      kept.identity.set(handOver.identity as Identity | undefined)
      kept.tables.set(handOver.tables)
      kept.links.restore(handOver.links)
      for (const reject of handOver.rejects) kept.rejects.add(reject)
      for (const request of handOver.requests) kept.mailbox.post(request as RunRequest)
      kept.timeline.add('info', 'Took up a checkpoint from another machine.')
    })
  } finally {
    unlock()
  }
  return true
}

/** Stops the task, wherever it runs from this state folder, and packs its state. Refuses before it stops anything. */
export async function giveUp({ repository, store, runs }: ServiceParts, name: string): Promise<string> {
  repository.saved(name)
  const kept = store.task(name)
  const refuse = (message: string, remedy: string): never => {
    throw new MillraceError('not-ready', message, { remedy })
  }
  if (repository.rebuilds(name).length > 0)
    refuse(`Task "${name}" is rebuilding an index.`, 'Finish the rebuild first.')
  if (!isResumed(store, name)) refuse(`Task "${name}" has no checkpoint here.`, 'Export it without one.')
  if (kept.links.count() + kept.rejects.count() > MAX_ROWS) {
    throw new MillraceError(
      'limit-exceeded',
      `Task "${name}" has more than ${MAX_ROWS.toLocaleString('en')} links and rejects.`,
      {
        remedy: 'Stop it and copy the state folder instead.',
      },
    )
  }
  await runs.halt(name, 'stopped')
  kept.timeline.add('info', 'Handed over.')
  return pack(store, name)
}
