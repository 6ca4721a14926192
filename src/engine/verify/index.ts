import { randomBytes } from 'node:crypto'
import type { IndexVerdict, Verification, VerifyOptions } from '../api/verification'
import { sha256 } from '../documents/ids'
import { MillraceError, retryOf, toProblem, type Problem } from '../errors'
import type { Range } from '../plan/plan'
import { exportTasks } from '../task/export'
import type { Task } from '../task/schema'
import { examine, SAMPLE_SIZE } from './examine'
import { History } from './history'
import { throughOutages } from './outages'
import { Workbench, type Site } from './workbench'

export { History, type Site }

const PROGRESS_MS = 300

export interface VerifyRequest extends Site {
  options: VerifyOptions
  /** The id of an unfinished verification to carry on with. */
  resume?: string
  /** With `options.slice`: the slice's own ranges of a feed. */
  ranges?(index: string, feed: string): Range[] | undefined
  /** Called first before `verifyTask` returns, and last with the result. */
  onProgress?(verification: Verification): void
}

/** Compares the task's tables with what its indices hold. A failure or a cancellation is part of the result. */
export function verifyTask(request: VerifyRequest): Promise<Verification> {
  const history = new History(request.store)
  const verification = request.resume === undefined ? begin(request) : reopen(request, history.get(request.resume))
  const unlock = history.lock(verification.id)
  let reportedAt = 0
  const report = (force: boolean): void => {
    if (!force && Date.now() - reportedAt < PROGRESS_MS) return
    reportedAt = Date.now()
    history.save(verification)
    request.onProgress?.(structuredClone(verification))
  }
  report(true)

  const attempt = (): Promise<void> =>
    Workbench.open(request, verification.options.indices, (bench) =>
      work(request, bench, history, verification, report),
    )
  const carryOut = async (): Promise<Verification> => {
    try {
      await throughOutages(verification, attempt, request.signal)
      verification.state = 'finished'
      verification.progress.done = verification.progress.total
    } catch (error) {
      verification.state = request.signal?.aborted ? 'cancelled' : 'failed'
      if (verification.state === 'failed') verification.problem = toProblem(error)
    }
    verification.endedAt = Date.now()
    conclude(verification, request)
    report(true)
    history.prune(verification.task)
    return verification
  }
  return carryOut().finally(unlock)
}

export function conclude(verification: Verification, { store, task }: Site): void {
  verification.rejects = store.task(task.name).rejects.count()
  const agree = verification.indices.every(({ outcome }) => outcome === 'agree' || outcome === 'changing')
  verification.clean = verification.state === 'finished' && agree && verification.rejects === 0
}

function hashOf(task: Task): string {
  return sha256(exportTasks([task])).slice(0, 16)
}

function begin({ task, options }: VerifyRequest): Verification {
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
  const command = commandFor(task.name, options)
  return { id, task: task.name, taskHash: hashOf(task), options, state: 'running', startedAt, command, ...nothingYet }
}

function reopen({ task, options }: VerifyRequest, earlier: Verification): Verification {
  const refuse = (why: string): MillraceError =>
    new MillraceError('bad-request', why, { remedy: 'Start a new verification.' })
  if (earlier.state === 'finished') throw refuse(`The verification ${earlier.id} has finished.`)
  if (earlier.task !== task.name || earlier.taskHash !== hashOf(task))
    throw refuse('The task has changed since that verification.')
  return {
    ...earlier,
    options: { ...earlier.options, rowsPerSecond: options.rowsPerSecond },
    state: 'running',
    problem: undefined,
    endedAt: undefined,
  }
}

function commandFor(task: string, { level, sampleSize, indices = [], mask, slice }: VerifyOptions): string {
  const words = ['millrace', 'verify', task]
  if (level === 'counts') words.push('--counts')
  if (level === 'sample') words.push('--sample', String(sampleSize ?? SAMPLE_SIZE))
  for (const index of indices) words.push('--index', index)
  if (slice) words.push('--slice', `${slice.index}/${slice.count}`)
  if (mask) words.push('--mask')
  return words.map((word) => (/^[\w./:=-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`)).join(' ')
}

function verdictFor(index: string, tables: string[], why?: Problem): IndexVerdict {
  const counts = { compared: 0, missing: 0, different: 0, extra: 0, unverified: 0 }
  return { index, tables, outcome: why ? 'failed' : 'pending', owned: false, problem: why, ...counts }
}

async function work(
  request: VerifyRequest,
  bench: Workbench,
  history: History,
  verification: Verification,
  report: (force: boolean) => void,
): Promise<void> {
  const { options, progress } = verification
  const { plan, ends } = bench
  const unknown = options.indices?.find(
    (name) =>
      ![...plan.indices.map(({ spec }) => spec.name), ...plan.problems.map(({ index }) => index)].includes(name),
  )
  if (unknown !== undefined) throw new MillraceError('not-found', `The task has no index ${unknown}.`)

  const earlier = new Map(
    verification.indices.filter(({ outcome }) => outcome !== 'failed').map((one) => [one.index, one]),
  )
  const jobs = plan.indices.map((index) => {
    const rows = index.feeds.reduce((sum, feed) => sum + feed.estimatedRows, 0) / (options.slice?.count ?? 1)
    const weight = { counts: 1, sample: Math.min(rows, options.sampleSize ?? SAMPLE_SIZE), full: rows }[options.level]
    const verdict =
      earlier.get(index.spec.name) ??
      verdictFor(
        index.spec.name,
        index.feeds.map((feed) => feed.label),
      )
    return { index, verdict, weight: Math.max(1, Math.round(weight)) }
  })
  const broken = plan.problems
    .filter(({ index }) => options.indices?.includes(index ?? '') ?? true)
    .map(({ index, label, code, message, remedy }) => verdictFor(index ?? label, [label], { code, message, remedy }))
  verification.indices = [...jobs.map((job) => job.verdict), ...broken]
  const weightOf = (some: typeof jobs): number => some.reduce((sum, job) => sum + job.weight, 0)
  progress.total = weightOf(jobs)
  report(true)

  await bench.catchUp()
  verification.servers = [{ name: 'target', ...(await ends.target.info()) }]
  for (const [name, source] of ends.sources) {
    const position = await bench.positionOf(name)
    verification.servers.splice(-1, 0, {
      name,
      ...(await source.info()),
      position: position && source.log!.format(position),
    })
  }

  bench.rowsPerSecond = options.rowsPerSecond
  const pending = jobs.filter((job) => job.verdict.outcome === 'pending')
  let finished = progress.total - weightOf(pending)
  for (const { index, verdict, weight } of pending) {
    let rows = 0
    bench.onRows = (more) => {
      progress.done = Math.max(progress.done, finished + Math.min(weight - 1, Math.floor((rows += more))))
      report(false)
    }
    try {
      const subject = await bench.subject(index)
      if (!subject)
        throw new MillraceError('index-missing', `There is no index ${verdict.index}.`, {
          remedy: 'Run the task first.',
        })
      const rangesOf = (feed: string): Range[] | undefined => request.ranges?.(verdict.index, feed)
      await examine({
        task: request.task,
        verification,
        verdict,
        subject,
        bench,
        history,
        rangesOf,
        changed: () => report(false),
      })
    } catch (error) {
      if (bench.signal.aborted || !['table', 'replan'].includes(retryOf(error))) throw error
      Object.assign(verdict, { outcome: 'failed', problem: toProblem(error) })
    }
    history.dropProgress(verification.id)
    progress.done = finished += weight
    report(false)
  }
}
