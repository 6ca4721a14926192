import type { Choice, IndexOutlook } from '../engine/api'
import { MillraceError } from '../engine/errors'
import { count, plural, table } from './output'
import { type CommonOptions, EXIT, print, withTask } from './session'

export interface ConsentFlags extends CommonOptions {
  to?: Choice
  index?: string[]
  yes?: boolean
}

function lineOf({ name, action, loss }: IndexOutlook): string[] {
  const lost = loss ? `${loss.approximate ? 'about ' : ''}${count(loss.lost)} of ${count(loss.documents)}` : 'none'
  return [name, action, lost]
}

export function consent(reference: string, options: ConsentFlags): Promise<number> {
  return withTask(reference, options, async ({ calls }, task) => {
    const { to: choice, yes = false } = options
    const { cluster, indices, obstacle } = await calls.reviewConsent(task, choice, options.index)
    if (obstacle) throw MillraceError.from(obstacle)
    const consents = choice ? indices.flatMap((index) => index.consent ?? []) : []
    if (yes) await calls.giveConsents(task.name, consents)
    const given = yes && consents.length > 0
    const listed = choice ? table([['Index', 'Choice', 'Documents to delete'], ...indices.map(lineOf)]) : ''
    const closing = !choice
      ? 'Choose with --to keep, own, empty or recreate.'
      : given
        ? `Consent is given for ${plural(consents.length, 'index', 'indices')}. The task carries it out now, or at its next start.`
        : 'Nothing was changed. Add --yes to consent to this list.'
    const text = [`On ${cluster}:`, ...indices.map(({ question }) => `  ${question}`), listed, closing].filter(Boolean)
    print(options, { cluster, indices, given }, indices.length > 0 ? text.join('\n') : 'No index waits for a consent.')
    return EXIT.clean
  })
}

export function rename(reference: string, newName: string, options: CommonOptions): Promise<number> {
  return withTask(reference, options, async ({ calls }, { name }, file) => {
    const { task } = await calls.renameTask(name, newName)
    const reminder = file ? ` Change the name in ${reference} too.` : ''
    print(options, { name: task.name }, `"${name}" is now "${task.name}".${reminder}`)
    return EXIT.clean
  })
}
