import { readdirSync, readFileSync } from 'node:fs'
import { expect, it } from 'vitest'
import { parse } from 'yaml'
import type { Rule } from '../../src/engine/model/task'
import type { SearchServer, SqlServer } from '../rig'
import { parseExactly } from './documents'
import { Scene } from './scene'

/** One entry of a `.yaml` file in this folder. */
interface Case {
  title: string
  /** Default: all three. */
  on?: ('mariadb' | 'mysql8' | 'mysql57')[]
  /** Part of the short set. */
  short?: boolean
  /** Would disturb other tasks on its server, so it runs only on a private one, with nothing beside it. */
  alone?: boolean
  /** Writes a MyISAM and an InnoDB table in one transaction, which MySQL refuses while it has GTIDs. */
  mixesEngines?: boolean
  /** Default: table `t`. */
  tables?: Rule[]
  /** Run before the load. */
  setup: string
  /** SQL, or `stop`, `start` or `catch up` for the task. */
  steps: string[]
  /** The log alone must be enough: no row is read after the load. */
  noReads?: boolean
  /** By index: all its documents by id, as JSON. */
  expect?: Record<string, string>
  /** By index: a query that gives all its documents. */
  equals?: Record<string, string>
  /** The same, whatever their ids. */
  sources?: Record<string, string>
}

const folder = new URL('.', import.meta.url)
const CASES = readdirSync(folder)
  .filter((file) => file.endsWith('.yaml'))
  .flatMap((file) => parse(readFileSync(new URL(file, folder), 'utf8')) as Case[])

/** Declares the cases for one server. */
export function declareCases(
  product: NonNullable<Case['on']>[number],
  mysql: () => SqlServer,
  search: SearchServer,
  { only, isPrivate = false }: { only?: 'short'; isPrivate?: boolean } = {},
): void {
  const chosen = CASES.filter(
    (entry) => (entry.on?.includes(product) ?? true) && (entry.alone ? isPrivate : !only || entry.short),
  )
  for (const entry of chosen.sort((a, b) => Number(a.alone ?? false) - Number(b.alone ?? false))) {
    it(entry.title, { concurrent: !entry.alone }, async ({ skip }) => {
      const refused =
        entry.mixesEngines && (await mysql().query("SHOW VARIABLES WHERE Variable_name = 'gtid_mode' AND Value = 'ON'"))
      skip(!!refused && refused.length > 0, 'With GTIDs, MySQL refuses this transaction.')
      await Scene.play(mysql(), search, (scene) => run(entry, scene))
    })
  }
}

async function run(entry: Case, scene: Scene): Promise<void> {
  await scene.sql(entry.setup)
  const replication = scene.replicate(entry.tables)
  const loaded = await replication.clean()
  for (const step of entry.steps) {
    if (step === 'stop') await replication.stop()
    else if (step === 'start') await replication.start()
    else if (step === 'catch up') await replication.caughtUp()
    else await scene.sql(step)
  }
  const status = await replication.clean()
  if (entry.noReads) expect(status.read).toBe(loaded.read)
  for (const [index, json] of Object.entries(entry.expect ?? {})) {
    expect(await scene.documents(index)).toEqual(parseExactly(json))
  }
  for (const [index, query] of Object.entries(entry.equals ?? {})) await scene.expectRows(query, index)
  for (const [index, query] of Object.entries(entry.sources ?? {})) {
    const sorted = (rows: unknown[]): string[] => rows.map((row) => JSON.stringify(row)).sort()
    expect(sorted(Object.values(await scene.documents(index)))).toEqual(sorted(await scene.rows(query)))
  }
  await scene.expectFaithful(replication, Object.keys({ ...entry.expect, ...entry.equals, ...entry.sources }))
}
