import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, it, onTestFinished } from 'vitest'
import type { Precheck } from '../../../src/engine/api'
import type { Task } from '../../../src/engine/model/task'
import { describeWith, freePort, scratchSql, tempDir, writeTask } from '../../rig'
import { Shop } from './shop'

describeWith('bad input on the command line', ['mariadb', 'opensearch'], (mysql, search) => {
  /** The run names the cause and the fix, and leaves no index and no task. */
  async function expectRefusal(shop: Shop, change: Partial<Task>, words: RegExp, code = 1): Promise<string> {
    const before = await shop.indices()
    const {
      code: exit,
      stdout,
      stderr,
    } = await shop.cli(['run', writeTask({ ...shop.task, ...change }), '--until-caught-up'])
    expect(stdout + stderr).toMatch(words)
    expect(exit).toBe(code)
    expect(await shop.indices()).toEqual(before)
    expect(await (await shop.service()).calls.listTasks()).toEqual([])
    return stdout + stderr
  }

  it('refuses a server that is not there', async () => {
    const [shop, port] = [await Shop.open(mysql, search), await freePort()]
    await expectRefusal(
      shop,
      { sources: { main: { ...mysql.spec, port } } },
      new RegExp(`${port}[^]*Check the host and port`),
    )
  })

  it('refuses a wrong password, without printing it', async () => {
    const shop = await Shop.open(mysql, search)
    const main = await shop.user('right horse', 'SELECT')
    const output = await expectRefusal(shop, { sources: { main: { ...main, password: 'wrong horse' } } }, /password/)
    expect(output).not.toContain('wrong horse')
  })

  it('names a missing privilege, with the GRANT', async () => {
    const shop = await Shop.open(mysql, search)
    await expectRefusal(shop, { sources: { main: await shop.user('right horse', 'SELECT') } }, /GRANT .*REPLICATION/)
  })

  it('names a binary log that is off', async () => {
    const [shop, plain] = await Promise.all([Shop.open(mysql, search), scratchSql('mariadb', ['--skip-log-bin'])])
    onTestFinished(() => plain.remove())
    await plain.query(`CREATE DATABASE ${shop.name}; CREATE TABLE ${shop.name}.items (id INT PRIMARY KEY)`)
    await expectRefusal(shop, { sources: { main: plain.spec } }, /log[_-]bin/)
  })

  it('starts no table if one is missing', async () => {
    const shop = await Shop.open(mysql, search)
    await expectRefusal(shop, { tables: [...shop.task.tables, { from: `${shop.name}.itmes` }] }, /itmes/)
  })

  it("leaves another writer's index alone, until told what to do with it", async () => {
    const shop = await Shop.open(mysql, search)
    await search.request('PUT', `${shop.index}/_doc/theirs?refresh=true`, { note: 'mine' })
    await expectRefusal(shop, {}, /already holds documents[^]*target\.existing/)
    expect(await search.count(shop.index)).toBe(1)
    await shop.catchUp(writeTask({ ...shop.task, target: { ...shop.task.target, existing: 'keep' } }))
    expect(await search.count(shop.index)).toBe(101)
  })

  it('names an unset variable', async () => {
    const shop = await Shop.open(mysql, search)
    await expectRefusal(
      shop,
      { sources: { main: { ...mysql.spec, password: '${NOT_SET_ANYWHERE}' } } },
      /NOT_SET_ANYWHERE/,
      2,
    )
  })

  it('gives the line and key of a fault in the file, and 2 for bad usage', async () => {
    const shop = await Shop.open(mysql, search, 1)
    const file = join(tempDir(), 'shop.yaml')
    writeFileSync(file, Buffer.from('\ufeffversion: 1\r\nname: shop\r\ntabels: []\r\n', 'utf16le'))
    const { code, stdout, stderr } = await shop.cli(['check', file, '--json'])
    expect(code).toBe(2)
    expect(stderr).toContain(`${file}:3:1: tabels: "tabels" is not a known key here. Did you mean "tables"?`)
    expect(JSON.parse(stdout).problems).toContainEqual(expect.objectContaining({ line: 3, key: 'tabels' }))
    for (const args of [['run', 'absent.yaml'], ['run'], ['run', file, '--fast'], ['launch']]) {
      expect((await shop.cli(args)).code, args.join(' ')).toBe(2)
    }
  })

  it('reports the faults of both ends at once', async () => {
    const shop = await Shop.open(mysql, search)
    const target = { kind: 'elasticsearch', url: `http://127.0.0.1:${await freePort()}` }
    const tables = [...shop.task.tables, { from: `${shop.name}.absent` }]
    const file = writeTask({
      ...shop.task,
      sources: { main: await shop.user('right horse', 'SELECT') },
      target,
      tables,
    })
    const { tasks } = await shop.json<{ tasks: Precheck[] }>(['check', file], 1)
    const errors = tasks[0]!.findings.filter(({ level }) => level === 'error')
    expect(errors.map(({ subject }) => subject)).toEqual(
      expect.arrayContaining(['target', 'main', `${shop.name}.absent`]),
    )
  })
})
