import { expect, onTestFinished } from 'vitest'
import { openEnds } from '../../src/engine/connectors'
import { planTask } from '../../src/engine/plan/planner'
import { awaitRequest } from '../../src/engine/run'
import type { Repair, RunRequest } from '../../src/engine/store'
import { systemClock } from '../../src/engine/util/clock'
import { SelfCheck, type CheckedIndex, type Host } from '../../src/engine/verify/self-check'
import { unrepairedOf } from '../../src/engine/verify/self-check/positions'
import type { Replication } from '../replication'

/** A self-check beside a real run, on a clock that skips its rests. */
export class Checker implements Host {
  readonly task: string
  readonly store: Host['store']
  readonly signal = new AbortController().signal
  readonly clock = { ...systemClock, now: () => this.now }
  readonly notes: string[] = []
  readonly repairs: Repair[] = []
  now = Date.now()
  rate = 100
  working = false
  owned = true
  planned: CheckedIndex[] = []
  check!: SelfCheck

  private constructor(private readonly replication: Replication) {
    this.task = replication.task.name
    this.store = replication.store
  }

  static async beside(replication: Replication, change: Partial<CheckedIndex> = {}): Promise<Checker> {
    await replication.caughtUp()
    const checker = new Checker(replication)
    const ends = await openEnds(replication.task)
    onTestFinished(() => ends.close())
    for (const index of (await planTask(replication.task, ends)).indices) {
      const destination = (await ends.target.attach(index.spec))!
      const usual = {
        label: index.spec.name,
        loaded: new Set(index.datasets),
        incomplete: false,
        sliced: false,
        accepted: 0,
      }
      checker.planned.push({ ...index, destination, ...usual, ...change })
    }
    return checker.restart()
  }

  rowsPerSecond = () => this.rate
  indices = () => this.planned
  busy = () => this.working
  owns = async () => this.owned
  note = (_level: string, message: string) => void this.notes.push(message)
  catchUp = () => this.ask({ kind: 'catch-up' })
  repair = (repair: Repair) => (this.repairs.push(repair), this.ask({ kind: 'repair', repairs: [repair] }))

  restart(): this {
    this.check = new SelfCheck(this)
    return this
  }

  async pass(seconds: number): Promise<void> {
    for (const end = this.now + seconds * 1000; this.now < end;) this.now += await this.check.turn()
  }

  table(index = 0, dataset = 0) {
    const { destination, datasets } = this.planned[index]!
    return this.check.of(destination.identity, datasets[dataset]!)
  }

  get listed(): string[] {
    return unrepairedOf(this.store, this.task)
      .map(({ kind, id }) => `${kind} ${id}`)
      .sort()
  }

  private async ask(request: RunRequest): Promise<void> {
    expect(await awaitRequest(this.store, this.task, request)).toBe(true)
  }
}
