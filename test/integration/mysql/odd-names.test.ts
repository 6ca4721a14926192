import { expect, it } from 'vitest'
import { verifyTask } from '../../../src/engine/verify'
import { readDocuments } from '../../cases/documents'
import { Scene } from '../../cases/scene'
import { describeWith } from '../../rig'

describeWith("Columns named like JavaScript's own properties", ['mariadb', 'opensearch'], (mysql, search) => {
  const documents = async (index: string): Promise<string[]> =>
    Object.values(await readDocuments(search, index, JSON.parse)).map((document) => JSON.stringify(document))

  it('are loaded, followed and verified', () =>
    Scene.play(mysql, search, async (scene) => {
      await scene.sql(`CREATE TABLE t(id INT PRIMARY KEY, __proto__ VARCHAR(9), __defineGetter__ INT, constructor INT);
        INSERT INTO t VALUES (1, 'a', 2, 3)`)
      const query = scene.replicate([{ querySql: ['SELECT * FROM $db.t'], to: '$db_q' }], { mode: 'load' })
      await query.clean()
      expect(await documents(`${scene.database}_q`)).toEqual([
        '{"id":1,"__proto__":"a","__defineGetter__":2,"constructor":3}',
      ])

      const replication = scene.replicate()
      const index = `${scene.database}_t`
      await replication.clean()
      await scene.sql("UPDATE t SET __proto__ = 'b'")
      await replication.clean()
      expect(await documents(index)).toEqual(['{"id":1,"__proto__":"b","__defineGetter__":2,"constructor":3}'])
      const { task, store } = replication
      const agrees = async (): Promise<boolean> => (await verifyTask({ task, store, options: { level: 'full' } })).clean
      expect(await agrees()).toBe(true)
      await scene.sql("SET sql_log_bin = 0; UPDATE t SET __proto__ = 'c'; SET sql_log_bin = 1")
      expect(await agrees()).toBe(false)
    }))
})
