import { writeFileSync } from 'node:fs'
import { expect, it } from 'vitest'
import { stringify } from 'yaml'
import type { Rule } from '../../../src/engine/api'
import { describeWith, writeTask } from '../../rig'
import { MASK_EMAIL, openPeople } from './people'

describeWith('an edited task file', ['mariadb', 'opensearch'], (mysql, search) => {
  it('is estimated by check, and refused by run and reload if it breaks the rule', async () => {
    const { shop, taskWith, index, calls } = await openPeople(mysql, search)
    const code = '(row) => ({ ...row, last4: row.ssn.slice(-4) })'
    const file = writeTask(taskWith({ code }))
    await shop.catchUp(file)

    const checked = await shop.cli(['check', writeTask(taskWith({ code: MASK_EMAIL, where: 'id <= 80' }))])
    expect(checked.code).toBe(0)
    expect(checked.stdout).toContain('The edit changes 44 documents, deletes 20 documents and rejects 36 rows.')

    const broken = taskWith({ code, exclude: ['ssn'] })
    for (const command of [['check'], ['run', '--until-caught-up'], ['reload']]) {
      const { code: exit, stdout, stderr } = await shop.cli([...command, writeTask(broken)])
      expect([exit, stdout + stderr]).toEqual([1, expect.stringContaining('reads the field ssn')])
    }

    await shop.sql('UPDATE people SET ssn = NULL WHERE id > 10')
    const faster = taskWith({ code })
    faster.limits = { ...faster.limits, rowsPerSecond: 5000 }
    for (const again of [file, writeTask(faster)]) expect((await shop.catchUp(again, 3)).rejects).toBe(90)
    expect(await search.count(index)).toBe(100)

    await calls.saveTask(taskWith({ code, exclude: ['email'] }), { replace: true })
    expect((await shop.cli(['status', shop.name])).stdout).toContain('An edit waits')
  })

  it('is not taken up by the run that follows it, if it breaks the rule', async () => {
    const { shop, taskWith, index, context } = await openPeople(mysql, search)
    const file = writeTask(taskWith())
    const running = await shop.spawn(['run', file])
    await expect.poll(() => search.count(index).catch(() => 0)).toBe(100)
    writeFileSync(file, stringify(taskWith({ id: 'city' })))
    await running.waitFor(/not taken up.*fails on 99 of 100 rows/)
    expect(context.repository.saved(shop.name).tables[0]!.id).toBeUndefined()
  })

  it('is checked with hundreds of tables, or with code that never ends', async () => {
    const { shop, taskWith, calls } = await openPeople(mysql, search, 300)
    await shop.sql(
      Array.from({ length: 300 }, (_, at) => `CREATE TABLE t${at} (PRIMARY KEY (id)) SELECT * FROM people`).join(';'),
    )
    const errors = async (rule: Partial<Rule>) =>
      (await calls.precheck(taskWith(rule))).findings.filter(({ level }) => level === 'error').map(({ id }) => id)
    expect(await errors({ from: `${shop.name}.t*` })).toEqual([])
    expect(await errors({ from: `${shop.name}.t*`, code: '(row) => row.nothing.here' })).toContain('rule-fails')
    expect(await errors({ code: '(row) => { for (;;); }' })).toContain('rule-fails')
  })
})
