import { count, plural } from '../../util/words'
import type { Host } from './host'

const FIRST_PAUSE_MS = 60_000
const LONGEST_PAUSE_MS = 24 * 3600_000
const MOST_NAMED = 3

/** Tells the timeline of the first repair at once. While more keep coming, it sums them up at ever longer intervals. */
export class RepairLog {
  private readonly byIndex = new Map<string, number>()
  private kinds = { missing: 0, different: 0, extra: 0 }
  private pauseMs = 0
  private toldAt = 0

  constructor(private readonly host: Pick<Host, 'clock' | 'note'>) {}

  add(index: string, kind: keyof RepairLog['kinds'], some = 1): void {
    if (some === 0) return
    this.kinds[kind] += some
    this.byIndex.set(index, (this.byIndex.get(index) ?? 0) + some)
  }

  tick(): void {
    const now = this.host.clock.now()
    if (now < this.toldAt + this.pauseMs) return
    this.pauseMs = this.byIndex.size > 0 ? Math.min(LONGEST_PAUSE_MS, Math.max(FIRST_PAUSE_MS, this.pauseMs * 4)) : 0
    this.toldAt = now
    this.flush()
  }

  flush(): void {
    if (this.byIndex.size === 0) return
    const total = [...this.byIndex.values()].reduce((sum, some) => sum + some)
    const kinds = Object.entries(this.kinds).flatMap(([kind, some]) => (some > 0 ? `${count(some)} ${kind}` : []))
    const names = [...this.byIndex].sort((one, other) => other[1] - one[1]).map(([name]) => name)
    const more = names.splice(MOST_NAMED).length
    const where = names.join(', ') + (more > 0 ? ` and ${count(more)} more` : '')
    this.host.note('warning', `The self-check repaired ${plural(total, 'document')} in ${where}: ${kinds.join(', ')}.`)
    this.byIndex.clear()
    this.kinds = { missing: 0, different: 0, extra: 0 }
  }
}
