import type { RepairRequest, Verification, VerificationCalls, VerifyOptions } from '../../api'
import { MillraceError } from '../../errors'
import { repairStatementOf, statementOf } from '../../summaries/verification'
import { History, verifyTask as verify, type VerifyContext, type VerifyRequest } from '../../verify'
import { inspectDocument, inspectRow } from '../../verify/inspect'
import { renderReport } from '../../verify/report'
import { unrepairedOf } from '../../verify/self-check/positions'
import type { ServiceParts } from '../context'
import { reshaped } from '../tasks/task-repository'
import { previewRepair, repair } from './repair'

const MOST_SAMPLED = 1_000_000

export interface VerifyExtras extends Pick<VerifyRequest, 'signal' | 'ranges' | 'resume' | 'onProgress'> {
  /** Repairs what it finds. */
  repair?: boolean
  deleteUnowned?: boolean
}

async function siteOf(
  { repository, secrets, store }: ServiceParts,
  name: string,
  signal?: AbortSignal,
): Promise<VerifyContext> {
  const written = repository.task(name)
  const task = await secrets.fill(written)
  const standbys = []
  for (const { index, main, other, otherTask } of repository.rebuildsUnder(written))
    standbys.push({ index, live: main, standby: other, task: await secrets.fill(reshaped(written, otherTask)) })
  // Throws if the task was deleted while the keychain answered.
  repository.task(name)
  return { task, written, standbys, store, signal }
}

function requireRebuilds({ task, standbys = [] }: VerifyContext, indices: readonly string[] = []): void {
  const idle = indices.find((name) => !standbys.some(({ index }) => index === name))
  if (standbys.length > 0 && idle === undefined) return
  const message = idle === undefined ? `Task "${task.name}" is rebuilding no index.` : `${idle} is not being rebuilt.`
  throw new MillraceError('bad-request', message, { remedy: 'Only an index that is being rebuilt has a standby.' })
}

function note({ store }: ServiceParts, { task, clean }: Verification, line: string): void {
  store.task(task).timeline.add(clean ? 'info' : 'warning', line)
}

async function repairAndTell(
  context: ServiceParts,
  site: VerifyContext,
  id: string,
  request: RepairRequest,
): Promise<Verification> {
  const began = Date.now()
  const verification = await repair(site, id, request)
  if (!new History(context.store).has(id)) throw new MillraceError('cancelled', 'The task was deleted.')
  if ((verification.lastRepair?.at ?? 0) >= began) note(context, verification, repairStatementOf(verification))
  context.emit({ kind: 'verification', verification })
  return verification
}

/** Verifies a task, tells the clients how it goes, and resolves with the result. */
export async function verifyTask(
  context: ServiceParts,
  name: string,
  options: VerifyOptions,
  extras: VerifyExtras = {},
): Promise<Verification> {
  const { sampleSize = 1, rowsPerSecond = 1 } = options
  if (!(Number.isInteger(sampleSize) && sampleSize >= 1 && sampleSize <= MOST_SAMPLED && rowsPerSecond > 0)) {
    const limits = `A sample holds 1 to ${MOST_SAMPLED.toLocaleString('en')} rows, and a rate is above zero.`
    throw new MillraceError('bad-request', limits, { remedy: 'Change the number, or verify in full.' })
  }
  const { signal, ranges, resume, deleteUnowned } = extras
  const site = await siteOf(context, name, signal)
  if (options.standby) requireRebuilds(site, options.indices)
  const onProgress = (verification: Verification): void => {
    context.emit({ kind: 'verification', verification })
    extras.onProgress?.(verification)
  }
  const result = await verify({ ...site, options, ranges, resume, onProgress })
  if (result.state !== 'finished') return result
  note(context, result, `Verification: ${statementOf(result)}`)
  return extras.repair && !result.clean ? repairAndTell(context, site, result.id, { deleteUnowned }) : result
}

export function verificationCalls(context: ServiceParts): VerificationCalls {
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
    async listUnrepaired(task, offset, limit) {
      const all = unrepairedOf(context.store, task)
      return { total: all.length, items: all.slice(offset, offset + limit) }
    },
    previewRepair: async (id, request) => previewRepair(history, history.get(id), request),
    repair: async (id, request) => repairAndTell(context, await siteOf(context, history.get(id).task), id, request),
    renderReport: async (id, format, mask) => renderReport(context.store, id, format, mask),
    async inspectRow(task, index, table, key, standby) {
      const site = await siteOf(context, task)
      if (standby) requireRebuilds(site, [index])
      return inspectRow(site, index, table, key, standby === true)
    },
    inspectDocument: async (task, index, id) => inspectDocument(await siteOf(context, task), index, id),
  }
}
