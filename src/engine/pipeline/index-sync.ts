import type { RowKey } from '../model/plan'
import type { Destination, IndexRequest } from '../model/target'
import type { Extras, IndexCheckpoint, SweepScope } from '../store/checkpoint'
import type { TableSync } from './table-sync'
import type { Ticket } from './work-tracker'
import { IndexBuffer } from './write-queue'

/** Where a write came from. Ticks order the states of a row. */
export interface WriteOrigin {
  sync: TableSync
  rowKey: RowKey
  linked: boolean
  tick: number
  /** It removes or redacts a document that no row makes today, and so says nothing of any reject. */
  aside?: true
}

/** A search of the index for documents whose rows have gone. */
export interface Sweep {
  datasets: Set<string>
  where?: { field: string; values: Set<string | number> }
  ticket: Ticket
  notBefore: number
  begun: boolean
}

export function scopeOf({ datasets, where }: Sweep): SweepScope {
  return { feeds: [...datasets], where: where && { field: where.field, values: [...where.values] } }
}

/** What a plan says of one index. */
export interface OpenedIndex {
  spec: IndexRequest
  destination: Destination
  /** For people: the name, or a standby generation's. */
  label: string
  /** A table that belongs here could not be planned, so a document that no sync knows may still be right. */
  incomplete: boolean
  /** As in the checkpoint. */
  since?: number
}

/** One index, with the tables that fill it and its unacknowledged writes. */
export class IndexSync extends IndexBuffer<WriteOrigin> {
  /** By dataset id. */
  readonly syncs = new Map<string, TableSync>()
  readonly sweeps = new Set<Sweep>()
  /** As in the checkpoint. */
  extras?: Extras
  private readonly counts = { scans: 0, rejects: 0 }

  constructor(private opened: OpenedIndex) {
    super(opened.destination)
  }

  get spec(): IndexRequest {
    return this.opened.spec
  }

  get label(): string {
    return this.opened.label
  }

  get incomplete(): boolean {
    return this.opened.incomplete
  }

  get since(): number | undefined {
    return this.opened.since
  }

  /** Whether any of its tables is being scanned. */
  get scanning(): boolean {
    return this.counts.scans > 0
  }

  get rejects(): number {
    return this.counts.rejects
  }

  /** For its tables, whose sums these are. */
  count(what: 'scans' | 'rejects', change: number): void {
    this.counts[what] += change
  }

  reopen(opened: OpenedIndex): void {
    this.opened = opened
    this.destination = opened.destination
  }

  /** Whether every table that belongs here is running, and passes the test. */
  every(test: (sync: TableSync) => boolean = () => true): boolean {
    return !this.incomplete && [...this.syncs.values()].every((sync) => sync.active && test(sync))
  }

  checkpoint(): IndexCheckpoint {
    const running = [...this.syncs].filter(([, sync]) => sync.active)
    return {
      name: this.destination.name,
      since: this.since,
      generation: this.destination.replacement?.generation,
      extras: this.extras && { ...this.extras },
      incomplete: !this.every() || undefined,
      feeds: Object.fromEntries(running.map(([id, sync]) => [id, sync.checkpoint()])),
      sweeps: [...this.sweeps].map(scopeOf),
    }
  }
}
