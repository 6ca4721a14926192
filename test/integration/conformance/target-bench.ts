import { afterAll } from 'vitest'
import { KeyText } from '../../../src/engine/documents/keys'
import type { Column } from '../../../src/engine/model/table'
import type {
  Destination,
  FieldSpec,
  IndexSpec,
  ScanOptions,
  Stored,
  WriteFailure,
} from '../../../src/engine/model/target'
import type { FieldOptions, TargetSpec } from '../../../src/engine/model/task'
import { targetConnector } from '../../../src/engine/targets/registry'
import { uniqueName } from '../../rig'
import { admitted, type TestTarget as Target } from '../admitted'

export function field(name: string, column: Partial<Column> = {}, options: FieldOptions = {}): FieldSpec {
  const kind = column.kind ?? 'text'
  return { name, column: { name, kind, sqlType: kind, nullable: true, ...column }, options, inputs: [] }
}

export const integer = (name: string, options?: FieldOptions): FieldSpec =>
  field(name, { kind: 'integer', bits: 64 }, options)

/** Ids are made from the first `keyed` fields, as the planner makes them. */
export function indexOf(name: string, fields: FieldSpec[], keyed = 0): IndexSpec {
  const parts = fields.slice(0, keyed)
  const index = { name, fields, open: false, settings: { shards: 1, replicas: 0 } }
  if (keyed === 0) return index
  const text = new KeyText(
    parts.map(({ column }) => column),
    parts.map((_, at) => at),
  )
  const names = parts.map((part) => part.name)
  return { ...index, key: { fields: names, parse: (id) => text.parse(id), format: (key) => text.of(key) } }
}

export async function scanAll(destination: Destination, options?: ScanOptions): Promise<Stored[]> {
  await destination.refresh()
  const all: Stored[] = []
  for await (const page of destination.scan(options)) all.push(...page)
  return all
}

/** Opens targets and names indices for a suite, and clears them away after it. */
export class TargetBench {
  private readonly names: string[] = []
  private readonly targets: Target[] = []
  private last = 0

  constructor(
    readonly spec: TargetSpec,
    readonly drop: (name: string) => Promise<unknown>,
  ) {
    afterAll(async () => {
      await Promise.all(this.targets.map((target) => target.close()))
      await Promise.all(this.names.map(drop))
    })
  }

  name(): string {
    return this.names[this.names.push(uniqueName('conform')) - 1]!
  }

  async open(
    changes: Partial<Pick<TargetSpec, 'existing' | 'own'>> & { url?: string } = {},
    task = uniqueName('task'),
  ): Promise<Target> {
    const spec = { ...this.spec, ...changes }
    const target = admitted((await targetConnector(spec.kind)).open(spec, task), spec, task)
    this.targets.push(target)
    return target
  }

  version(target: Target): number {
    return (this.last = Math.max(this.last + 1, Date.now() * target.traits.versionsPerMs))
  }

  /** A document is JSON text, or an object to be made into it. */
  write(
    target: Target,
    destination: Destination,
    documents: Record<string, object | string | null>,
    version = this.version(target),
  ): Promise<WriteFailure[]> {
    const writes = Object.entries(documents).map(([id, body]) => ({
      destination,
      id,
      body: body === null || typeof body === 'string' ? body : JSON.stringify(body),
    }))
    return target.write(writes, version)
  }
}
