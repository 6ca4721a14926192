/** The entry of the utility process. */
import { createBirpc } from 'birpc'
import type { MessagePortMain } from 'electron'
import type { TaskStatus } from '../engine/api'
import { toProblem } from '../engine/errors'
import { type Engine, startEngine } from '../host/engine'
import { serveEngine } from '../host/serve'
import type { EngineControl, MainCalls, TaskActivity } from './control'

let engine: Engine | undefined

// Electron only warns of these, and an engine in an unknown state is better restarted.
process.on('unhandledRejection', (reason) => {
  throw reason
})
process.on('uncaughtException', (error) => {
  engine?.context.log.fatal({ stack: error?.stack }, 'The engine crashed')
  process.exit(1)
})

function activityOf({ name, state, tables }: TaskStatus): TaskActivity {
  const loading = tables.some(({ phase }) => phase === 'loading' || phase === 'sweeping')
  return { name, state: state.kind, loading, ...(state.kind === 'failed' && { problem: state.problem }) }
}

async function reportActivity({ calls, subscribe }: Engine): Promise<void> {
  let tasks = new Map<string, TaskActivity>()
  let reported = ''
  function report(): void {
    const text = JSON.stringify([...tasks.values()])
    if (text !== reported) void main.activity([...tasks.values()])
    reported = text
  }
  async function list(): Promise<void> {
    tasks = new Map((await calls.listTasks()).map(({ status }) => [status.name, activityOf(status)]))
    report()
  }
  subscribe((event) => {
    // The window shows why a listing failed; the tray keeps what it knew.
    if (event.kind === 'changed') list().catch(() => {})
    if (event.kind !== 'status') return
    tasks.set(event.status.name, activityOf(event.status))
    report()
  })
  await list()
}

function serveWindow(port: MessagePortMain): void {
  const hangUp = serveEngine(engine!, {
    post: (message) => port.postMessage(message),
    on: (receive) => port.on('message', ({ data }) => receive(data)),
  })
  port.once('close', hangUp).start()
}

const control: EngineControl = {
  async start(stateDir, hasKeychain) {
    const keychain = { get: main.getSecret, set: main.setSecret, delete: main.deleteSecret }
    try {
      engine = await startEngine({ stateDir, keychain: hasKeychain ? keychain : undefined })
      await reportActivity(engine)
      return undefined
    } catch (error) {
      return toProblem(error)
    }
  },
  wake: () => engine?.wake(),
  close: async () => engine?.close(),
}

const main = createBirpc<MainCalls, EngineControl>(control, {
  post: (message) => process.parentPort.postMessage(message),
  on: (receive) =>
    process.parentPort.on('message', ({ data, ports: [port] }) => (port ? serveWindow(port) : receive(data))),
  eventNames: ['activity'],
  // The keychain may be waiting for the user to unlock it.
  timeout: -1,
})
