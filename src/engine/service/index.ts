import { join } from 'node:path'
import type { DestinationStream } from 'pino'
import { version } from '../../../package.json'
import type { DemoCalls, EngineCalls, EngineEvent } from '../api'
import { toProblem } from '../errors'
import { Store } from '../store'
import { checkTask } from '../task/check'
import { Catalog } from './catalog'
import { connectionCalls } from './connections'
import { consentCalls } from './consent'
import type { Keychain, ServiceParts } from './context'
import { designCalls } from './design'
import { diagnostics } from './diagnostics'
import { createLog, logFailure, logFile } from './log'
import { reviewTask } from './precheck-gate'
import { rebuildCalls } from './rebuild'
import { resetCalls } from './reset'
import { resumeTask } from './resume'
import { searchCalls } from './search'
import { sharingCalls } from './sharing'
import { Supervisor } from './supervisor'
import { taskCalls } from './tasks'
import { upgradeRecords } from './upgrade'
import { variableCalls } from './variables'
import { Vault } from './vault'
import { verificationCalls } from './verification'
import { Watch } from './watch'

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
  /** For a command: runs the schedules of these tasks. */
  keep(names: readonly string[]): void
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
  const catalog = new Catalog(store, () => emit({ kind: 'changed' }))
  const context: Omit<ServiceParts, 'supervisor'> = {
    store,
    log,
    secrets,
    catalog,
    emit,
    task: (name) => catalog.task(name),
    runOf: (name) => supervisor.runOf(name),
    planOptions: (name) => ({
      generations: catalog.rebuilds(name).length > 0 ? catalog.generations(catalog.task(name)) : {},
    }),
    onClose: (cleanup) => void cleanups.push(cleanup),
  }
  const supervisor: Supervisor = new Supervisor(context)
  const parts: ServiceParts = { ...context, supervisor }
  await upgradeRecords(parts)
  const watch = new Watch(parts)
  const keychain = host.keychain !== undefined
  let closing: Promise<void> | undefined

  return {
    context: parts,
    calls: {
      appInfo: async () => ({ version, keychain, now: Date.now() }),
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
    },
    subscribe(listener) {
      listeners.add(listener)
      return () => void listeners.delete(listener)
    },
    resume() {
      watch.relay()
      watch.keep((_, { keeper }) => keeper === 'app')
      for (const { name, wanted, keeper } of catalog.listControls()) {
        if (wanted === 'running' && keeper === 'app') resumeTask(parts, name).catch(logFailure(log, name))
      }
    },
    keep: (names) => watch.keep((name) => names.includes(name)),
    wake() {
      supervisor.wake()
      watch.tick()
    },
    close: () =>
      (closing ??= (async () => {
        await Promise.allSettled([watch.close(), supervisor.close(), ...cleanups.map(async (cleanup) => cleanup())])
        store.close()
      })()),
  }
}
