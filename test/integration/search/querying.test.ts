import { expect, it } from 'vitest'
import { describeWith, tempDir, writeTask } from '../../rig'
import { Shop } from '../service/shop'
import { DOORS, FIELDS, loaded, queryingSuite } from './querying-suite'

describeWith('queries on opensearch', ['mariadb', 'opensearch'], (mysql, search) => {
  queryingSuite(mysql, search)

  it('searches from the command line, in the indices of the task only', async () => {
    const shop = await Shop.open(mysql, search, 9)
    await shop.sql(`${DOORS}; UPDATE items SET city = 'Ly\x1b[2Jon' WHERE id = 8; CREATE TABLE more LIKE items`)
    const { task, calls } = await loaded(shop, { fields: FIELDS })
    await search.count(shop.index)
    const { stdout } = await shop.cli(['search', shop.name, 'blue', 'door'])
    expect(stdout).toContain(
      `1 hit in ${shop.index}.\n\n8\n  name: [Blue] [door]\n  id: 8 | stock: 0 | city: Ly\ufffd[2Jon`,
    )
    await expect(calls.search(shop.name, `${shop.name}_runs`, { query: '' })).rejects.toThrow('has no index')

    const file = writeTask({ ...task, tables: [...task.tables, { from: `${shop.name}.more` }] })
    const elsewhere = { state: tempDir() }
    const [unchosen, json] = await Promise.all([
      shop.cli(['search', file, 'red']),
      shop.cli(['search', file, 'red', '--index', shop.index, '--json'], elsewhere),
    ])
    expect(unchosen).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(`--index: ${shop.index}, ${shop.name}_more.`),
    })
    expect(JSON.parse(json.stdout)).toMatchObject({ ok: true, total: 1, hits: [{ id: '7', document: { id: 7 } }] })
    expect(json.stdout).toContain('"big": 9007199254740993')
  })
})
