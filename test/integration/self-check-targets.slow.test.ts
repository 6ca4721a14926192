import { expect, it, onTestFinished } from 'vitest'
import { verifyTask } from '../../src/engine/verify'
import { Replication } from '../replication'
import { describeWith, type SearchServer } from '../rig'
import { Checker } from './checker'
import { HbaseRest, phoenixSql } from './hadoop/gateways'

for (const name of ['es5', 'es6', 'es7', 'es9', 'hbase', 'phoenix'] as const) {
  describeWith(`the self-check on ${name}`, ['mariadb', name], (mysql, server) => {
    it('mends what the log has not shown, and then writes nothing more', async () => {
      const to = await mysql.createDatabase('checked')
      const sql = (statements: string) => mysql.query(`USE ${to}; ${statements}`)
      const search = name.startsWith('es') ? (server as SearchServer) : undefined
      await sql(`CREATE TABLE t (id INT PRIMARY KEY, note VARCHAR(20), price DECIMAL(6, 2));
        INSERT INTO t SELECT seq, IF(seq % 5, seq, NULL), seq / 4 FROM seq_1_to_900`)
      const settings = search && { shards: 3, replicas: 0 }
      const tables = [{ from: `${to}.t`, to, settings }]
      const replication = new Replication({ name: to, sources: { main: mysql.spec }, target: server.spec, tables })
      onTestFinished(async () => {
        await replication.close()
        await mysql.dropDatabase(to)
        if (search) await search.dropIndices(to)
        else if (name === 'hbase') await new HbaseRest(server.url).drop(to)
        else await phoenixSql(server.url, `DROP TABLE IF EXISTS ${to}`)
      })
      const checker = await Checker.beside(replication)
      // These leave wide gaps between the sequence numbers of an index.
      for (let round = 0; round < 3; round++) {
        await sql('UPDATE t SET price = price + 1 WHERE id > 100')
        await replication.clean()
      }
      await sql(`SET sql_log_bin = 0; UPDATE t SET note = 'other' WHERE id = 7; DELETE FROM t WHERE id % 100 = 1;
        INSERT INTO t VALUES (5000, 'new', 1)`)
      const type = name === 'es5' ? 'doc' : '_doc'
      for (const routing of search ? ['a', 'b', 'c'] : [])
        await search!.request('PUT', `${to}/${type}/2?routing=${routing}`, { id: 2 })

      await checker.pass(60)
      const { task, store } = replication
      const { summary, indices } = await verifyTask({ task, store, options: { level: 'full' } })
      expect([summary.headline, indices[0]!.targetCount]).toEqual(['Every field agrees', 892])
      const repairs = checker.repairs.length
      await checker.pass(60)
      expect([checker.repairs.length, checker.listed]).toEqual([repairs, []])
      expect(checker.table()).toEqual({ comparedAt: expect.any(Number) })
    })
  })
}
