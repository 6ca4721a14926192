import { randomBytes } from 'node:crypto'
import type { IndexVerdict, Verification, VerifyOptions } from '../api/verification'
import { sha256 } from '../documents/ids'
import { MillraceError, retryOf, toProblem } from '../errors'
import type { PlanProblem, Range } from '../model/plan'
import type { Task } from '../model/task'
import { SAMPLE_SIZE, worded } from '../summaries/verification'
import { exportTasks } from '../task/export'
import { noDifferences } from './differences'
import { examine } from './examine'
import { History } from './history'
import { throughOutages } from './outages'
import { standbyNameOf, VerifySession, type VerifyContext } from './session'

export { History, type VerifyContext }

const PROGRESS_MS = 300

export interface VerifyRequest extends VerifyContext {
  options: VerifyOptions
  /** The id of an unfinished verification to carry on with. */
  resume?: string
  /** With `options.slice`: the slice's own ranges of a dataset. */
  ranges?(index: string, dataset: string): Range[] | undefined
  /** Called first before `verifyTask` returns, and last with the result. */
  onProgress?(verification: Verification): void
}

/** Compares the task's tables with what its indices hold. A failure or a cancellation is part of the result. */
export function verifyTask(given: VerifyRequest): Promise<Verification> {
  const history = new History(given.store)
  const verification = given.resume === undefined ? begin(given) : reopen(given, history.get(given.resume))
  const { signal, release } = history.attend(verification.id, given.signal)
  const request = { ...given, signal }
  if (given.resume === undefined) history.create(verification)
  let reportedAt = 0
  const report = (force: boolean): void => {
    if (!force && Date.now() - reportedAt < PROGRESS_MS) return
    reportedAt = Date.now()
    const saved = history.save(verification)
    if (!saved) return
    verification.task = saved.task
    request.onProgress?.(structuredClone(saved))
  }
  report(true)

  const attempt = (): Promise<void> =>
    VerifySession.open(request, verification.options, (session) =>
      work(request, session, history, verification, report),
    )
  const carryOut = async (): Promise<Verification> => {
    try {
      await throughOutages(verification, attempt, signal)
      verification.state = 'finished'
      verification.progress.done = verification.progress.total
    } catch (error) {
      verification.state = signal.aborted ? 'cancelled' : 'failed'
      if (verification.state === 'failed') verification.problem = toProblem(error)
    }
    if (!history.has(verification.id)) verification.state = 'cancelled'
    verification.endedAt = Date.now()
    conclude(verification, request)
    report(true)
    history.prune(verification.task)
    return worded(verification)
  }
  return carryOut().finally(release)
}

export function conclude(verification: Verification, { store }: VerifyContext): Verification {
  const { task, indices } = verification
  const checked = (identity: string): boolean => indices.some((one) => one.identity === identity)
  const rejects = store
    .task(task)
    .rejects.counts()
    .filter(({ identity }) => checked(identity))
  verification.rejects = rejects.reduce((sum, { count }) => sum + count, 0)
  const agree = indices.every(({ outcome }) => outcome === 'agree' || outcome === 'changing')
  verification.clean = verification.state === 'finished' && agree && verification.rejects === 0
  return verification
}

function hashOf(task: Task): string {
  return sha256(exportTasks([task])).slice(0, 16)
}

function begin({ task, written = task, options }: VerifyRequest): Verification {
  const startedAt = Date.now()
  const id = `${new Date(startedAt)
    .toISOString()
    .replace(/[-:]|\..*/g, '')
    .replace('T', '-')}-${randomBytes(2).toString('hex')}`
  const nothingYet = {
    clean: false,
    progress: { done: 0, total: 0 },
    servers: [],
    indices: [],
    rejects: 0,
    repaired: 0,
  }
  return worded({ id, task: task.name, taskHash: hashOf(written), options, state: 'running', startedAt, ...nothingYet })
}

function reopen({ task, written = task, options }: VerifyRequest, earlier: Verification): Verification {
  const refuse = (why: string): MillraceError =>
    new MillraceError('bad-request', why, { remedy: 'Start a new verification.' })
  if (earlier.state === 'finished') throw refuse(`The verification ${earlier.id} has finished.`)
  if (earlier.task !== task.name || earlier.taskHash !== hashOf(written))
    throw refuse('The task has changed since that verification.')
  return {
    ...earlier,
    options: { ...earlier.options, rowsPerSecond: options.rowsPerSecond },
    state: 'running',
    problem: undefined,
    endedAt: undefined,
  }
}

