import { randomBytes } from 'node:crypto'
import { createConnection } from 'mysql2/promise'
import type { DemoCalls, DemoState } from '../api'
import { toProblem } from '../errors'
import type { Service } from '../service'
import { dockerProvider } from './docker'
import { LOOPBACK } from './local/daemon'
import { nativeProvider } from './native'
import type { DemoServer, Provider } from './provider'
import { createShop, trade } from './shop'
import { Traces } from './traces'

export interface Demo {
  calls: DemoCalls
  close(): Promise<void>
}

async function chooseProvider(): Promise<Provider> {
  return (process.env.MILLRACE_DEMO !== 'native' && (await dockerProvider())) || nativeProvider
}

async function idleState(): Promise<DemoState> {
  try {
    return { kind: 'off', installs: await (await chooseProvider()).installs() }
  } catch (error) {
    return { kind: 'unavailable', problem: toProblem(error) }
  }
}

/** Runs the demo until the signal or a failure, then removes all that it made. */
async function play(
  service: Service,
  traces: Traces,
  signal: AbortSignal,
  report: (state: DemoState) => void,
): Promise<void> {
  const provider = await chooseProvider()
  const password = randomBytes(18).toString('hex')
  const downloads = (await provider.installs()).length > 0
  report({ kind: 'starting', step: `${downloads ? 'Downloading and starting' : 'Starting'} MariaDB and OpenSearch` })
  const starts = [provider.mariadb(password, signal), provider.opensearch(signal)] as const
  const started = Promise.allSettled(starts)
  const remove = (start: PromiseSettledResult<DemoServer>): unknown =>
    start.status === 'fulfilled' && start.value.remove()
  try {
    const { port } = await starts[0]
    const root = await createConnection({ host: LOOPBACK, port, user: 'root', password, multipleStatements: true })
    // A lost connection fails the next statement too, which reports it.
    root.on('error', () => {})
    report({ kind: 'starting', step: 'Filling the shop' })
    await createShop(root)
    report({ kind: 'starting', step: 'Waiting for OpenSearch' })
    const url = `http://${LOOPBACK}:${(await starts[1]).port}`
    const task = await traces.add(
      { kind: 'mysql', host: LOOPBACK, port, user: 'reader' },
      { kind: 'elasticsearch', url },
    )
    await service.calls.startTask(task)
    report({ kind: 'running', task })
    await trade(root, signal)
  } finally {
    await traces.remove().finally(async () => Promise.all((await started).map(remove)))
  }
}

export async function openDemo(service: Service, stateDir: string): Promise<Demo> {
  const traces = new Traces(service.calls, stateDir)
  await traces.remove()
  let state: DemoState | undefined
  let playing: { stop: AbortController; ended: Promise<void> } | undefined

  function report(next: DemoState): void {
    state = next
    service.context.emit({ kind: 'demo', state })
  }

  async function close(): Promise<void> {
    playing?.stop.abort()
    await playing?.ended
    state = undefined
  }

  return {
    close,
    calls: {
      demoState: async () => state ?? idleState(),
      async startDemo() {
        if (playing) return
        const stop = new AbortController()
        report({ kind: 'starting', step: 'Looking for servers' })
        const ended = play(service, traces, stop.signal, report)
          .catch((error: unknown) => {
            if (!stop.signal.aborted) report({ kind: 'failed', problem: toProblem(error) })
          })
          .finally(() => (playing = undefined))
        playing = { stop, ended }
      },
      async stopDemo() {
        await close()
        service.context.emit({ kind: 'demo', state: await idleState() })
      },
    },
  }
}
