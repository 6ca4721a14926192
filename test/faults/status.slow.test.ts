import { chmodSync, mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { expect, it, onTestFinished } from 'vitest'
import { Scene } from '../cases/scene'
import { describeWith, millrace, scratchSearch, scratchSql, tempDir, writeTask } from '../rig'

const TABLE = 'CREATE TABLE t(id INT PRIMARY KEY, v INT); INSERT INTO t SELECT i, 0 FROM $n WHERE i <= 20'

describeWith('The status, on servers of its own', ['mariadb', 'opensearch'], (mysql, search) => {
  it('notices a snapshot that was restored over its index', async () => {
    // The server's user has to reach this folder.
    const folder = mkdtempSync(join(tmpdir(), 'millrace-snapshots-'))
    chmodSync(folder, 0o777)
    onTestFinished(() => rmSync(folder, { recursive: true, force: true }))
    const own = await scratchSearch({ 'path.repo': folder })
    onTestFinished(() => own.remove())
    await own.request('PUT', '_snapshot/backups', { type: 'fs', settings: { location: folder } })
    await Scene.play(mysql, own, async (scene) => {
      await scene.sql(TABLE)
      const replication = scene.replicate()
      const indices = `${scene.database}_t-000001`
      await replication.clean()
      await own.request('PUT', '_snapshot/backups/old?wait_for_completion=true', { indices })
      await scene.sql('UPDATE t SET v = 1; DELETE FROM t WHERE id = 1; INSERT INTO t VALUES (99, 9)')
      await replication.clean()
      await replication.stop()
      await own.request('POST', `${indices}/_close`)
      await own.request('POST', '_snapshot/backups/old/_restore?wait_for_completion=true', { indices })
      await replication.clean()
      await scene.expectRows()
    })
  })

  it('says that a source has become a replica which does not log, and reads it again once it does', async () => {
    const [primary, replica] = await Promise.all(
      [1, 2].map((id) => scratchSql('mariadb', [`--server-id=${id}`, '--log-slave-updates=0'])),
    )
    onTestFinished(async () => void (await Promise.all([primary!.remove(), replica!.remove()])))
    await Scene.play(replica!, search, async (scene) => {
      await scene.sql(TABLE)
      const run = ['run', writeTask(scene.replicate().task), '--state', tempDir(), '--until-caught-up']
      expect((await millrace(run)).code).toBe(0)
      await primary!.query(`SET sql_log_bin = 0; CREATE DATABASE ${scene.database}; USE ${scene.database};
        CREATE TABLE t(id INT PRIMARY KEY, v INT); SET sql_log_bin = 1; RESET MASTER; INSERT INTO t VALUES (99, 9)`)
      await replica!.query(
        `CHANGE MASTER TO master_host = '127.0.0.1', master_port = ${primary!.port}, master_user = 'root', master_use_gtid = no; START SLAVE`,
      )
      await expect.poll(() => scene.rows('SELECT * FROM $db.t')).toHaveLength(21)
      expect(await millrace(run)).toMatchObject({
        code: 3,
        stdout: expect.stringMatching(/does not log the changes that it replicates/),
      })
      await replica!.query('STOP SLAVE; RESET SLAVE ALL')
      expect((await millrace(run)).code).toBe(0)
      await scene.expectRows()
    })
  })

  it("prints the pre-check's warnings as it runs, the first time and later", async () => {
    const filtered = await scratchSql('mariadb', ['--binlog-ignore-db=scratch'])
    onTestFinished(() => filtered.remove())
    await Scene.play(filtered, search, async (scene) => {
      await scene.sql('CREATE TABLE t(v INT)')
      const run = ['run', writeTask(scene.replicate().task), '--state', tempDir(), '--until-caught-up']
      const [first, later] = [await millrace(run), await millrace(run)]
      expect(first.stderr).toContain('The table has no key')
      for (const { stderr } of [first, later]) expect(stderr.match(/does not log TRUNCATE/g)).toHaveLength(1)
    })
  })
})
