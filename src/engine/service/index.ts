import { join } from 'node:path'
import type { DestinationStream } from 'pino'
import { version } from '../../../package.json'
import type { DemoCalls, EngineCalls, EngineEvent } from '../api'
import { CAPABILITIES } from '../connectors/capabilities'
import { toProblem } from '../errors'
import { Store } from '../store'
import { checkTask } from '../task/check'
import { connectionCalls } from './connections'
import type { Keychain, ServiceParts } from './context'
import { designCalls } from './design'
import { diagnostics } from './diagnostics'
import { foregroundCalls } from './foreground'
import { createLog, logFailure, logFile } from './log'
import { reviewTask } from './precheck/gate'
import { rebuildCalls } from './rebuild'
import { resetCalls } from './runs/reset'
import { resumeTask } from './runs/resume'
import { RunManager } from './runs/run-manager'
import { Ticker } from './runs/ticker'
import { searchCalls } from './search'
import { variableCalls } from './secrets/variables'
import { Vault } from './secrets/vault'
import { sharingCalls } from './sharing'
import { taskCalls } from './tasks'
import { consentCalls } from './tasks/consent'
import { TaskRepository } from './tasks/task-repository'
import { upgradeRecords } from './tasks/upgrade'
import { verificationCalls } from './verification'

export type { Keychain, ServiceContext, ServiceParts } from './context'

export interface ServiceHost {
  stateDir: string
  /** Without one, secrets are held in memory. */
  keychain?: Keychain
  /** Takes JSON lines. Default: `millrace.log` in the state folder. */
  logTo?: DestinationStream
}

export interface Service {
  /** They throw `MillraceError`. */
  calls: Omit<EngineCalls, keyof DemoCalls>
  context: ServiceParts
  subscribe(listener: (event: EngineEvent) => void): () => void
  /** For the app, once: starts the tasks that were running, and from then on runs their schedules. */
  resume(): void
  /** After a sleep: reconnects at once, and runs the schedules that were missed. */
  wake(): void
  /** Stops cleanly. The app's running tasks resume at its next start. */
  close(): Promise<void>
}

export async function createService(host: ServiceHost): Promise<Service> {
  const store = new Store(host.stateDir)
  const listeners = new Set<(event: EngineEvent) => void>()
  const cleanups: (() => Promise<void> | void)[] = []
  const log = createLog(host.logTo ?? logFile(join(host.stateDir, 'millrace.log')), (line) => secrets.redact(line))
  const secrets: Vault = new Vault(store, host.keychain, (error) =>
    log.warn(`The keychain failed, so the secret is only held in memory. ${toProblem(error).message}`),
  )
  const emit = (event: EngineEvent): void => listeners.forEach((listener) => listener(event))
  const repository = new TaskRepository(store, () => emit({ kind: 'changed' }))
  const context: Omit<ServiceParts, 'runs'> = {
    store,
    log,
    secrets,
    repository,
    emit,
    task: (name) => repository.task(name),
    runOf: (name) => runs.runOf(name),
    planOptions: (name) => ({
      generations: repository.rebuilds(name).length > 0 ? repository.generations(repository.task(name)) : {},
    }),
    onClose: (cleanup) => void cleanups.push(cleanup),
  }
  const runs: RunManager = new RunManager(context)
  const parts: ServiceParts = { ...context, runs }
  await upgradeRecords(parts)
  const ticker = new Ticker(parts)
  const keychain = host.keychain !== undefined
  let closing: Promise<void> | undefined

  return {
    context: parts,
    calls: {
      appInfo: async () => ({ version, keychain, now: Date.now(), capabilities: CAPABILITIES }),
      diagnostics: async () => diagnostics(parts, keychain),
      precheck: async (task, options) => reviewTask(parts, checkTask(task), options ?? {}),
      ...consentCalls(parts),
      ...connectionCalls(parts),
      ...variableCalls(parts),
      ...designCalls(parts),
      ...taskCalls(parts),
      ...resetCalls(parts),
      ...rebuildCalls(parts),
      ...searchCalls(parts),
      ...sharingCalls(parts),
      ...verificationCalls(parts),
      ...foregroundCalls(parts, ticker),
    },
    subscribe(listener) {
      listeners.add(listener)
      return () => void listeners.delete(listener)
    },
    resume() {
      ticker.keepAppTasks()
      for (const { name, wanted, keeper } of repository.listControls()) {
        if (wanted === 'running' && keeper === 'app') resumeTask(parts, name).catch(logFailure(log, name))
      }
    },
    wake() {
      runs.wake()
      ticker.tick()
    },
    close: () =>
      (closing ??= (async () => {
        await Promise.allSettled([ticker.close(), runs.close(), ...cleanups.map(async (cleanup) => cleanup())])
        store.close()
      })()),
  }
}
