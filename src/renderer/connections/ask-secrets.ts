import { shallowRef } from 'vue'
import type { MissingSecret } from '../../engine/api'

/** What SecretsDialog is asking for at present. */
export const question = shallowRef<{ missing: MissingSecret[]; answer(given: boolean): void }>()

/** Asks the user and hands the answers to the engine. False if the user cancels. */
export function askSecrets(missing: MissingSecret[]): Promise<boolean> {
  if (missing.length === 0) return Promise.resolve(true)
  question.value?.answer(false)
  return new Promise((answer) => (question.value = { missing, answer }))
}
