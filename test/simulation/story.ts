import { isDeepStrictEqual } from 'node:util'
import type { Rule, Task } from '../../src/engine/model/task'
import type { PipelineParts } from '../../src/engine/pipeline/parts'
import type { Database as StateFile } from '../../src/engine/store/database'
import { TaskStore } from '../../src/engine/store/task-store'
import { launch } from './launch'
import { connectSource, Database, FILTER, type Record } from './source-model'
import { Cluster, connectTarget, LATE_WRITE_MS } from './target-model'
import { Life, World } from './world'

const KEYS = 12
const STORM_MS = 6000
const CALM_CHANGES = 3
const LOOK_MS = 200

type Rows = (table: string) => Record[]

/** Each kind of task, with the documents that it should give, worked out without the product. */
const SHAPES: { tables: string[]; rule: Rule; expected(rows: Rows): [string, unknown][] }[] = [
  { tables: ['t'], rule: { from: 'db.t' }, expected: (rows) => rows('t').map((row) => [`${row.id}`, row]) },
  {
    tables: ['t'],
    rule: { from: 'db.t', where: FILTER },
    expected: (rows) => rows('t').flatMap((row) => (row.v! < 7 ? [[`${row.id}`, row]] : [])),
  },
  {
    tables: ['t'],
    rule: { from: 'db.t', id: "{{ concat(v, 'x', id * 2) }}" },
    expected: (rows) => rows('t').map((row) => [`${row.v}x${row.id! * 2}`, row]),
  },
  {
    tables: ['s_0', 's_1'],
    rule: { from: 'db.s_*' },
    expected: (rows) =>
      ['s_0', 's_1'].flatMap((table) => rows(table).map((row): [string, unknown] => [`${row.id}-${table}`, row])),
  },
  {
    tables: ['t', 'c'],
    rule: { from: 'db.t', embed: [{ as: 'kids', from: 'db.c', match: { v: 'id' }, many: true }] },
    expected: (rows) =>
      rows('t').map((row) => [`${row.id}`, { ...row, kids: rows('c').filter((kid) => kid.v === row.id) }]),
  },
]

export interface Sabotage {
  hasty?: boolean
  unfenced?: boolean
  /** Removes a rule from the pipeline before it starts. */
  tamper?(parts: PipelineParts): void
}

