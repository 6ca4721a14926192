import { shallowRef } from 'vue'
import type { DraftTask, MissingSecret, SecretName } from '../../engine/api'
import { engine } from '../engine-client/client'
import { addressOf, type Spec } from './presets'

export function secretLabel(spec: Spec, secret: SecretName): string {
  if (secret === 'apiKey') return `API key for ${addressOf(spec)}`
  if (secret === 'password') return `Password for ${spec.user} at ${addressOf(spec)}`
  return `SSH ${spec.ssh?.auth === 'key' ? 'passphrase' : 'password'} for ${spec.ssh?.user} at ${spec.ssh?.host}`
}

/** What SecretsDialog is asking for at present. */
export const question = shallowRef<{ missing: MissingSecret[]; answer(given: boolean): void }>()

/** Asks the user and hands the answers to the engine. False if the user cancels. */
export function askSecrets(missing: MissingSecret[]): Promise<boolean> {
  if (missing.length === 0) return Promise.resolve(true)
  question.value?.answer(false)
  return new Promise((answer) => (question.value = { missing, answer }))
}

let unlocking: Promise<boolean> | undefined

/** Asks for what a draft lacks. The steps of the wizard that want to connect at the same time share one question. */
export function unlockDraft(task: DraftTask): Promise<boolean> {
  return (unlocking ??= engine
    .missingSecrets(task)
    .then(askSecrets)
    .finally(() => (unlocking = undefined)))
}
