import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, it } from 'vitest'
import { parseAllDocuments } from 'yaml'
import type { Task } from '../../../src/engine/task/schema'
import { describeWith, tempDir, writeTask } from '../../rig'
import { Shop } from './shop'

interface Manifest {
  metadata: { labels: Record<string, string> }
  data: Record<string, string>
  spec: { template: { spec: { containers: { args: string[] }[] } } }
}

/** Gives each component's command as its pod would run it, with the ConfigMap in a folder. */
async function deploy(
  shop: Shop,
  task: Task,
  slices: number,
): Promise<(component: string, index?: number) => string[]> {
  const { code, stdout, stderr } = await shop.cli([
    'export',
    writeTask(task),
    '--kubernetes',
    '--slices',
    String(slices),
  ])
  expect(code, stderr).toBe(0)
  const manifests = parseAllDocuments(stdout).map((document) => document.toJS() as Manifest)
  const part = (component: string): Manifest =>
    manifests.find(({ metadata }) => metadata.labels['app.kubernetes.io/component'] === component)!
  const folder = tempDir()
  for (const [name, text] of Object.entries(part('plan').data)) writeFileSync(join(folder, name), text)
  // The `--state` that the shop adds comes later, and wins.
  return (component, index = 0) =>
    part(component).spec.template.spec.containers[0]!.args.map((arg) =>
      arg
        .replace('/etc/millrace', folder)
        .replace('$(JOB_COMPLETION_INDEX)', String(index))
        .replace(/^0\.0\.0\.0:\d+$/, '0'),
    )
}

const pod = (): { state: string } => ({ state: tempDir() })

describeWith('slices', ['mariadb', 'opensearch'], (mysql, search) => {
  it('load as four processes under live writes, one killed and retried, and then the follower takes over', async () => {
    const shop = await Shop.open(mysql, search, 8000)
    const stopChurn = await shop.churn(8000)
    const command = await deploy(shop, shop.task, 4)
    const follower = await shop.spawn(command('follower'), pod())

    // The rate limit keeps this slice going until the kill.
    const slow = writeTask({ ...shop.task, limits: { rowsPerSecond: 400 } })
    const doomed = await shop.spawn(command('load', 2).with(1, slow), pod())
    await expect.poll(() => search.count(shop.index)).toBeGreaterThan(0)
    doomed.process.kill('SIGKILL')
    const results = await Promise.all([0, 1, 3].map((index) => shop.cli(command('load', index), pod())))
    expect(results.map(({ code }) => code)).toEqual([0, 0, 0])
    for (const { stdout } of results) expect(JSON.parse(stdout).written).toBeGreaterThan(1000)
    await follower.waitFor(/3 of 4 slices are done/)
    expect(follower.stderr()).not.toContain('Started')

    expect(await shop.json(command('load', 2), 0, pod())).toMatchObject({ doneBefore: false })
    await follower.waitFor(/Caught up/)
    expect(await shop.json(command('load', 2), 0, pod())).toMatchObject({ doneBefore: true })
    await stopChurn()
    await expect.poll(() => shop.differences()).toEqual([])

    await search.request('DELETE', `${shop.index}/_doc/${await anyId(shop)}?refresh=true`)
    const verdicts = await Promise.all([0, 1, 2, 3].map((index) => shop.cli(command('verify', index), pod())))
    expect(verdicts.map(({ code }) => code).sort()).toEqual([0, 0, 0, 3])

    follower.process.kill('SIGTERM')
    expect(JSON.parse((await follower.exited).stdout).tasks[0].read).toBeLessThan(100)
  })

  async function anyId({ name }: Shop): Promise<number> {
    return (await mysql.query<{ id: number }>('SELECT max(id) AS id FROM ??.items', [name]))[0]!.id
  }

  it('share out statements, and leave their rejects for the follower to list', async () => {
    const shop = await Shop.open(mysql, search)
    await shop.sql("CREATE TABLE codes (id INT PRIMARY KEY, code CHAR(1)); INSERT INTO codes VALUES (1, '1'), (2, 'b')")
    const querySql = ['id <= 40', 'id > 40'].map((where) => `SELECT * FROM ${shop.name}.items WHERE ${where}`)
    const tables = [
      { querySql, key: ['id'], to: shop.index },
      { from: `${shop.name}.codes`, fields: { code: { type: 'integer' } } },
    ]
    const command = await deploy(shop, { ...shop.task, mode: 'load', tables }, 2)
    const results = await Promise.all(
      [0, 1].map((index) => shop.json<{ written: number; left: number }>(command('load', index), 0, pod())),
    )
    expect(results.map(({ written }) => written >= 40)).toEqual([true, true])
    expect(await shop.differences()).toEqual([])
    const { tasks } = await shop.json<{ tasks: { read: number; rejects: number }[] }>(command('finish'), 3, pod())
    expect(tasks[0]!.rejects).toBe(1)
    expect(tasks[0]!.read).toBeLessThan(10)
  })

  it('write nothing once another run has made their plan stale', async () => {
    const shop = await Shop.open(mysql, search)
    const command = await deploy(shop, shop.task, 1)
    await shop.catchUp(writeTask(shop.task))
    expect(await shop.differences()).toEqual([])
    expect(await shop.json(command('load'), 1, pod())).toMatchObject({ error: { code: 'lease-lost' } })
  })
})
