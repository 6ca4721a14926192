/**
 * The one contract between the engine and its clients; types only.
 *
 * It travels by birpc: as structured clones over a MessagePort, or as JSON over the WebSocket at `/engine`, where
 * `undefined` in an argument list arrives as null. A call that fails rejects with a plain `Problem`.
 */
import type { AppCalls } from './app'
import type { ConnectionCalls } from './connections'
import type { ConsentCalls } from './consent'
import type { DemoCalls, DemoState } from './demo'
import type { DesignCalls } from './design'
import type { ForegroundCalls } from './foreground'
import type { SearchCalls } from './search'
import type { TaskStatus } from './status'
import type { TaskCalls } from './tasks'
import type { VariableCalls } from './variables'
import type { Verification, VerificationCalls } from './verification'

export type * from './app'
export type * from './capabilities'
export type * from './connections'
export type * from './consent'
export type * from './demo'
export type * from './design'
export type * from './foreground'
export type * from './search'
export type * from './shell'
export type * from './status'
export type * from './tasks'
export type * from './variables'
export type * from './verification'
export type { ErrorCode, Problem } from '../errors'
export type { Finding, Hop } from '../errors/finding'
export type { LogPoint, ServerInfo } from '../model/source'
export type { Column, ColumnKind, ForeignKey, TableRef, TableSchema, TableSummary } from '../model/table'
export type { Proposal, ProposedField, Unsearchable } from '../model/target'
export type * from '../model/task'

export type EngineCalls = AppCalls &
  ConnectionCalls &
  ConsentCalls &
  DemoCalls &
  DesignCalls &
  ForegroundCalls &
  SearchCalls &
  TaskCalls &
  VariableCalls &
  VerificationCalls

export type EngineEvent =
  /** About once a second for each running task, and on every change of state. */
  | { kind: 'status'; status: TaskStatus }
  /** Tasks or connections were added, changed or removed: list them again. */
  | { kind: 'changed' }
  | { kind: 'verification'; verification: Verification }
  /** A line from custom code, during `previewRow`. */
  | { kind: 'printed'; line: string }
  | { kind: 'demo'; state: DemoState }

/** What the engine calls on a client. It expects no answer. */
export interface ClientCalls {
  notify(event: EngineEvent): void
}