/** Runs the real planner and pipeline through writes, DDL, faults and crashes. Gives both sides once it has caught up. */
export async function simulate(seed: number, stateFile: StateFile, sabotage: Sabotage = {}) {
  const world = new World(seed)
  const shape = SHAPES[seed % SHAPES.length]!
  const db = new Database(world)
  const cluster = new Cluster()
  const store = new TaskStore(stateFile, 'simulated')
  store.erase()
  const task = {
    version: 1,
    name: 'simulated',
    sources: { main: { kind: 'mysql', host: 'primary' } },
    target: { kind: 'elasticsearch', url: 'http://search' },
    tables: [{ ...shape.rule, to: 'out' }],
  } as Task
  const [lateShare, crashShare, truncateShare] = world.pick([
    [0.08, 0.04, 0.02],
    [0.02, 0.01, 0.02],
    [0.25, 0.06, 0.1],
  ])
  let stormy = true
  let counter = 0
  const randomRow = (table: string, id: number): Record =>
    Object.fromEntries(
      (db.columns[table] ?? ['id', 'v', 'n']).map((name) => [
        name,
        name === 'id' ? id : name === 'v' ? world.below(KEYS) : ++counter,
      ]),
    )
  for (const table of shape.tables) {
    const ids = Array.from({ length: KEYS }, (_, id) => id).filter(() => world.chance(0.7))
    db.create(
      table,
      ['id', 'v', 'n'],
      ids.map((id) => randomRow(table, id)),
    )
  }

  const write = (table: string) => {
    const change = (rows: Map<number, Record>) => {
      const id = world.below(KEYS)
      const before = rows.get(id)
      const moved = world.below(KEYS)
      const after =
        before && world.chance(0.35)
          ? undefined
          : randomRow(table, before && !rows.has(moved) && world.chance(0.3) ? moved : id)
      rows.delete(id)
      if (after) rows.set(after.id!, after)
      return { table, before, after }
    }
    const roll = world.random()
    if (world.chance(truncateShare)) return db.alter(table, (rows) => rows.clear())
    if (roll < 0.03) return db.commit(table, (rows) => (change(rows), [{ table, blind: true }]))
    if (roll >= 0.05 || table.startsWith('s_'))
      return db.commit(table, (rows) => Array.from({ length: 1 + world.below(2) }, () => change(rows)))
    const columns = (db.columns[table] = db.columns[table]!.includes('w') ? ['id', 'v', 'n'] : ['id', 'w', 'v', 'n'])
    db.alter(table, (rows) =>
      rows.forEach((row, id) => rows.set(id, Object.fromEntries(columns.map((name) => [name, row[name] ?? 5])))),
    )
  }

  const start = () => {
    const life = new Life(world)
    const faults = { stormy: () => stormy, lateShare, ...sabotage }
    const sources = new Map([['main', connectSource(db, world, life, faults)]])
    const ends = { sources, target: connectTarget(cluster, world, life, faults), close: async () => undefined }
    const limits = { lateWriteSeconds: LATE_WRITE_MS / 1000, batching: world.chance(0.7) }
    return launch(() => ({ task }), { ends, store, life, limits }, sabotage.tamper)
  }

  const rows: Rows = (table) => [...db.latest[table]!.values()].sort((a, b) => a.id! - b.id!)
  const parsed = (documents: Map<string, string>) =>
    Object.fromEntries([...documents].map(([id, body]) => [id, JSON.parse(body)]))
  const green = { right: 0, wrong: 0 }
  /** Once the whole log has been consumed, green with no lag says that the index is right. */
  const look = ({ pipeline, parts }: ReturnType<typeof start>) => {
    if (parts.planning.consumers.get('main')?.position !== String(db.log.length) || pipeline.signal.aborted) return
    const { health, lagMs } = pipeline.status()
    if (health !== 'ok' || lagMs !== 0) return
    const right = isDeepStrictEqual(
      parsed(cluster.indices.get('out')!.documents),
      Object.fromEntries(shape.expected(rows)),
    )
    green[right ? 'right' : 'wrong']++
  }

  const story = async () => {
    let run = start()
    let looking = true
    void (async () => {
      for (; looking; await world.sleep(LOOK_MS)) look(run)
    })()
    for (const end = world.now() + STORM_MS; world.now() < end; await world.sleep(world.below(250))) {
      write(world.pick(shape.tables))
      if (!world.chance(crashShare)) continue
      if (world.chance(0.2)) await run.pipeline.stop()
      run.life.alive = false
      if (world.chance(0.15)) db.purgedUpTo = db.visibleUpTo
      if (world.chance(0.1)) store.erase()
      run = start()
    }
    stormy = false
    while (db.visibleUpTo < db.log.length) await world.sleep(50)
    await run.started
    await run.pipeline.caughtUp()
    const searchable = () => parsed(cluster.indices.get('out')!.searchable)
    const found = searchable()
    // It must also stay right once every lost request has landed.
    await world.sleep(LATE_WRITE_MS)
    cluster.indices.forEach((index) => (index.searchable = index.documents))
    const [later, expected] = [searchable(), Object.fromEntries(shape.expected(rows))]
    // In the storm a task is seldom green, so the status is tried on single changes too.
    for (let change = 0; change < CALM_CHANGES; change++) {
      write(world.pick(shape.tables))
      await world.sleep(1000)
    }
    looking = run.life.alive = false
    return { expected, found, later, green, rejects: store.rejects.list(0, 5) }
  }
  return world.tell(story(), 300_000)
}
