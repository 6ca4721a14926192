// An operator who is in a hurry: wrong servers, broken edits, revoked grants, namesakes and half-done rebuilds. Every
// write to the cluster is checked as it lands.
import type { Source } from '../../src/engine/model/source'
import type { Rule, Task } from '../../src/engine/model/task'
import { withConsents } from '../../src/engine/ownership/policy'
import type { PipelineParts } from '../../src/engine/pipeline/parts'
import type { Definition } from '../../src/engine/plan/definition'
import type { Database as StateFile } from '../../src/engine/store/database'
import { TaskStore } from '../../src/engine/store/task-store'
import { Address } from './address'
import { launch } from './launch'
import { Database, type Record } from './source-model'
import { Cluster, connectTarget, Index, LATE_WRITE_MS } from './target-model'
import { Life, World } from './world'

const SHARDS = ['s_0', 's_1']
const STEPS = 14
/** Rows from this key on are never written again, so their documents have no reason to go. */
const LASTING = 100
const STAGING = -1
const FAILS_AT = 3
const BROKEN = `{{ (v == ${FAILS_AT} ? 'text' : id) * 1 }}`

/** All but the first fail on some rows. The last also gives the other rows new ids. */
const RULES: Partial<Rule>[] = [{}, { fields: { copy: { value: BROKEN } } }, { id: `new${BROKEN}-{{ $table }}` }]

export interface Negligence {
  source?(source: Source): Source
  tamper?(parts: PipelineParts): void
}

