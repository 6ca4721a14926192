import { EventEmitter } from 'node:events'
import { type BirpcReturn, createBirpc } from 'birpc'
import type { MessagePortMain, UtilityProcess } from 'electron'
import type { Problem } from '../engine/api'
import type { Keychain } from '../engine/service/context'
import type { EngineControl, MainCalls, TaskActivity } from './control'

const FIRST_DELAY_MS = 250
const LONGEST_DELAY_MS = 30_000
/** An engine that lived this long is taken to have been healthy. */
const STEADY_MS = 60_000
const CLOSE_LIMIT_MS = 20_000

export interface SupervisorOptions {
  fork(): UtilityProcess
  stateDir: string
  keychain: Promise<Keychain | undefined>
}

interface Events {
  up: []
  down: []
  /** It could not start, and is tried again. */
  trouble: [Problem]
  activity: [TaskActivity[]]
}

/** Keeps an engine process alive. */
export class Supervisor extends EventEmitter<Events> {
  state: 'starting' | 'up' | 'down' | 'closed' = 'starting'
  private current?: { child: UtilityProcess; control: BirpcReturn<EngineControl, MainCalls> }
  private failures = 0
  private restart?: NodeJS.Timeout

  constructor(private readonly options: SupervisorOptions) {
    super()
  }

  start(): void {
    const { fork, stateDir, keychain } = this.options
    const child = fork()
    const born = Date.now()
    const control = createBirpc<EngineControl, MainCalls>(
      {
        getSecret: async (account) => (await keychain)?.get(account),
        setSecret: async (account, secret) => (await keychain)?.set(account, secret),
        deleteSecret: async (account) => (await keychain)?.delete(account),
        activity: (tasks) => void this.emit('activity', tasks),
      },
      {
        post: (message) => child.postMessage(message),
        on: (receive) => child.on('message', receive),
        eventNames: ['wake'],
        timeout: -1,
      },
    )
    this.current = { child, control }

    // The exit code says nothing: Electron reports 0 for a process that was killed.
    child.once('exit', () => {
      control.$close()
      this.current = undefined
      if (this.state === 'closed') return
      this.state = 'down'
      this.emit('down')
      if (Date.now() - born > STEADY_MS) this.failures = 0
      this.restart = setTimeout(() => this.start(), Math.min(FIRST_DELAY_MS * 2 ** this.failures++, LONGEST_DELAY_MS))
    })

    keychain
      .then((found) => control.start(stateDir, found !== undefined))
      .then((problem) => {
        if (this.state === 'closed') return
        if (problem) {
          this.emit('trouble', problem)
          child.kill()
        } else {
          this.state = 'up'
          this.emit('up')
        }
      })
      .catch(() => child.kill())
  }

  /** Only while it is up. */
  connect(port: MessagePortMain): void {
    this.current?.child.postMessage(null, [port])
  }

  wake(): void {
    void this.current?.control.wake()
  }

  async close(): Promise<void> {
    this.state = 'closed'
    clearTimeout(this.restart)
    if (!this.current) return
    const { child, control } = this.current
    await new Promise((resolve) => {
      setTimeout(resolve, CLOSE_LIMIT_MS).unref()
      control.close().then(resolve, resolve)
    })
    child.kill()
  }
}
