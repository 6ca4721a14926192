import type { Verification, VerificationCalls, VerifyOptions } from '../api'
import { MillraceError } from '../errors'
import type { Task } from '../task/schema'
import { History, verifyTask as verify, type Site, type VerifyRequest } from '../verify'
import { inspectRow } from '../verify/inspect'
import { previewRepair, repair } from '../verify/repair'
import { renderReport } from '../verify/report'
import type { ServiceContext } from './context'

const MOST_SAMPLED = 1_000_000

export interface VerifyExtras extends Pick<
  VerifyRequest,
  'signal' | 'generations' | 'ranges' | 'resume' | 'onProgress'
> {
  /** Repairs what it finds. */
  repair?: boolean
  deleteUnowned?: boolean
  /** In place of the saved task, without its secrets. */
  task?: Task
}

async function siteOf(context: ServiceContext, name: string, extras: VerifyExtras = {}): Promise<Site> {
  return {
    task: await context.secrets.fill(extras.task ?? context.task(name)),
    store: context.store,
    generations: extras.generations ?? context.planOptions(name).generations,
    signal: extras.signal,
  }
}

/** Verifies a task, tells the clients how it goes, and resolves with the result. */
export async function verifyTask(
  context: ServiceContext,
  name: string,
  options: VerifyOptions,
  extras: VerifyExtras = {},
): Promise<Verification> {
  const { sampleSize = 1, rowsPerSecond = 1 } = options
  if (!(Number.isInteger(sampleSize) && sampleSize >= 1 && sampleSize <= MOST_SAMPLED && rowsPerSecond > 0)) {
    const limits = `A sample holds 1 to ${MOST_SAMPLED.toLocaleString('en')} rows, and a rate is above zero.`
    throw new MillraceError('bad-request', limits, { remedy: 'Change the number, or verify in full.' })
  }
  const site = await siteOf(context, name, extras)
  const tell = (verification: Verification): void => {
    context.emit({ kind: 'verification', verification })
    extras.onProgress?.(verification)
  }
  let result = await verify({ ...site, options, ranges: extras.ranges, resume: extras.resume, onProgress: tell })
  if (extras.repair && result.state === 'finished' && !result.clean) {
    tell((result = await repair(site, result.id, { deleteUnowned: extras.deleteUnowned })))
  }
  if (result.state === 'finished') {
    const outcome = result.clean ? 'source and target agree' : 'differences or rejects are left'
    const repaired = result.repaired > 0 ? ` after ${result.repaired} repairs` : ''
    context.store
      .task(name)
      .timeline.add(result.clean ? 'info' : 'warning', `Verified (${result.options.level}): ${outcome}${repaired}.`)
  }
  return result
}

export function verificationCalls(context: ServiceContext): VerificationCalls {
  const history = new History(context.store)
  const running = new Map<string, { cancel: AbortController; ended: Promise<unknown> }>()
  const cancel = async (id: string): Promise<void> => {
    running.get(id)?.cancel.abort()
    await running.get(id)?.ended
  }
  context.onClose(async () => void (await Promise.all([...running.keys()].map(cancel))))

  return {
    startVerification: (task, options, resume) =>
      new Promise((resolve, reject) => {
        const controller = new AbortController()
        let id: string | undefined
        const onProgress = (verification: Verification): void => {
          if (id === undefined) running.set((id = verification.id), { cancel: controller, ended })
          resolve(verification)
        }
        const ended: Promise<unknown> = verifyTask(context, task, options, {
          resume: resume ?? undefined,
          signal: controller.signal,
          onProgress,
        })
          .catch(reject)
          .finally(() => running.delete(id ?? ''))
      }),
    cancelVerification: cancel,
    listVerifications: async (task) => history.list(task),
    listDifferences: async (id, offset, limit) => ({
      total: history.count(id),
      items: history.differences(id, offset, limit),
    }),
    previewRepair: async (id, request) => previewRepair(history, history.get(id), request),
    async repair(id, request) {
      const verification = await repair(await siteOf(context, history.get(id).task), id, request)
      context.emit({ kind: 'verification', verification })
      return verification
    },
    renderReport: async (id, format, mask) => renderReport(context.store, id, format, mask),
    inspectRow: async (task, index, table, key) => inspectRow(await siteOf(context, task), index, table, key),
  }
}