/** Of an index whose `tables` can be read, and whose other tables have `problems`. */
function verdictFor(index: string, tables: string[], problems: PlanProblem[]): IndexVerdict {
  const unread = problems.map(({ label }) => label)
  const [why] = problems.map(({ code, message, remedy }) => ({ code, message, remedy }))
  const outcome = tables.length > 0 ? 'pending' : 'failed'
  const trouble = why && { unread, problem: why }
  return { index, tables: [...tables, ...unread], outcome, owned: false, compared: 0, ...noDifferences(), ...trouble }
}

async function work(
  request: VerifyRequest,
  session: VerifySession,
  history: History,
  verification: Verification,
  report: (force: boolean) => void,
): Promise<void> {
  const { options, progress } = verification
  const { plan, ends } = session
  const unknown = options.indices?.find(
    (name) =>
      ![...plan.indices.map(({ spec }) => spec.name), ...plan.problems.map(({ index }) => index)].includes(name),
  )
  if (unknown !== undefined) throw new MillraceError('not-found', `The task has no index ${unknown}.`)

  if (options.standby && plan.indices.length + plan.problems.length === 0)
    throw new MillraceError('bad-request', 'The rebuild has ended.', { remedy: 'Start a new verification.' })

  const earlier = new Map(
    verification.indices.filter(({ outcome }) => outcome !== 'failed').map((one) => [one.index, one]),
  )
  const jobs = plan.indices.map((index) => {
    const rows = index.datasets.reduce((sum, dataset) => sum + dataset.estimatedRows, 0) / (options.slice?.count ?? 1)
    const weight = { counts: 1, sample: Math.min(rows, options.sampleSize ?? SAMPLE_SIZE), full: rows }[options.level]
    const { name } = index.spec
    const tables = index.datasets.map((dataset) => dataset.label)
    const verdict = earlier.get(name) ?? {
      ...verdictFor(name, tables, session.problemsOf(name)),
      standby: standbyNameOf(index),
      label: index.label,
    }
    return { index, verdict, weight: Math.max(1, Math.round(weight)) }
  })
  const planned = new Set(plan.indices.map(({ spec }) => spec.name))
  const nameOf = ({ index, label }: PlanProblem): string => index ?? label
  const lost = plan.problems.filter(
    ({ index = '' }) => !planned.has(index) && (options.indices?.includes(index) ?? true),
  )
  const broken = [...new Set(lost.map(nameOf))].map((name) =>
    verdictFor(
      name,
      [],
      lost.filter((one) => nameOf(one) === name),
    ),
  )
  verification.indices = [...jobs.map((job) => job.verdict), ...broken]
  verification.indexCount = plan.indexCount
  const weightOf = (some: typeof jobs): number => some.reduce((sum, job) => sum + job.weight, 0)
  progress.total = weightOf(jobs)
  report(true)

  await session.catchUp()
  verification.servers = [{ name: 'target', ...(await ends.target.info()) }]
  for (const [name, source] of ends.sources) {
    const position = await session.positionOf(name)
    verification.servers.splice(-1, 0, {
      name,
      ...(await source.info()),
      position: position && source.log!.format(position),
    })
  }

  session.rowsPerSecond = options.rowsPerSecond
  const pending = jobs.filter((job) => job.verdict.outcome === 'pending')
  let finished = progress.total - weightOf(pending)
  for (const { index, verdict, weight } of pending) {
    let rows = 0
    session.onRows = (more) => {
      progress.done = Math.max(progress.done, finished + Math.min(weight - 1, Math.floor((rows += more))))
      report(false)
    }
    try {
      const subject = await session.subject(index)
      if (!subject)
        throw new MillraceError('index-missing', `There is no index ${verdict.index}.`, {
          remedy: 'Run the task first.',
        })
      const { identity, owned } = subject.destination
      if ((verdict.identity ?? identity) !== identity) {
        throw new MillraceError(
          'bad-request',
          `${verdict.index} is no longer the index that this verification began with.`,
          {
            remedy: 'Start a new verification.',
          },
        )
      }
      Object.assign(verdict, { identity, owned })
      const rangesOf = (dataset: string): Range[] | undefined => request.ranges?.(verdict.index, dataset)
      await examine({
        task: request.task,
        verification,
        verdict,
        subject,
        session,
        history,
        rangesOf,
        changed: () => report(false),
      })
    } catch (error) {
      if (session.signal.aborted || !['table', 'replan'].includes(retryOf(error))) throw error
      Object.assign(verdict, { outcome: 'failed', problem: toProblem(error), kept: undefined })
    }
    history.dropProgress(verification.id)
    progress.done = finished += weight
    report(false)
  }
}
