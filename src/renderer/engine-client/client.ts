import { createBirpc, type BirpcReturn } from 'birpc'
import { getCurrentScope, onScopeDispose, ref, watch } from 'vue'
import type { ClientCalls, DesktopShell, EngineCalls, EngineEvent } from '../../engine/api'
import { plain } from './plain'
import { asProblem, engineDown } from './problem'
import { connectByPort, connectBySocket, type LinkListener } from './transports'

declare global {
  interface Window {
    millrace?: DesktopShell
  }
}

type Calls = Record<string, (...args: unknown[]) => Promise<unknown>>

export const link = ref<'connecting' | 'up' | 'down' | 'refused'>('connecting')

const listeners = new Set<(event: EngineEvent) => void>()
const firstAnswer = new Promise((resolve) => watch(link, resolve, { once: true }))
let rpc: BirpcReturn<Calls, ClientCalls> | undefined

function hangUp(): void {
  rpc?.$rejectPendingCalls(({ reject }) => reject(engineDown()))
  rpc?.$close()
  rpc = undefined
}

export function connectToEngine(): void {
  const notify = (event: EngineEvent): void => listeners.forEach((listener) => listener(event))
  const listener: LinkListener = {
    opened(channel) {
      hangUp()
      // No time-out: a swap or a repair takes as long as its data, and a dead engine ends every call anyway.
      rpc = createBirpc<Calls, ClientCalls>({ notify }, { ...channel, timeout: -1 })
      link.value = 'up'
    },
    closed(refused) {
      hangUp()
      link.value = refused ? 'refused' : 'down'
    },
  }
  if (window.millrace) connectByPort(window.millrace, listener)
  else connectBySocket(listener)
}

async function call(method: string, args: unknown[]): Promise<unknown> {
  // JSON would turn a left-out last argument into null.
  const sent = args.slice(0, args.findLastIndex((arg) => arg !== undefined) + 1).map(plain)
  await firstAnswer
  if (!rpc) throw engineDown()
  return rpc.$call(method, ...sent).catch((error: unknown) => Promise.reject(asProblem(error)))
}

/** Every call of the engine. One that fails rejects with a `Problem`, and at once if the engine is gone. */
export const engine = new Proxy({} as EngineCalls, {
  get:
    (_, method: string) =>
    (...args: unknown[]) =>
      call(method, args),
})

/** Listens for as long as the calling component or store lives. */
export function onEngineEvent(listener: (event: EngineEvent) => void): () => void {
  const stop = (): void => void listeners.delete(listener)
  listeners.add(listener)
  if (getCurrentScope()) onScopeDispose(stop)
  return stop
}

/** Runs now if the engine is there, and again each time that it comes back. */
export function onEngineUp(load: () => unknown): void {
  watch(link, (state) => state === 'up' && load(), { immediate: true })
}
