import type { TaskCalls } from '../../api'
import { withEnds } from '../../connectors'
import { MillraceError, toProblem } from '../../errors'
import { generationName } from '../../model/generation-name'
import type { Task } from '../../model/task'
import { awaitRequest } from '../../store/await-request'
import { kindsOf } from '../../summaries/verification'
import { checkTask } from '../../task/check'
import type { ServiceParts } from '../context'
import { type RebuildRecord, shapeOf } from '../tasks/task-repository'
import { verifyTask } from '../verification'
import { planRebuild, type RebuildSite, refusal, requireOwner } from './plan'
import { reverted } from './shape'
import { blockersOf, isFinal, labelOf, nameOf, standbyOf } from './status'

type RebuildCalls = Pick<TaskCalls, 'previewRebuild' | 'startRebuild' | 'swapRebuild' | 'finishRebuild'>

export function rebuildCalls(parts: ServiceParts): RebuildCalls {
  const { repository, secrets, store, runs } = parts

  async function visit<T>(name: string, index: string, work: (site: RebuildSite) => Promise<T>): Promise<T> {
    return withEnds(await secrets.fill(repository.saved(name)), async (ends) => {
      const { generations } = ends.target
      if (generations) return work({ name, index, ends, generations, live: await generations.serving(index) })
      throw new MillraceError('unsupported', `${index} is not a search index, so it cannot be rebuilt.`, {
        remedy: 'Reload it, or have the task recreate it.',
      })
    })
  }

  /** One step at a time for an index, across processes. */
  async function step(name: string, index: string, work: (site: RebuildSite) => Promise<void>): Promise<void> {
    const unlock = store.lock(`\0rebuild of ${name} ${index}`)
    if (!unlock) throw refusal(`Another step of the rebuild of ${index} is under way.`, 'Wait until it has ended.')
    try {
      await visit(name, index, work)
    } finally {
      unlock()
    }
  }

  function recordOf(name: string, index: string): RebuildRecord {
    const record = repository.rebuilds(name).find((one) => one.index === index)
    if (!record)
      throw new MillraceError('not-found', `${index} is not being rebuilt.`, { remedy: 'Start a rebuild first.' })
    return record
  }

  /** The rebuild as the alias has it. Somebody may have pointed that at a third index, of which it knows nothing. */
  function standing({ name, index, live }: RebuildSite): RebuildRecord {
    const record = { ...recordOf(name, index), serving: live.generation }
    const names = [record.main, record.other].flatMap((one) => [nameOf(record, one), generationName(index, one)])
    if (names.includes(live.concrete)) return record
    const message = `${index} points at ${live.concrete}, which is no part of the rebuild.`
    throw refusal(message, `Point the alias at ${names[0]} or ${names[2]} again.`)
  }

  function keep(name: string, index: string, record: RebuildRecord | undefined, message: string): void {
    store.db.durably(() => {
      const others = repository.rebuilds(name).filter((one) => one.index !== index)
      repository.setRebuilds(name, record ? [...others, record] : others)
      store.task(name).timeline.add('info', message)
    })
    parts.log.info({ task: name }, message)
  }

  async function catchUp(name: string, record: RebuildRecord): Promise<void> {
    const unblocked = (): void => {
      const blockers = blockersOf(record, runs.status(name))
      if (blockers.length > 0)
        throw refusal(`${record.index} was not swapped. ${blockers.join(' ')}`, 'Try again once that is clear.')
    }
    unblocked()
    await awaitRequest(store, name, { kind: 'catch-up' })
    unblocked()
  }

  async function verifyStandby(name: string, index: string): Promise<void> {
    const result = await verifyTask(parts, name, { level: 'full', indices: [index], standby: true })
    const verdict = result.indices.find((one) => one.index === index)
    const problem = result.problem ?? verdict?.problem
    if (problem) throw MillraceError.from(problem)
    if (result.state === 'finished' && verdict?.outcome === 'agree') return
    throw refusal(
      `${index} was not swapped: the standby did not verify (${(verdict && kindsOf(verdict)) || result.summary.headline}).`,
      'Repair the differences or reload the index, then swap again.',
    )
  }

  /** Deletes a generation that no record names any more. */
  async function discard({ name, index, generations }: RebuildSite, record: RebuildRecord, generation: number) {
    // A run that still wrote to it would create it again.
    await runs.settle(name)
    await generations.drop(index, generation, store.task(name).id!).catch((error: unknown) => {
      const { code, message } = toProblem(error)
      const left = `${nameOf(record, generation)} is no longer needed, but is still there. ${message}`
      const remedy = 'Nothing writes to that index any more: delete it yourself.'
      store.task(name).timeline.add('warning', `${left} ${remedy}`)
      throw new MillraceError(code, left, { remedy })
    })
  }

  /** The task as it has to be if the rebuild ends with this generation. */
  async function taskFor({ name, index, ends }: RebuildSite, generation: number): Promise<Task> {
    const [saved, record] = [repository.saved(name), recordOf(name, index)]
    if (generation === record.main) return saved
    const unswapped = repository.rebuilds(name).filter(({ serving, other }) => serving === other)
    return reverted(saved, record, unswapped, ends, (one) => secrets.expand(one))
  }

  async function finish(site: RebuildSite, serving: number): Promise<void> {
    const { name, index, generations } = site
    const task = await taskFor(site, serving)
    const record = { ...recordOf(name, index), serving }
    store.db.durably(() => {
      keep(name, index, undefined, `The rebuild of ${index} ended with ${nameOf(record, serving)}.`)
      repository.save(task)
    })
    await discard(site, record, standbyOf(record)).finally(() => generations.unnumber(index))
  }

  return {
    previewRebuild: (name, index, given, options) =>
      visit(name, index, async (site) => {
        const shape = shapeOf(given ? checkTask(given) : repository.saved(name))
        return (await planRebuild(parts, site, shape, options ?? {})).preview
      }),

    startRebuild: (name, index, given, options) =>
      step(name, index, async (site) => {
        const saved = repository.saved(name)
        const shape = shapeOf(given ? await secrets.values.keepSalts(checkTask(given)) : saved)
        const { record, spec, claim, discarded, preview } = await planRebuild(parts, site, shape, options ?? {})
        // Here, and not in the run, so that the server's refusal of the mapping leaves no rebuild behind.
        await site.ends.target.prepare(spec, { claims: [{ ...claim, since: undefined }] })
        await site.generations.number(index)

        const reload = { kind: 'reload' as const, indices: [labelOf(record, spec.generation!)] }
        if (saved.mode === 'follow') store.task(name).mailbox.post(reload)
        keep(name, index, record, `Building ${preview.names.standby} beside ${preview.names.live}.`)
        runs.obey()
        if (discarded !== undefined) await discard(site, record, discarded)
        const { keeper } = repository.control(name)
        if (keeper === 'app' && runs.status(name).state.kind === 'done') await runs.start(saved, keeper)
      }),

    swapRebuild: (name, index) =>
      step(name, index, async (site) => {
        const record = standing(site)
        const standby = standbyOf(record)
        await runs.settle(name)
        await catchUp(name, record)
        if (standby > record.serving) {
          await verifyStandby(name, index)
          await catchUp(name, record)
          await requireOwner(parts, site)
        }
        await site.generations.swap(index, standby)
        const message = `${index} now serves ${nameOf(record, standby)}.`
        keep(name, index, { ...recordOf(name, index), serving: standby }, message)
        if (isFinal(record)) await finish(site, standby)
      }),

    finishRebuild: (name, index) => step(name, index, (site) => finish(site, standing(site).serving)),
  }
}
