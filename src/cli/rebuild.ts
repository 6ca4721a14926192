import { isDeepStrictEqual } from 'node:util'
import type { Rebuild, RebuildOptions, RebuildPreview } from '../engine/api'
import type { EngineClient } from '../host/embedded'
import { table, tell } from './output'
import { type CommonOptions, EXIT, print, withTask } from './session'

interface StartOptions extends CommonOptions, RebuildOptions {
  dryRun?: boolean
}

function describe({ index, names, phase, blockers, final, rollbackLoss }: Rebuild): string {
  const next = phase === 'building' ? 'swap' : 'roll back'
  const readiness = blockers.length > 0 ? blockers : [`Ready to ${next}, or to finish.`]
  const warning = final && phase === 'building' ? `The swap deletes the old ${index}, with no rollback.` : rollbackLoss
  return [`${index}: ${names.live} is live, and ${names.standby} is the standby.`, ...readiness, warning ?? '']
    .join(' ')
    .trimEnd()
}

function describePreview(preview: RebuildPreview, { newMapping }: RebuildOptions): string {
  const { names, differences, aliases, outdated, discards, rollbackLimit } = preview
  const rows = differences.map(({ name, from, to }) => [name, from ?? '(none)', to ?? '(none)'])
  const lines = [
    `${names.standby} takes over the mapping and the settings of ${names.live}${rows.length > 0 ? ', except for these:' : '. Nothing differs.'}`,
    rows.length > 0 && table([['Field or setting', 'Now', 'After the rebuild'], ...rows]),
    aliases.length > 0 && `The swap moves these aliases, with any filter and routing: ${aliases.join(', ')}.`,
    !newMapping &&
      outdated.length > 0 &&
      `Searches go on missing values in ${outdated.join(', ')}. --new-mapping gives them today's default mapping.`,
    discards && `The rebuild starts again, and ${discards} is deleted.`,
    rollbackLimit,
  ]
  return lines.filter(Boolean).join('\n')
}

async function report(
  { calls }: EngineClient,
  name: string,
  options: CommonOptions,
  more: object = {},
): Promise<number> {
  const rebuilds = await calls.listRebuilds(name)
  print(options, { rebuilds, ...more }, rebuilds.map(describe).join('\n') || `${name} is rebuilding nothing.`)
  return EXIT.clean
}

export function rebuildStatus(reference: string, options: CommonOptions): Promise<number> {
  return withTask(reference, options, async (engine, { name }) => report(engine, name, options))
}

/** The file holds the new definition. It is saved only once every index that it changes has a generation for it. */
export function startRebuild(reference: string, indices: string[], options: StartOptions): Promise<number> {
  return withTask(reference, options, async (engine, task) => {
    const chosen = { newMapping: options.newMapping }
    const previews: RebuildPreview[] = []
    for (const index of indices) previews.push(await engine.calls.previewRebuild(task.name, index, task, chosen))
    const text = previews.map((preview) => describePreview(preview, options)).join('\n\n')
    if (options.dryRun) {
      print(options, { previews }, `${text}\nNothing was changed.`)
      return EXIT.clean
    }
    if (!options.json) print(options, undefined, text)
    for (const index of indices) await engine.calls.startRebuild(task.name, index, task, chosen)
    await engine.calls.applyRules(task.name)
    return report(engine, task.name, options, { previews })
  })
}

export function swapRebuild(
  wanted: Rebuild['phase'],
  reference: string,
  index: string,
  options: CommonOptions,
): Promise<number> {
  return withTask(reference, options, async (engine, { name }) => {
    const rebuild = (await engine.calls.listRebuilds(name)).find((one) => one.index === index)
    // One call does both, so a repeated command must not undo the first.
    if (rebuild?.phase !== wanted) await engine.calls.swapRebuild(name, index)
    if (rebuild?.rollbackLoss && wanted === 'building')
      tell(`${index} lacks the rows that ${rebuild.names.standby} rejected. To see them: millrace rejects list ${name}`)
    return report(engine, name, options)
  })
}

export function finishRebuild(reference: string, index: string, options: CommonOptions): Promise<number> {
  return withTask(reference, options, async (engine, task) => {
    await engine.calls.finishRebuild(task.name, index)
    if (!isDeepStrictEqual(task.tables, (await engine.calls.savedTask(task.name)).tables)) {
      tell(
        `The task's definition has changed to fit the generation that stays. To see it: millrace export ${task.name}`,
      )
    }
    return report(engine, task.name, options)
  })
}
