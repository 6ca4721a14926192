import { describe, expect, it } from 'vitest'
import type { Finding, Precheck, Rule, Task } from '../../../src/engine/api'
import { describeWith } from '../../rig'
import { MASK_EMAIL, openPeople } from './people'
import { following, Shop, statusOf } from './shop'

const only = (level: Finding['level'], { findings }: Precheck): string[] =>
  findings.flatMap((one) => (one.level === level && /^(rule-|mapping-refused|code-)/.test(one.id) ? one.title : []))

describeWith('a rule is tried first', ['mariadb', 'opensearch'], (mysql, search) => {
  it('fails the pre-check if it fails on most rows, or if the server refuses its mapping', async () => {
    const { calls, taskWith, shop } = await openPeople(mysql, search)
    const broken: [Partial<Rule>, RegExp][] = [
      [{ code: '(row) => row.nothing.here' }, /fails on all 100 rows\. The code failed at line 1/],
      [{ fields: { name: { value: "{{ first + ' ' + last }}" } } }, /fails on all 100 rows\. .*needs a number/],
      [{ fields: { city: { analyzer: 'englsh' } } }, /englsh/],
      [{ fields: { city: { type: 'txet' } } }, /txet/],
      [{ fields: { city: { type: 'integer' } } }, /all 100 rows\. The field city is mapped as integer/],
      [{ mapping: { properties: { city: { type: 'date' } } } }, /all 100 rows\. The field city is mapped as date/],
      [{ id: 'city' }, /99 of 100 rows \(99%\)\. More than one document has the id Lyon/],
      [{ id: 'nickname' }, /all 100 rows\. The row has no id, because nickname is NULL/],
    ]
    for (const [rule, reason] of broken) {
      const result = await calls.precheck(taskWith(rule))
      expect([result.ok, ...only('error', result)], JSON.stringify(rule)).toEqual([
        false,
        expect.stringMatching(reason),
      ])
    }
    const sound = await calls.precheck(taskWith({ id: 'ssn', fields: { ssn: { type: 'long' } } }))
    expect([sound.ok, only('warning', sound)]).toEqual([true, []])
    expect(await shop.indices()).toEqual([])
  })

  it('sees rows from all over a table, with or without a key or a filter', async () => {
    const { calls, taskWith, shop } = await openPeople(mysql, search, 20_000)
    await shop.sql('CREATE TABLE loose AS SELECT * FROM people')
    const code = '(row) => { if (row.id > 4000) throw new Error("late"); return row }'
    const tried = async (rule: Partial<Rule>) => only('error', await calls.precheck(taskWith(rule)))
    expect(await tried({ code })).toEqual([expect.stringMatching(/of 1,000 rows tried \(80%\).*late/)])
    expect(await tried({ code, where: 'id % 400 = 399' })).toEqual([expect.stringMatching(/40 of 50 rows \(80%\)/)])
    expect(await tried({ from: `${shop.name}.loose`, id: 'city' })).toEqual([
      expect.stringMatching(/rows tried \(99%\)/),
    ])
  })

  describe('an edit of a task that has run', () => {
    it('warns of the rows that it fails on, which then are rejects', async () => {
      const { calls, taskWith, follow, save, index } = await openPeople(mysql, search)
      await follow()
      for (const rule of [{ code: MASK_EMAIL }, { id: '{{ email }}' }]) {
        const result = await calls.precheck(taskWith(rule))
        expect(only('warning', result)).toEqual([expect.stringMatching(/fails on 45 of 100 rows \(45%\)/)])
        expect(result.indices[0]!.impact).toEqual({
          changed: 55,
          added: 0,
          removed: 0,
          rejected: 45,
          approximate: false,
        })
      }
      expect((await save({ code: MASK_EMAIL })).rejects).toBe(45)
      expect(await search.count(index)).toBe(100)
    })

    it('is not saved if it breaks the rule, or takes away a field that the code reads', async () => {
      const { context, taskWith, follow, save, shop, index } = await openPeople(mysql, search)
      const code = '(row) => (row.ssn ? row : null)'
      await follow({ code })
      const broken: [Partial<Rule>, RegExp][] = [
        [{ code, exclude: ['ssn'] }, /reads the field ssn/],
        [{ code, fields: { ssn: { name: 'social' } } }, /reads the field ssn/],
        [{ code: '(row) => ({ last4: row["s" + "sn"].slice(-4) })', exclude: ['ssn'] }, /fails on all 100 rows/],
        [{ code, fields: { city: { type: 'integer' } } }, /city is mapped as integer/],
        [{ code, fields: { added: { value: 'city', analyzer: 'englsh' } } }, /englsh/],
        [{ code: '(row) => {' }, /does not parse/],
        [{ code, where: 'nothing = 1' }, /nothing/],
      ]
      for (const [rule, reason] of broken) await expect(save(rule), JSON.stringify(rule)).rejects.toThrow(reason)
      expect(context.repository.saved(shop.name).tables).toEqual(taskWith({ code }).tables)
      expect(await search.count(index)).toBe(100)
    })

    it('is not held up by rows that had gone bad before, and leaves no value of an unticked column', async () => {
      const { calls, follow, save, shop, index, service } = await openPeople(mysql, search)
      const code = '(row) => ({ ...row, city: row.city.toUpperCase() })'
      await follow({ code })
      await calls.pauseTask(shop.name)
      await shop.sql('UPDATE people SET city = NULL WHERE id > 10')
      await calls.startTask(shop.name)
      await expect.poll(async () => (await statusOf(service, shop.name)).rejects).toBe(90)

      await expect(save({ code: '(row) => row.nothing.here' })).rejects.toThrow(/fails on all 100 rows/)
      expect((await save({ code, exclude: ['email'] })).rejects).toBe(90)
      expect(await search.count(index)).toBe(100)
      expect(JSON.stringify(await search.request('GET', `${index}/_search?size=100`))).not.toContain('@example')
    })

    it('says about how many documents it changes, adds and deletes', async () => {
      const { calls, taskWith, follow } = await openPeople(mysql, search, 4000)
      await follow({ where: 'id <= 3000' })
      const impactOf = async (rule: Partial<Rule>) => (await calls.precheck(taskWith(rule))).indices[0]!.impact
      const none = { changed: 0, added: 0, removed: 0, rejected: 0, approximate: true }
      expect(await impactOf({ where: 'id <= 3000' })).toBeUndefined()
      expect(await impactOf({ where: 'id <= 3000', exclude: ['ssn'] })).toEqual({ ...none, changed: 3000 })
      expect(await impactOf({ where: 'id > 2000' })).toEqual({ ...none, added: 1000, removed: 2000 })
      expect(await impactOf({ where: 'id = 3999' })).toEqual({ ...none, added: 1, removed: 3000 })
    })

    it('is applied to a finished load, and otherwise says that it waits for a start', async () => {
      const shop = await Shop.open(mysql, search, 10)
      const service = await shop.service()
      const { calls, context } = service
      const load = (exclude?: string[]): Task => ({
        ...shop.task,
        mode: 'load',
        tables: [{ ...shop.task.tables[0], exclude }],
      })
      const save = async (task: Task) => (await calls.saveTask(task, { replace: true })).status.editWaits
      await calls.saveTask(load(), { replace: false })
      await calls.startTask(shop.name)
      await context.runs.ended(shop.name)
      await save(load(['name']))
      expect(await context.runs.ended(shop.name)).toMatchObject({ state: { kind: 'done' } })
      expect(await search.document(shop.index, 1)).toEqual({ id: 1, stock: 0 })

      await calls.stopTask(shop.name)
      expect(await save({ ...load(['name']), logChanges: true })).toBeUndefined()
      expect(await save(load(['stock']))).toBe(true)
      expect(await save(load(['name']))).toBeUndefined()
      expect(await save({ ...load(['stock']), mode: undefined })).toBe(true)
      await calls.startTask(shop.name)
      await following(service, shop.name)
      await calls.pauseTask(shop.name)
      expect((await statusOf(service, shop.name)).editWaits).toBeUndefined()
      expect(await search.document(shop.index, 1)).toEqual({ id: 1, name: 'item1' })
    })
  })
})
