import type { DestinationStream, Logger } from 'pino'
import { MillraceError } from '../engine/errors'
import { createService, type Keychain, type Service } from '../engine/service'

/** All that a command has of the engine: the app's calls and events, and the log that they share. */
export interface EngineClient extends Pick<Service, 'calls' | 'subscribe' | 'close'> {
  log: Logger
}

/** Opened at its first use: most commands never need it, and it may ask to be unlocked. */
function keychainOnDemand(): Keychain {
  let opening: Promise<Keychain | undefined> | undefined
  const open = async (): Promise<Keychain> => {
    const keychain = await (opening ??= import('./keychain').then(({ openKeychain }) => openKeychain()))
    if (!keychain) throw new MillraceError('unsupported', 'This machine has no keychain.')
    return keychain
  }
  return {
    get: async (account) => (await open()).get(account),
    set: async (account, secret) => (await open()).set(account, secret),
    delete: async (account) => (await open()).delete(account),
  }
}

/** An engine in this process, which reads variables from its environment and starts no task by itself. */
export async function embedEngine(stateDir: string, logTo?: DestinationStream): Promise<EngineClient> {
  const { calls, subscribe, close, context } = await createService({ stateDir, keychain: keychainOnDemand(), logTo })
  context.secrets.values.readFrom(process.env)
  return { calls, subscribe, close, log: context.log }
}
