import type { Rebuild } from '../engine/api'
import type { Service } from '../engine/service'
import { reshaped, same, shapeOf } from '../engine/service/catalog'
import { checkChange } from '../engine/service/precheck-gate'
import { describeRebuilds } from '../engine/service/rebuild'
import { tell } from './output'
import { type CommonOptions, EXIT, print, withTask } from './session'

function describe({ index, live, standby, phase, blockers }: Rebuild): string {
  const next = phase === 'building' ? 'swap' : 'roll back'
  const readiness = blockers.length > 0 ? blockers.join(' ') : `Ready to ${next}, or to finish.`
  return `${index}: generation ${live} is live, and ${standby} is the standby. ${readiness}`
}

function report({ context }: Service, name: string, options: CommonOptions): number {
  const rebuilds = describeRebuilds(context.catalog.rebuilds(name), context.supervisor.status(name))
  print(options, { rebuilds }, rebuilds.map(describe).join('\n') || `${name} is rebuilding nothing.`)
  return EXIT.clean
}

export function rebuildStatus(reference: string, options: CommonOptions): Promise<number> {
  return withTask(reference, options, async (service, { name }) => report(service, name, options))
}

/** The file holds the new definition. It is saved only once every index that it changes has a generation for it. */
export function startRebuild(reference: string, indices: string[], options: CommonOptions): Promise<number> {
  return withTask(reference, options, async (service, task) => {
    const { catalog, supervisor } = service.context
    for (const index of indices) await service.calls.startRebuild(task.name, index, task)
    const saved = catalog.saved(task.name)
    await checkChange(service.context, reshaped(saved, task), saved)
    catalog.save(reshaped(saved, task))
    await supervisor.settle(task.name)
    return report(service, task.name, options)
  })
}

export function swapRebuild(
  wanted: Rebuild['phase'],
  reference: string,
  index: string,
  options: CommonOptions,
): Promise<number> {
  return withTask(reference, options, async (service, { name }) => {
    const { catalog, supervisor } = service.context
    const rebuild = describeRebuilds(catalog.rebuilds(name), supervisor.status(name)).find((one) => one.index === index)
    // One call does both, so a repeated command must not undo the first.
    if (rebuild?.phase !== wanted) await service.calls.swapRebuild(name, index)
    return report(service, name, options)
  })
}

export function finishRebuild(reference: string, index: string, options: CommonOptions): Promise<number> {
  return withTask(reference, options, async (service, task) => {
    await service.calls.finishRebuild(task.name, index)
    if (!same(shapeOf(task), shapeOf(service.context.catalog.saved(task.name)))) {
      tell(
        `The task's definition has changed to fit the generation that stays. To see it: millrace export ${task.name}`,
      )
    }
    return report(service, task.name, options)
  })
}
