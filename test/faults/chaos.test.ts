import { setTimeout as sleep } from 'node:timers/promises'
import { expect, it } from 'vitest'
import { Scene } from '../cases/scene'
import { describeWith, millrace, spawnMillrace, tempDir, writeTask, type SqlName } from '../rig'
import { Dice } from './chaos/dice'
import { expectDocuments, RULES, SCHEMA, views } from './chaos/shop'
import { attempt, Workload } from './chaos/workload'
import { BUSY, HttpProxy, type BulkFault } from './http-proxy'
import { TcpProxy } from './tcp-proxy'

const SEED = process.env.SEED ?? '1'
const KILLS = Number(process.env.CHAOS_KILLS ?? 4)
const SERVER = (process.env.CHAOS_SERVER ?? 'mariadb') as SqlName
/** A later rescan would mend a wrong document, so a long run is compared this often. */
const KILLS_A_ROUND = 8
const LATE_MS = 1500

describeWith('Chaos', [SERVER, 'opensearch'], (mysql, search) => {
  it(
    `leaves no difference after ${KILLS} kills (seed ${SEED})`,
    { timeout: 300_000 + KILLS * 60_000 },
    async ({ annotate }) => {
      const source = await TcpProxy.start(mysql)
      const target = await HttpProxy.start(search.url)
      const fate = new Dice(`${SEED} fate`)
      const bulkDice = new Dice(`${SEED} bulks`)
      const workloads = ['first', 'second'].map((name) => new Workload(new Dice(`${SEED} ${name}`)))
      const tally = { statements: 0, schemaChanges: 0, cuts: 0, bulks: 0, faultyBulks: 0, comparisons: 0 }
      let stormy = false
      target.onBulk = ({ items }) => {
        tally.bulks++
        if (!stormy || bulkDice.below(8)) return undefined
        tally.faultyBulks++
        return bulkDice.pick<BulkFault>([
          { kind: 'refuse', ...BUSY },
          { kind: 'refuse', status: 503, type: 'unavailable_shards_exception' },
          { kind: 'refuse-items', items: items.filter((_, i) => i % 3 === 0), ...BUSY },
          { kind: 'lose-reply' },
          { kind: 'late', ms: bulkDice.below(LATE_MS) },
        ])
      }

      await Scene.play(mysql, search, async (scene) => {
        await scene.sql(SCHEMA)
        const { task } = scene.replicate(RULES, {
          sources: { main: { ...mysql.spec, port: source.port } },
          target: { ...search.spec, url: target.url },
          views: views(scene.database),
          limits: { batchMb: 0.1, lateWriteSeconds: 8 },
        })
        const run = ['run', writeTask(task), '--state', tempDir()]

        const write = async (next: () => Promise<string[]>): Promise<void> => {
          const session = await mysql.connect({ database: scene.database })
          while (stormy) {
            for (const sql of await next()) {
              tally.statements++
              await attempt(session.query(sql), sql)
            }
          }
          await session.end()
        }

        /** Most runs die while they work; some while they start. */
        const runAndKill = async (): Promise<void> => {
          const engine = await spawnMillrace(run)
          const working = tally.bulks + (fate.below(6) ? 1 + fate.below(30) : 0)
          while (tally.bulks < working && engine.process.exitCode === null) await sleep(20)
          if (fate.below(2)) {
            fate.pick([source, target]).cut()
            tally.cuts++
          }
          await sleep(fate.below(2000))
          engine.process.kill('SIGKILL')
          const { code, stderr } = await engine.exited
          expect(code, stderr).toBeNull()
        }

        for (let kills = 0; kills < KILLS;) {
          stormy = true
          let changes = 0
          const writers = workloads.map((workload, i) =>
            write(async () => {
              await sleep(15)
              if (i > 0 || ++changes % 120) return workload.writes()
              tally.schemaChanges++
              return workload.ddl()
            }),
          )
          const storm = async (): Promise<void> => {
            do await runAndKill()
            while (++kills < KILLS && kills % KILLS_A_ROUND)
          }
          await Promise.all([...writers, storm().finally(() => (stormy = false))]).finally(() => (stormy = false))

          const { code, stdout, stderr } = await millrace([...run, '--until-caught-up'])
          expect(code, stdout + stderr).toBe(0)
          await target.landed()
          await expectDocuments(scene, `${kills} kills`)
          tally.comparisons++
        }
        await annotate(`${KILLS} kills, no difference: ${JSON.stringify(tally)}`)
      }).finally(() => Promise.all([source.close(), target.close()]))
    },
  )
})
