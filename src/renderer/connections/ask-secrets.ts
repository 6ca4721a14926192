import { type Ref, shallowRef } from 'vue'
import type { DraftTask, MissingSecret, MissingValue, SecretName } from '../../engine/api'
import { engine } from '../engine-client/client'
import { addressOf, type Spec } from './presets'

export function secretLabel(spec: Spec, secret: SecretName): string {
  if (secret === 'apiKey') return `API key for ${addressOf(spec)}`
  if (secret === 'password') return `Password for ${spec.user} at ${addressOf(spec)}`
  return `SSH ${spec.ssh?.auth === 'key' ? 'passphrase' : 'password'} for ${spec.ssh?.user} at ${spec.ssh?.host}`
}

export interface Question {
  missing: MissingSecret[]
  values?: MissingValue[]
  /** The values are known, and an empty field leaves one as it is. */
  known?: boolean
  /** Takes the values that were typed, in the order of `values`. */
  keep?(typed: string[]): Promise<void>
}

/** What SecretsDialog is asking for at present. */
export const question = shallowRef<Question & { answer(given: boolean): void }>()

function ask(asked: Question): Promise<boolean> {
  if (asked.missing.length === 0 && !asked.values?.length) return Promise.resolve(true)
  question.value?.answer(false)
  return new Promise((answer) => (question.value = { ...asked, answer }))
}

/**
 * Asks for the values of a task's variables: those that are missing, or `all` but its salts. Gives the task with their
 * keys, or nothing if the user cancels.
 */
export async function askValues(
  task: DraftTask,
  { saved, all }: { saved: boolean; all?: boolean },
): Promise<DraftTask | undefined> {
  const values = await engine.missingValues(task, all)
  let answered = task
  async function keep(typed: string[]): Promise<void> {
    const answers = values
      .map((missing, at) => ({ ...missing, value: typed[at]! }))
      .filter(({ value }) => !all || value)
    const keys = await engine.saveValues(answers, saved ? task.name : undefined)
    answered = { ...task, variables: { ...task.variables, ...keys } }
  }
  return (await ask({ missing: [], values, known: all, keep })) ? answered : undefined
}

/** Asks for all that a task or a draft lacks, and hands it to the engine. False if the user cancels. */
export async function unlock(task: Ref<DraftTask>, saved: boolean): Promise<boolean> {
  const asked = task.value
  const answered = await askValues(asked, { saved })
  if (answered && answered !== asked) task.value = { ...task.value, variables: answered.variables }
  return answered !== undefined && ask({ missing: await engine.missingSecrets(answered) })
}

let unlocking: Promise<boolean> | undefined

/** The steps of the wizard that want to connect at the same time share one question. */
export function unlockDraft(task: Ref<DraftTask>): Promise<boolean> {
  return (unlocking ??= unlock(task, false).finally(() => (unlocking = undefined)))
}
