// Each folder here holds what one release stored, for the same small task. A release that changes a format adds a
// folder with that file. Never edit one.
import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, it, onTestFinished } from 'vitest'
import { readSlicePlan } from '../../../src/engine/scale-out/slice-plan'
import { createService } from '../../../src/engine/service'
import { unpack } from '../../../src/engine/service/sharing/hand-over'
import { Database } from '../../../src/engine/store/database'
import { tempDir } from '../../rig/workspace'

async function open(dump = '') {
  const stateDir = tempDir()
  const db = new Database(join(stateDir, 'millrace.db'))
  db.exec(dump)
  db.close()
  const service = await createService({ stateDir })
  onTestFinished(() => service.close())
  return service
}

async function expectShop({ calls, context }: Awaited<ReturnType<typeof open>>) {
  const rule = { from: 'stored_shop.orders', to: 'stored_orders', id: ['code'], where: 'total > 0' }
  expect(await calls.listTasks()).toMatchObject([{ task: { name: 'shop', tables: [rule] } }])
  expect(await calls.listRejects('shop', 0, 10)).toMatchObject({ items: [{ key: '3', code: 'transform-failed' }] })
  const { checkpoint, links, leaseState } = context.store.task('shop')
  const { sources, indices } = checkpoint.get()!
  expect(JSON.parse(sources.main!.position)).toMatchObject({ file: expect.stringMatching(/^bin\.\d+$/) })
  expect(Object.values(indices).flatMap(({ feeds: datasets }) => Object.values(datasets))).toMatchObject([
    { loaded: true },
  ])
  expect(links.dump().map(({ id, slot: rowKey }) => `${rowKey}:${id}`)).toEqual(['1:a', '2:b'])
  const [{ identity, feed: dataset }] = links.dump()
  expect(links.holder(identity, 'b')).toEqual({ feed: dataset, slot: '2', live: 1 })
  expect(links.idsOf(identity, dataset, '1')).toEqual(['a'])
  expect(leaseState.get()!.runs).toHaveLength(1)
}

describe.each(readdirSync(import.meta.dirname).filter((name) => /^\d/.test(name)))('what %s stored', (release) => {
  function withFile(name: string, title: string, test: (text: string) => unknown) {
    const path = join(import.meta.dirname, release, name)
    if (existsSync(path)) it(title, async () => void (await test(readFileSync(path, 'utf8'))))
  }

  withFile('state.sql', 'opens the state folder', async (dump) => {
    const service = await open(dump)
    const { calls } = service
    await expectShop(service)
    expect(await calls.listConnections()).toMatchObject([{ name: 'Shop', spec: { kind: 'mysql' } }])
    expect(await calls.listDrafts()).toMatchObject([{ step: 'mapping', task: { name: 'next' } }])
    expect((await calls.timeline('shop')).map(({ message }) => message)).toContain('Handed over.')
    const [{ id, summary }] = await calls.listVerifications('shop')
    expect(summary).toMatchObject({ headline: '1 difference', coverage: expect.stringContaining('stored_orders') })
    expect(await calls.listDifferences(id, 0, 10)).toMatchObject({ items: [{ kind: 'missing', id: 'b' }] })
    expect(await calls.renderReport(id, 'html', false)).toContain('stored_orders')
  })

  withFile('hand-over.yaml', 'imports the task file with its hand-over', async (text) => {
    const service = await open()
    const { tasks } = await service.calls.previewImport(text)
    await service.calls.importTasks(text, [tasks[0]!.task])
    await expectShop(service)
  })

  withFile('plan.json', 'reads the slice plan', (text) => {
    const plan = readSlicePlan(text, 'sliced')
    expect(plan).toMatchObject({ slices: 2, feeds: [{ index: 'stored_sliced', ranges: [{ range: { part: 0 } }] }] })
    expect(Object.keys(unpack(plan.handOver, 'sliced').checkpoint.sources)).toEqual(['main'])
  })
})
