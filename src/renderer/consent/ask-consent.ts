import { shallowRef } from 'vue'

/** What ConsentDialog is asking about at present. Without `indices`, every index that has a choice to make. */
export const asked = shallowRef<{ task: string; indices?: string[]; answer(given: boolean): void }>()

/** Asks what becomes of the documents in a saved task's indices. False if the user cancels. */
export function askConsent(task: string, indices?: string[]): Promise<boolean> {
  asked.value?.answer(false)
  return new Promise((answer) => (asked.value = { task, indices, answer }))
}
