import type { Problem } from '../errors'

export type DemoState =
  /** `installs` lists what a start would download or install, for the user to agree to. */
  | { kind: 'off'; installs: string[] }
  | { kind: 'unavailable'; problem: Problem }
  | { kind: 'starting'; step: string }
  | { kind: 'running'; task: string }
  | { kind: 'failed'; problem: Problem }

export interface DemoCalls {
  demoState(): Promise<DemoState>
  /** Calling it is consent to `installs`. `demo` events follow. */
  startDemo(): Promise<void>
  /** Removes its task, its servers and their data. */
  stopDemo(): Promise<void>
}
