import { plural } from './output'
import { Progress } from './progress'
import { type CommonOptions, EXIT, interruptible, print, stopSignal, withTask } from './session'
import { readText } from './task-file'

/** Exits 0 with rejects too: the follower reads those rows again and lists them, and a retried pod could not help. */
export function slice(reference: string, options: CommonOptions & { plan: string; index: number }): Promise<number> {
  stopSignal()
  const logTo = new Progress(options.json ? 'json' : 'text')
  return withTask(reference, { ...options, logTo }, async (engine, { name }) => {
    const plan = await readText(options.plan)
    const result = await interruptible(engine, engine.calls.loadSlice(name, plan, options.index))
    const done = `Slice ${options.index} wrote ${plural(result.written, 'document')}, and left ${plural(result.left, 'row')} to the follower.`
    print(options, { ok: true, ...result }, result.doneBefore ? `Slice ${options.index} was done already.` : done)
    return EXIT.clean
  })
}
