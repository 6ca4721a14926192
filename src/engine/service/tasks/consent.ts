import type { Consent, ConsentCalls, Finding, Problem } from '../../api'
import { MillraceError, problem } from '../../errors'
import { withConsents } from '../../ownership/policy'
import { errorsOf } from '../../summaries/precheck'
import { checkTask } from '../../task/check'
import type { ServiceParts } from '../context'
import { precheck } from '../precheck'
import { PrecheckRefusal } from '../precheck/gate'

const CHOICES = { keep: 'write into', own: 'own', empty: 'empty', recreate: 'recreate' }

/** The task need not be saved yet: one from a file is saved when it first starts. */
export function giveConsents({ store }: ServiceParts, name: string, consents: readonly Consent[]): void {
  if (consents.length === 0) return
  const kept = store.task(name)
  store.db.durably(() => {
    kept.changeIdentity((identity) => ({ consents: withConsents(identity, consents) }))
    for (const [choice, words] of Object.entries(CHOICES)) {
      const indices = consents.filter((consent) => consent.choice === choice).map(({ index }) => index)
      if (indices.length > 0) kept.timeline.add('warning', `Consent was given to ${words} ${indices.join(', ')}.`)
    }
    kept.mailbox.post({ kind: 'reopen' })
  })
}

function obstacleOf(finding: Finding | undefined): Problem | undefined {
  return finding && problem('index-occupied', finding.title, finding.remedy)
}

export function consentCalls(parts: ServiceParts): ConsentCalls {
  return {
    async reviewConsent(given, choice, names) {
      const task = checkTask(given)
      const today = await precheck(parts, task, { trial: 'none' })
      if (!today.ok && today.indices.length === 0) throw new PrecheckRefusal(task.name, today)
      const unknown = names?.find((name) => !today.indices.some((index) => index.name === name))
      if (unknown !== undefined) throw new MillraceError('not-found', `Task "${task.name}" has no index ${unknown}.`)
      const waiting = today.indices.filter(({ action }) => action === 'refuse').map(({ name }) => name)
      const only = names ?? (waiting.length > 0 ? waiting : undefined)
      const result = choice ? await precheck(parts, task, { choice, trial: 'none' }) : today
      const indices = result.indices.filter(({ name, question }) => question && (only?.includes(name) ?? true))
      const errors = choice ? errorsOf(result) : []
      const obstacle = obstacleOf(errors.find(({ subject }) => indices.some(({ name }) => name === subject)))
      return { cluster: result.cluster, indices, obstacle }
    },
    giveConsents: async (name, consents) => giveConsents(parts, name, consents),
  }
}
