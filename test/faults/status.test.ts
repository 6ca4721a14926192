import { expect, it, onTestFinished } from 'vitest'
import { Scene } from '../cases/scene'
import type { Replication } from '../replication'
import { describeWith } from '../rig'
import { TcpProxy } from './tcp-proxy'

const TABLE = 'CREATE TABLE t(id INT PRIMARY KEY, v INT); INSERT INTO t SELECT i, 0 FROM $n WHERE i <= 20'
const timeline = (replication: Replication) =>
  replication.state.timeline
    .list()
    .map(({ message }) => message)
    .join('\n')

describeWith('The status', ['mariadb', 'opensearch'], (mysql, search) => {
  const scene = (title: string, act: (scene: Scene) => Promise<void>) => it(title, () => Scene.play(mysql, search, act))
  /** A task that follows, and checks its servers again every moment. */
  async function watched(scene: Scene, ...definition: Parameters<Scene['replicate']>) {
    const replication = scene.replicate(...definition)
    replication.checkEveryMs = 300
    await replication.clean()
    const status = () => replication.run!.status()
    await expect.poll(status).toMatchObject({ health: 'ok', lagMs: 0 })
    return { replication, status }
  }

  scene('counts the rereads that a commit calls for as lag', async (scene) => {
    await scene.sql(`CREATE TABLE c(id INT PRIMARY KEY, name CHAR(9)); INSERT INTO c VALUES (0, 'old');
      CREATE TABLE t(id INT PRIMARY KEY, v INT, KEY (v)); INSERT INTO t SELECT i, 0 FROM $n WHERE i <= 3000`)
    const { replication, status } = await watched(scene, [
      { from: '$db.t', embed: [{ as: 'c', from: '$db.c', match: { id: 'v' } }] },
    ])
    await replication.edit({ limits: { rowsPerSecond: 100 } })
    await scene.sql("UPDATE c SET name = 'new'")
    await expect.poll(() => status().lagMs).toBeGreaterThan(3000)
    expect(status().health).toBe('busy')
    await replication.edit({ limits: {} })
    await expect.poll(status).toMatchObject({ health: 'ok', lagMs: 0 })
    expect(JSON.stringify(await scene.documents())).not.toContain('old')
  })

  scene('shows a silent source and a silent target, with a lag that grows, and tells the timeline', async (scene) => {
    await scene.sql(TABLE)
    const proxies = await Promise.all(
      [mysql, { host: '127.0.0.1', port: Number(new URL(search.url).port) }].map((end) => TcpProxy.start(end)),
    )
    onTestFinished(async () => void (await Promise.all(proxies.map((proxy) => proxy.close()))))
    const ends = [
      { sources: { main: { ...mysql.spec, port: proxies[0]!.port } } },
      { target: { ...search.spec, url: `http://127.0.0.1:${proxies[1]!.port}` } },
    ]
    const silence = async (at: number, end: RegExp) => {
      const { replication, status } = await watched(scene, [{ from: '$db.t', to: `$db_${at}` }], ends[at])
      proxies[at]!.silence()
      await expect
        .poll(() => status().state)
        .toMatchObject({ kind: 'retrying', problem: { message: expect.stringMatching(end) } })
      expect(status()).toMatchObject({ health: 'waiting', lagMs: expect.toSatisfy((ms) => ms > 4000) })
      await expect.poll(() => timeline(replication)).toContain('Waiting for a server')
      proxies[at]!.cut()
      await expect.poll(status).toMatchObject({ health: 'ok', lagMs: 0 })
      await expect.poll(() => timeline(replication)).toContain('answer again')
    }
    await Promise.all([silence(0, /source main has not answered/), silence(1, /target has not answered/)])
  })

  scene('owns an index that it found empty, and shows a sweep that it may not do in a shared one', async (scene) => {
    await scene.sql(TABLE)
    await search.request('PUT', `${scene.database}_t`, { mappings: { properties: { v: { type: 'long' } } } })
    await search.request('PUT', `${scene.database}_shared/_doc/999?refresh=true`, { v: 1 })
    const rules = [{ from: '$db.t' }, { from: '$db.t', to: '$db_shared' }]
    const { replication, status } = await watched(scene, rules, { target: { ...search.spec, existing: 'keep' } })
    await scene.sql('ALTER TABLE t ADD w INT')
    expect((await replication.caughtUp()).concerns).toEqual([])

    await scene.sql('TRUNCATE t')
    const concerns = [{ message: expect.stringMatching(/_shared holds 20 documents without a row/) }]
    expect(await replication.caughtUp()).toMatchObject({ health: 'attention', concerns })
    expect(await scene.ids()).toEqual([])
    expect(await replication.stop()).toMatchObject({ health: 'attention', concerns })
    expect(await replication.caughtUp()).toMatchObject({ health: 'attention', concerns })
    await replication.consentOnceAsked('own')
    await expect.poll(() => status().health).toBe('ok')
    expect(await scene.ids('shared')).toEqual([])
  })

  scene('lets changes through while another table is locked', async (scene) => {
    await scene.sql(`${TABLE}; CREATE TABLE f LIKE t; INSERT INTO f SELECT * FROM t`)
    const { status } = await watched(
      scene,
      ['t', 'f'].map((table) => ({ from: `$db.${table}`, where: 'v >= 0' })),
    )
    await scene.sql('LOCK TABLES f WRITE')
    for (let id = 1; id <= 6; id++) {
      const { changes } = status()
      await scene.sql(`UPDATE f SET v = 1 WHERE id = ${id}`)
      await expect.poll(() => status().changes, { interval: 10 }).toBeGreaterThan(changes)
    }
    await mysql.query(`UPDATE ${scene.database}.t SET v = 7 WHERE id = 1`)
    await expect.poll(() => search.document(`${scene.database}_t`, 1)).toEqual({ id: 1, v: 7 })
    expect(status().lagMs).toBeGreaterThan(0)
    await scene.sql('UNLOCK TABLES')
    await expect.poll(status).toMatchObject({ health: 'ok', lagMs: 0 })
    await scene.expectRows('SELECT * FROM $db.f', 'f')
  })

  scene('notices an idle index that was deleted, and an alias that was moved to an old copy', async (scene) => {
    await scene.sql(TABLE)
    const { replication } = await watched(scene)
    const [alias, copy] = [`${scene.database}_t`, `${scene.database}_copy`]
    await search.dropIndices(alias)
    await expect.poll(() => scene.ids().catch(() => [])).toHaveLength(20)

    const [[live, { mappings }]] = Object.entries(await search.request<object>('GET', alias)) as [
      [string, { mappings: object }],
    ]
    await search.request('PUT', copy, { mappings })
    await search.request('PUT', `${copy}/_doc/999`, { id: 999 })
    await search.request('POST', '_aliases', {
      actions: [{ remove: { index: live, alias } }, { add: { index: copy, alias } }],
    })
    await expect.poll(async () => (await scene.ids()).at(-1)).toBe(20)
    await replication.clean()
    await scene.expectRows()
  })

  scene("says when a cascade's parent can no longer be read, and mends what it missed", async (scene) => {
    const user = `'${scene.database}'@'%', '${scene.database}'@'localhost'`
    onTestFinished(async () => void (await mysql.query(`DROP USER ${user}`)))
    await scene.sql(`CREATE TABLE p(id INT PRIMARY KEY); INSERT INTO p VALUES (1), (2);
      CREATE TABLE t(id INT PRIMARY KEY, v INT, FOREIGN KEY (v) REFERENCES p(id) ON DELETE CASCADE); INSERT INTO t VALUES (1, 1), (2, 2);
      CREATE USER ${user}; GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO ${user};
      GRANT SELECT, REFERENCES ON t TO ${user}; GRANT SELECT ON p TO ${user}`)
    const { replication, status } = await watched(scene, undefined, {
      sources: { main: { ...mysql.spec, user: scene.database } },
    })
    await replication.stop()
    await scene.sql(`REVOKE SELECT ON p FROM ${user}; DELETE FROM p WHERE id = 1`)
    expect(await replication.caughtUp()).toMatchObject({
      health: 'attention',
      concerns: [{ message: expect.stringMatching(/\.p cascades into/) }],
    })
    await scene.sql(`GRANT SELECT ON p TO ${user}`)
    await expect.poll(() => status().health).toBe('ok')
    expect(await scene.ids()).toEqual([2])
  })

  scene('judges rows again whose filter reads another table', async (scene) => {
    await scene.sql(`${TABLE}; CREATE TABLE most(n INT); INSERT INTO most VALUES (3)`)
    await watched(scene, [{ from: '$db.t', where: 'id <= (SELECT n FROM $db.most)' }])
    await scene.sql('UPDATE most SET n = 2')
    await expect.poll(() => scene.ids()).toEqual([1, 2])
  })

  scene('is not held up by a run whose clock was a day ahead, even once its lease is lost', async (scene) => {
    await scene.sql(TABLE)
    const leaseIndex = `${scene.database}_runs`
    const replication = scene.replicate(undefined, { target: { ...search.spec, leaseIndex } })
    await replication.clean()
    await replication.stop()
    const tomorrow = Date.now() + 86_400_000
    const ahead = { lateUntil: tomorrow, ceiling: tomorrow * 1000 }
    await search.request('POST', `${leaseIndex}/_update/${replication.state.id}`, {
      doc: { ...ahead, released: false },
    })
    await scene.sql('ALTER TABLE t ADD w INT')
    await replication.clean()
    await replication.stop()
    await search.dropIndices(leaseIndex)
    await scene.sql('UPDATE t SET v = 1')
    await replication.clean()
    await scene.expectRows()
  })

  scene('tells the timeline of rejects as they come and go', async (scene) => {
    await scene.sql(TABLE)
    const { replication } = await watched(scene, [{ from: '$db.t', id: '{{ id + v }}' }])
    await scene.sql('UPDATE t SET v = NULL WHERE id = 1')
    await expect.poll(() => timeline(replication)).toMatch(/1 row of .* could not be written/)
    await scene.sql('UPDATE t SET v = 0')
    await expect.poll(() => timeline(replication)).toContain('No rejects are left')
  })
})
