import { it } from 'vitest'
import { Scene } from '../cases/scene'
import { describeWith } from '../rig'
import { Dice } from './chaos/dice'
import { expectDocuments, RULES, SCHEMA, views } from './chaos/shop'
import { attempt, Workload } from './chaos/workload'

const SEED = process.env.SEED ?? '1'
const STEPS = Number(process.env.CALM_STEPS ?? 30)
const JOINED = ['maker', 'product', 'part', 'part', 'left_half', 'right_half']

// In the chaos run, the next rescan mends most wrong documents before they are compared.
for (const server of ['mariadb', 'mysql8'] as const) {
  describeWith(`The chaos run's writes on ${server}, without faults`, [server, 'opensearch'], (mysql, search) => {
    it(`leave no difference after any of ${STEPS} steps (seed ${SEED})`, { timeout: 60_000 + STEPS * 2000 }, () =>
      Scene.play(mysql, search, async (scene) => {
        await scene.sql(SCHEMA)
        const rules = RULES.filter(({ from }) => JOINED.some((table) => from === `$db.${table}`))
        const replication = scene.replicate(rules, { views: views(scene.database) })
        await replication.clean()
        const dice = new Dice(`${SEED} calm`)
        const workload = new Workload(dice, JOINED)
        for (let step = 1; step <= STEPS; step++) {
          const statements = [`SET binlog_row_image = '${dice.pick(['FULL', 'MINIMAL'])}'`, ...workload.writes()]
          for (const sql of statements) await attempt(scene.sql(sql), sql)
          await replication.clean()
          await expectDocuments(scene, `step ${step}: ${statements.join('; ')}`, ['product', 'view'])
        }
      }),
    )
  })
}
