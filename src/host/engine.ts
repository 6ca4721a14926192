import type { EngineCalls } from '../engine/api'
import { openDemo } from '../engine/demo'
import { toProblem } from '../engine/errors'
import { createService, type Service, type ServiceHost } from '../engine/service'
import { moveSaltsToKeychain } from '../engine/service/tasks/upgrade'

/** The service and the demo together: all that a window can call. */
export interface Engine extends Pick<Service, 'subscribe' | 'wake' | 'close' | 'context'> {
  calls: EngineCalls
}

/** Starts the engine, and with it the tasks that were running when it last ended. */
export async function startEngine(host: ServiceHost): Promise<Engine> {
  const service = await createService(host)
  await moveSaltsToKeychain(service.context).catch((error: unknown) =>
    service.context.log.warn(`The salts were not all moved to the keychain. ${toProblem(error).message}`),
  )
  const demo = await openDemo(service, host.stateDir)
  service.resume()
  return {
    calls: { ...service.calls, ...demo.calls },
    context: service.context,
    subscribe: (listener) => service.subscribe(listener),
    wake: () => service.wake(),
    async close() {
      try {
        await demo.close()
      } finally {
        await service.close()
      }
    },
  }
}