export async function operate(seed: number, stateFile: StateFile, negligence: Negligence = {}) {
  const world = new World(seed)
  const [primary, staging] = [new Database(world), new Database(world)]
  for (const table of SHARDS) {
    const rows = Array.from({ length: 10 }, (_, at) => ({ id: at < 4 ? at : LASTING + at, v: at % 4, n: 0 }))
    primary.create(table, ['id', 'v', 'n'], rows)
    staging.create(table, ['id', 'v', 'n'], [{ id: LASTING + 4, v: 1, n: STAGING }])
  }
  const servers = { primary, staging }
  const hosts = { primary: new Address(servers, 'primary'), staging: new Address(servers, 'staging') }

  const cluster = new Cluster()
  cluster.indices.set('theirs', new Index())
  cluster.indices.get('theirs')!.documents.set('foreign', '{}')
  const faults: string[] = []
  let consented = false
  let renumbered = false
  cluster.onWrite = (index, id, body) => {
    const stored = cluster.indices.get(index)!.documents.get(id)
    const row: Record | undefined = stored && JSON.parse(stored)
    if (index === 'theirs' && !consented) faults.push(`${id} was written to another writer's index`)
    if (index !== 'out') return
    if (body?.includes(`"n":${STAGING}`)) faults.push(`${id} came from staging`)
    const replaced = renumbered && row?.v !== FAILS_AT
    if (body === null && row && row.id! >= LASTING && !replaced) faults.push(`${id} was deleted, and its row exists`)
  }

  const taskOf = (host: keyof typeof hosts, tables: Rule[]) =>
    ({
      version: 1,
      name: 'shop',
      sources: { main: { kind: 'mysql', host } },
      target: { kind: 'elasticsearch', url: 'http://search' },
      tables,
    }) as Task
  const own: Rule = { from: 'db.s_*', to: 'out' }
  const state = { host: 'primary' as keyof typeof hosts, rule: RULES[0]!, intrudes: false, rebuilding: false }
  const definition = (): Definition => {
    const task = taskOf(state.host, [
      { ...own, ...state.rule },
      ...(state.intrudes ? [{ from: 'db.s_0', to: 'theirs' }] : []),
    ])
    // The model has no aliases: generation 0 is the name itself.
    return { task, standbys: state.rebuilding ? [{ index: 'out', live: 0, standby: 2, task }] : [] }
  }
  const start = (store: TaskStore, define: () => Definition) => {
    const life = new Life(world)
    const calm = { stormy: () => false, lateShare: 0 }
    const source = hosts[(define().task.sources.main as { host: keyof typeof hosts }).host].connect(world, life, calm)
    const sources = new Map([['main', negligence.source?.(source) ?? source]])
    const ends = { sources, target: connectTarget(cluster, world, life, calm), close: async () => undefined }
    return launch(define, { ends, store, life, limits: { lateWriteSeconds: LATE_WRITE_MS / 1000 } }, negligence.tamper)
  }
  const [store, teammate] = ['shop', 'teammate'].map((name) => new TaskStore(stateFile, name)) as [TaskStore, TaskStore]
  for (const one of [store, teammate]) one.erase()

  const story = async () => {
    let run = start(store, definition)
    await run.started
    await run.pipeline.caughtUp()
    const replan = () =>
      void run.started.then(() => run.pipeline.request({ kind: 'edited', replan: true })).catch(() => undefined)
    const restart = async () => {
      if (world.chance(0.7)) await run.pipeline.stop()
      run.life.alive = false
      run = start(store, definition)
    }
    const actions: (() => unknown)[] = [
      () => {
        state.rule = world.pick(RULES)
        renumbered ||= state.rule === RULES[2]
        return world.chance(0.5) ? replan() : restart()
      },
      () => {
        const shard = world.pick(SHARDS)
        if (!primary.revoked.delete(shard)) primary.revoked.add(shard)
        return world.chance(0.5) ? replan() : restart()
      },
      () => ((state.host = state.host === 'primary' ? 'staging' : 'primary'), restart()),
      () => hosts.primary.pointAt(hosts.primary.answering === 'primary' ? 'staging' : 'primary'),
      () => run.parts.topology.syncs.forEach((sync) => run.parts.queue.rescan(sync, 'reload')),
      () => ((state.rebuilding = !state.rebuilding), replan()),
      () => ((state.intrudes = !state.intrudes), replan()),
      async () => {
        // The pre-check refuses a first start on the wrong server, or with no table.
        if (state.host !== 'primary' || hosts.primary.answering !== 'primary' || primary.revoked.size > 1) return
        await run.pipeline.stop()
        store.erase()
        await restart()
        await run.started
      },
      async () => {
        teammate.erase()
        const task = taskOf('staging', [own, { ...own, to: 'copy' }])
        const namesake = start(teammate, () => ({ task }))
        await namesake.started.then(() => namesake.pipeline.caughtUp()).catch(() => undefined)
        await namesake.pipeline.stop()
        namesake.life.alive = false
      },
      async () => {
        await run.started.catch(() => undefined)
        const { decisions } = await run.ownership.preview({ choice: world.pick(['keep', 'own', 'empty'] as const) })
        const given = decisions.flatMap(({ consent }) => (consent?.index === 'theirs' ? consent : []))
        consented ||= given.length > 0
        store.changeIdentity((identity) => ({ consents: withConsents(identity, given) }))
        replan()
      },
    ]
    for (let step = 0; step < STEPS; step++) {
      const [table, id] = [world.pick(SHARDS), world.below(4)]
      primary.commit(table, (rows) => {
        const [before, after] = [rows.get(id), world.chance(0.1) ? undefined : { id, v: world.below(4), n: step }]
        if (after) rows.set(id, after)
        else rows.delete(id)
        return before || after ? [{ table, before, after }] : []
      })
      await world.pick(actions)()
      await world.sleep(world.pick([50, 1000, 8000]))
    }

    // Once everything is put back, the task must carry on by itself.
    Object.assign(state, { host: 'primary', rule: RULES[0], intrudes: false, rebuilding: false })
    hosts.primary.pointAt('primary')
    primary.revoked.clear()
    await restart()
    await run.started
    await run.pipeline.caughtUp()
    run.life.alive = false
    const rows = SHARDS.flatMap((table) =>
      [...primary.latest[table]!.values()].map((row) => [`${row.id}-${table}`, row]),
    )
    const found = [...cluster.indices.get('out')!.searchable].map(([id, body]) => [id, JSON.parse(body)])
    return { faults, expected: Object.fromEntries(rows), found: Object.fromEntries(found) }
  }
  return world.tell(story(), 900_000)
}
