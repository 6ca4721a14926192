import { type ChannelOptions, createBirpc } from 'birpc'
import type { ClientCalls } from '../engine/api'
import { MillraceError, toProblem } from '../engine/errors'
import type { Engine } from './engine'

type Call = (...args: unknown[]) => Promise<unknown>

/** Answers one client's calls and sends it the engine's events. Gives the function that hangs up. */
export function serveEngine(
  engine: Pick<Engine, 'calls' | 'subscribe' | 'context'>,
  channel: ChannelOptions,
): () => void {
  const { log } = engine.context
  const calls = new Map(Object.entries(engine.calls) as [string, Call][])

  async function answer(method: string, args: unknown[]): Promise<unknown> {
    try {
      const call = calls.get(method)
      if (!call) throw new MillraceError('bad-request', `The engine has no call named ${method}.`)
      // JSON turns a left-out argument into null, and no call takes null.
      return await call(...args.map((arg) => arg ?? undefined))
    } catch (error) {
      // An error's other fields may hold a request, and with it a secret.
      if (!(error instanceof MillraceError)) log.error({ method, stack: (error as Error)?.stack }, 'A call failed')
      throw toProblem(error)
    }
  }

  const rpc = createBirpc<ClientCalls, object>(
    {},
    {
      ...channel,
      eventNames: ['notify'],
      resolver:
        (method) =>
        (...args: unknown[]) =>
          answer(method, args),
    },
  )
  const unsubscribe = engine.subscribe((event) => {
    rpc.notify(event).catch((error: Error) => log.warn({ stack: error.stack }, 'An event was not sent'))
  })
  return () => {
    unsubscribe()
    rpc.$close()
  }
}
