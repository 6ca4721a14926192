import { rm, truncate } from 'node:fs/promises'
import { join } from 'node:path'
import { expect, it } from 'vitest'
import type { TaskStatus } from '../../../src/engine/api'
import type { Rule } from '../../../src/engine/model/task'
import { verifyTask } from '../../../src/engine/verify'
import { privateServer } from '../../cases/private-server'
import { Scene } from '../../cases/scene'
import { describeWith, writeTask } from '../../rig'
import { Shop } from '../service/shop'

const pausedIn = ({ tables }: TaskStatus): string[] =>
  tables.flatMap(({ label, problem }) => (problem ? label.split('.')[1]! : [])).sort()

for (const name of ['mariadb', 'mysql8', 'mysql57'] as const) {
  describeWith(`${name} that ignores case`, [name, 'opensearch'], (_, search) => {
    const mysql = privateServer(name, ['--lower-case-table-names=1'])

    it('takes every name in any case, and follows the log', () =>
      Scene.play(mysql(), search, async (scene) => {
        const DB = scene.database.toUpperCase()
        await scene.sql(`CREATE TABLE UserInfo(id INT PRIMARY KEY); CREATE TABLE Tags(id INT PRIMARY KEY, n INT);
          CREATE TABLE Links(u INT, t INT, PRIMARY KEY (u, t), FOREIGN KEY (t) REFERENCES TAGS(id) ON DELETE CASCADE);
          CREATE TABLE Log_A LIKE UserInfo; CREATE TABLE Log_Secret LIKE UserInfo; CREATE VIEW Seen AS SELECT id FROM UserInfo;
          INSERT INTO UserInfo VALUES (1); INSERT INTO Tags VALUES (1, 1), (2, 2); INSERT INTO Links VALUES (1, 1), (1, 2)`)
        const through = { from: `${DB}.LINKS`, match: { u: 'id' } }
        const rules: Rule[] = [
          {
            from: `${DB}.UserInfo`,
            embed: [{ as: 'tags', from: 'TAGS', through, match: { id: 't' }, include: ['n'] }],
          },
          { from: `${DB}.LOG_*`, except: ['Log_SECRET'] },
          { from: `${DB}.SEEN`, id: 'id' },
        ]
        const replication = scene.replicate(rules)
        await replication.clean()
        await scene.sql(`UPDATE ${DB}.tAGS SET n = 5; DELETE FROM TAGS WHERE id = 2; INSERT INTO LOG_a VALUES (7);
          CREATE TABLE ${DB}.LOG_B LIKE UserInfo; INSERT INTO Log_B VALUES (8)`)
        const { tables } = await replication.clean()
        expect(tables.map(({ label }) => label.split('.')[1]).sort()).toEqual(['log_a', 'log_b', 'seen', 'userinfo'])
        expect(await scene.documents('userinfo')).toMatchObject({
          1: { tags: await scene.rows('SELECT n FROM $db.tags') },
        })
        expect([await scene.ids('log_a'), await scene.ids('log_b'), await scene.ids('seen')]).toEqual([[7], [8], [1]])
        await scene.sql(`TRUNCATE ${DB}.LOG_A`)
        await replication.clean()
        expect(await scene.ids('log_a')).toEqual([])
        const { task, store } = replication
        expect((await verifyTask({ task, store, options: { level: 'full' } })).clean).toBe(true)
      }))
  })
}

for (const name of ['mariadb', 'mysql8'] as const) {
  describeWith(`Bad tables under a pattern on ${name}`, [name, 'opensearch'], (_, search) => {
    const mysql = privateServer(name)
    const WIDE = Array.from({ length: 600 }, (_, at) => `c${at} CHAR(1)`).join()
    const HEALTHY = ['crashed', 'discarded', 'dropped_file', 'merged', 'unfiled']
    const CREATE = `CREATE TABLE crashed(id INT PRIMARY KEY, j JSON) ENGINE = MyISAM; CREATE TABLE dropped_file LIKE crashed;
      CREATE TABLE discarded(id INT PRIMARY KEY, j JSON); CREATE TABLE unfiled LIKE discarded; CREATE TABLE _part_old LIKE crashed;
      CREATE TABLE merged(id INT PRIMARY KEY, j JSON) ENGINE = MERGE UNION = (_part_old);
      ${['crashed', 'discarded', 'dropped_file', '_part_old', 'unfiled'].map((table) => `INSERT INTO ${table} VALUES (1, '[1]')`).join(';')}`

    async function damage(shop: Shop): Promise<void> {
      await shop.sql('ALTER TABLE discarded DISCARD TABLESPACE; DROP TABLE _part_old')
      await mysql().stop()
      const file = (table: string): string => join(mysql().dataDir, shop.name, table)
      await Promise.all([truncate(file('crashed.MYI'), 30), rm(file('dropped_file.MYD')), rm(file('unfiled.ibd'))])
      await mysql().start()
    }

    it('are paused at the first start, and the others are copied', async () => {
      const shop = await Shop.open(mysql(), search, 3)
      await shop.sql(`${CREATE}; CREATE TABLE wide(id INT PRIMARY KEY, ${WIDE}) ENGINE = MyISAM;
        CREATE TABLE \`items-000001\` LIKE items; CREATE TABLE denied LIKE items`)
      const account = `${shop.name}@'127.0.0.1'`
      const grants = [...HEALTHY, 'wide', 'items', 'items-000001'].map(
        (table) => `GRANT SELECT ON \`${table}\` TO ${account}`,
      )
      await shop.sql(`CREATE USER ${account}; GRANT REPLICATION CLIENT, REPLICATION SLAVE ON *.* TO ${account};
        GRANT INSERT ON denied TO ${account}; ${grants.join(';')}`)
      await damage(shop)
      const sources = { main: { ...mysql().spec, user: shop.name } }
      const status = await shop.catchUp(writeTask({ ...shop.task, sources, tables: [{ from: `${shop.name}.*` }] }), 3)
      expect(pausedIn(status)).toEqual(expect.arrayContaining([...HEALTHY, 'denied', 'items-000001']))
      expect(await shop.differences()).toEqual([])
    })

    it('keep their documents when they go bad under a task, and the others are followed', async () => {
      const shop = await Shop.open(mysql(), search, 3)
      await shop.sql(`${CREATE}; CREATE TABLE swapped LIKE discarded; INSERT INTO swapped SELECT * FROM discarded`)
      const file = writeTask({ ...shop.task, tables: [{ from: `${shop.name}.*` }] })
      await shop.catchUp(file)
      await shop.sql('DROP TABLE swapped; CREATE VIEW swapped AS SELECT 5 AS id')
      await damage(shop)
      await shop.sql('DELETE FROM items WHERE id = 1; CREATE TABLE `items-000001` LIKE items')
      await shop.cli(['reload', file])
      const status = await shop.catchUp(file, 3)
      expect(pausedIn(status)).toEqual([...HEALTHY, 'items-000001', 'swapped'].sort())
      expect(await shop.differences()).toEqual([])
      for (const table of [...HEALTHY, 'swapped'])
        expect(await search.request('GET', `${shop.name}_${table}/_count`), table).toMatchObject({ count: 1 })
    })
  })
}
