import { setTimeout as sleep } from 'node:timers/promises'
import type { Keychain } from '../engine/service/context'

const SERVICE = 'Millrace'
const PROBE_LIMIT_MS = 15_000

/** The operating system's keychain, or undefined where none answers. Nothing stands in for it. */
export async function openKeychain(): Promise<Keychain | undefined> {
  try {
    // keytar throws on import where libsecret is missing, and on first use where no Secret Service runs.
    const { default: keytar } = await import('keytar')
    const answered = await Promise.race([
      keytar.getPassword(SERVICE, 'probe').then(() => true),
      sleep(PROBE_LIMIT_MS, false, { ref: false }),
    ])
    if (!answered) return undefined
    return {
      get: async (account) => (await keytar.getPassword(SERVICE, account)) ?? undefined,
      set: (account, secret) => keytar.setPassword(SERVICE, account, secret),
      delete: async (account) => void (await keytar.deletePassword(SERVICE, account)),
    }
  } catch {
    return undefined
  }
}
