import { MillraceError } from '../../src/engine/errors'
import type { Change, ChangeLog, Source } from '../../src/engine/model/source'
import { connectSource, type Database, type SourceFaults } from './source-model'
import type { Life, World } from './world'

/** A host name, behind which another server can be put at any moment. */
export class Address {
  readonly sessions = new Set<AbortController>()

  constructor(
    private readonly servers: { [name: string]: Database },
    public answering: string,
  ) {}

  pointAt(name: string) {
    this.answering = name
    for (const session of this.sessions) session.abort()
  }

  /** Positions name their server, as real ones do. */
  connect(world: World, life: Life, faults: SourceFaults): Source {
    const all = Object.fromEntries(
      Object.entries(this.servers).map(([name, db]) => [name, connectSource(db, world, life, faults)]),
    )
    const seen = new Set<string>()
    const now = () => (seen.add(this.answering), all[this.answering]!)
    const visible = async () => {
      const name = this.answering
      return `${name}:${await now().log!.visible()}`
    }
    const split = (position: string) => position.split(':') as [string, string]
    const log: ChangeLog = {
      ...now().log!,
      visible,
      bookmark: visible,
      lineage: async (position) => (split(position)[0] === this.answering ? 'continues' : 'foreign'),
      reached: (position, mark) => split(position)[0] === split(mark)[0] && +split(position)[1] >= +split(mark)[1],
      settled: () => now().log!.settled(),
      follow: async (from, consumer, signal) => {
        const [server, [name, offset]] = [now(), split(from)]
        if (name !== this.answering) throw new MillraceError('position-lost', 'Another server answers.')
        const session = new AbortController()
        this.sessions.add(session)
        const both = AbortSignal.any([signal, session.signal])
        const named = (change: Change) =>
          change.kind === 'commit' ? { ...change, position: `${name}:${change.position}` } : change
        await Promise.race([
          server.log!.follow(offset, { ...consumer, deliver: (changes) => consumer.deliver(changes.map(named)) }, both),
          new Promise((resolve) =>
            session.signal.addEventListener('abort', () => life.after(1, () => resolve(undefined))),
          ),
        ]).finally(() => this.sessions.delete(session))
        if (!signal.aborted) throw new MillraceError('disconnected', 'The connection was lost.')
      },
    }
    const own = { log, identify: async () => (now(), this.answering) }
    return new Proxy({} as Source, {
      get: (_, key) => (key === 'serversSeen' ? seen.size : (Reflect.get(own, key) ?? Reflect.get(now(), key))),
    })
  }
}
