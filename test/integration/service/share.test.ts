import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, it } from 'vitest'
import { readTaskFile } from '../../../src/engine/task/file'
import { describeWith, millrace, tempDir, writeTask } from '../../rig'
import { hbaseJob } from '../../unit/hadoop/lts-jobs'
import { Shop } from './shop'

it('turns an LTS job into a task file, once it is given the servers', async () => {
  const job = join(tempDir(), 'job.json')
  writeFileSync(job, hbaseJob('shop.items', 'items'))
  expect(await millrace(['run', job])).toMatchObject({ code: 2, stderr: expect.stringContaining('millrace import') })
  const ends = ['--source', 'mysql://repl:hunter2@db.invalid:3307', '--target', 'http://hbase.invalid:8080']
  const { stdout } = await millrace(['import', job, ...ends, '--name', 'job'])
  expect(readTaskFile(stdout).tasks).toMatchObject([{ name: 'job', mode: 'load', target: { kind: 'hbase' } }])
  expect(Object.values(readTaskFile(stdout).tasks[0]!.sources)).toMatchObject([
    { host: 'db.invalid', port: 3307, user: 'repl', password: expect.stringMatching(/^\$\{JOB_\w+_PASSWORD\}$/) },
  ])
})

describeWith('an export', ['mariadb', 'opensearch'], (mysql, search) => {
  it("runs with the teammate's own variable, which an import of it never reads", async () => {
    const shop = await Shop.open(mysql, search)
    const password = 'a: "b" #${C} %41'
    const main = await shop.user(password, 'ALL')
    const file = join(tempDir(), 'shared.yaml')
    await shop.cli([
      'export',
      writeTask({ ...shop.task, sources: { main: { ...main, password: 'theirs' } } }),
      '-o',
      file,
    ])
    const env = { [`${shop.name.toUpperCase()}_MAIN_PASSWORD`]: password }

    const importer = { env, state: tempDir() }
    await shop.json(['import', file], 0, importer)
    expect(await shop.json(['run', shop.name], 2, importer)).toMatchObject({
      tasks: [{ state: { problem: { code: 'secret-missing' } } }],
    })
    await shop.catchUp(file, 0, { env })
    expect(await shop.differences()).toEqual([])
  })
})
