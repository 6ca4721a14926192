import { expect, it } from 'vitest'
import { repair } from '../../src/engine/service/verification/repair'
import { History, verifyTask } from '../../src/engine/verify'
import { numbers } from '../bench/tables'
import { Replication } from '../replication'
import { describeWith } from '../rig'
import { churn, plant } from './planting'

describeWith(
  'verification of a million rows under 1,000 writes a second',
  ['mariadb', 'opensearch'],
  (mysql, search) => {
    it(
      'finds three planted documents and nothing else, ten times over',
      { timeout: 1_800_000 },
      async ({ onTestFinished }) => {
        const database = await mysql.createDatabase('million')
        const [from, index] = [`${database}.t`, `${database}_t`]
        await mysql.query(`CREATE TABLE ${from} (id INT PRIMARY KEY, qty INT, note VARCHAR(40));
      SET sql_log_bin = 0; INSERT INTO ${from} SELECT n, n % 9, MD5(n) FROM ${numbers(1_000_000)}`)
        const replication = new Replication({ sources: { main: mysql.spec }, target: search.spec, tables: [{ from }] })
        const site = { task: replication.task, store: replication.store }
        await replication.clean()
        await plant(search, index, { remove: '950000', alter: '960000', add: '2000000' })
        const stop = churn(mysql, from, 900_000)
        onTestFinished(async () => {
          await Promise.all([stop(), replication.close()])
          await Promise.all([mysql.dropDatabase(database), search.dropIndices(database)])
        })

        const verify = async () => {
          const { id, clean } = await verifyTask({ ...site, options: { level: 'full' } })
          return {
            id,
            clean,
            found: new History(site.store)
              .differences(id, 0, 10)
              .map((one) => `${one.kind} ${one.id}`)
              .sort(),
          }
        }
        const first = await verify()
        expect(first.found).toEqual(['different 960000', 'extra 2000000', 'missing 950000'])
        expect(await repair(site, first.id, {})).toMatchObject({ repaired: 3, clean: true })
        for (let run = 0; run < 10; run++) expect(await verify()).toMatchObject({ clean: true, found: [] })
      },
    )
  },
)
