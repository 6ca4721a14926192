import { expect, it } from 'vitest'
import type { Finding } from '../../../src/engine/errors/finding'
import type { Rule } from '../../../src/engine/model/task'
import { verifyTask } from '../../../src/engine/verify'
import { Scene } from '../../cases/scene'
import { withSource } from '../../faults/tail'
import { describeWith } from '../../rig'

const TABLES = `CREATE TABLE t(id INT PRIMARY KEY, v INT); CREATE TABLE a LIKE t; CREATE TABLE b LIKE t;
  CREATE TABLE loose(v INT); INSERT INTO t SELECT i, i FROM $n WHERE i <= 300; INSERT INTO a SELECT * FROM t;
  INSERT INTO b SELECT * FROM t; INSERT INTO loose SELECT v FROM t`
const embed = ['a', 'b'].map((from) => ({ as: from, from, match: { id: 'v' } }))
const RULES: Rule[] = [
  { from: '$db.t', where: 'v > 0', embed },
  { from: '$db.loose', embed },
]

for (const name of ['mariadb', 'mysql8'] as const) {
  describeWith(`A user of ${name} with few connections`, [name, 'opensearch'], (mysql, search) => {
    const withCap = (cap: number, act: (scene: Scene, spec: typeof mysql.spec) => Promise<void>): Promise<void> =>
      Scene.play(mysql, search, async (scene) => {
        const account = `$db@'${mysql.host}'`
        await scene.sql(`${TABLES}; CREATE USER ${account} WITH MAX_USER_CONNECTIONS ${cap};
          GRANT SELECT, REPLICATION CLIENT, REPLICATION SLAVE ON *.* TO ${account}`)
        await act(scene, { ...mysql.spec, user: scene.database, password: '' }).finally(() =>
          scene.sql(`DROP USER ${account}`),
        )
      })

    const errors = (spec: typeof mysql.spec, database: string, follow: boolean): Promise<Finding['id'][]> =>
      withSource(spec, async (source) => {
        const tables = await source.describe(['t', 'a', 'b'].map((name) => ({ database, name })))
        const selections = tables.map((table) => ({ table, where: 'v > 0' }))
        const findings = await source.check({
          name: 'main',
          follow,
          selections,
          queries: ['SELECT 1'],
          estimatedSeconds: 1,
        })
        return findings.filter(({ level }) => level === 'error').map(({ id }) => id)
      })

    it('checks, loads, follows and verifies with two', () =>
      withCap(2, async (scene, spec) => {
        expect(await errors(spec, scene.database, true)).toEqual([])
        const replication = scene.replicate(RULES, { sources: { main: spec } })
        await replication.clean()
        await scene.sql('UPDATE a SET v = -v; DELETE FROM t WHERE id > 2')
        await replication.clean()
        expect(await scene.ids()).toEqual([1, 2])
        const { task, store } = replication
        expect((await verifyTask({ task, store, options: { level: 'full' } })).clean).toBe(true)
      }))

    it('loads with one, and is told that following needs two', () =>
      withCap(1, async (scene, spec) => {
        expect(await errors(spec, scene.database, false)).toEqual([])
        expect(await errors(spec, scene.database, true)).toEqual(['connection-limit'])
        await scene.replicate(RULES, { sources: { main: spec }, mode: 'load' }).clean()
        expect(Object.keys(await scene.documents('loose'))).toHaveLength(300)
        await withSource(spec, async ({ log }) => {
          const bookmark = await log.bookmark!()
          expect(await log.lineage!(bookmark)).toBe('continues')
        })
      }))

    it('makes do with what other programs leave, and says so if that is none', () =>
      withCap(12, async (scene, spec) => {
        const others = await Promise.all(Array.from({ length: 11 }, () => mysql.connect({ user: spec.user })))
        try {
          expect(await errors(spec, scene.database, true)).toEqual([])
          await expect.poll(() => mysql.connect({ user: spec.user }).then((last) => others.push(last))).toBe(12)
          await expect(errors({ ...spec, timeoutSeconds: 1 }, scene.database, false)).rejects.toMatchObject({
            code: 'source-busy',
            remedy: expect.stringContaining("this user's limit"),
          })
        } finally {
          for (const other of others) other.destroy()
        }
      }))
  })
}
