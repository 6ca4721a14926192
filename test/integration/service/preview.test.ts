import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { expect, it } from 'vitest'
import type { RowRequest } from '../../../src/engine/api'
import { previewRow } from '../../../src/engine/service/search/preview-row'
import { describeWith, tempDir, writeTask } from '../../rig'
import { Shop } from './shop'

describeWith('the preview of a row', ['mariadb', 'opensearch'], (mysql, search) => {
  it('prints the document with every digit, and writes nothing', async () => {
    const shop = await Shop.open(mysql, search, 3)
    await shop.sql(`ALTER TABLE items ADD price DECIMAL(30, 10);
      UPDATE items SET price = 12345678901234567890.0123456789, name = 'a\u009bb'`)
    const file = writeTask({ ...shop.task, tables: [{ from: `${shop.name}.items`, exclude: ['stock'] }] })
    const state = join(tempDir(), 'none')
    const [text, json] = await Promise.all([
      shop.cli(['preview', file, '--key', '2'], { state }),
      shop.json(['preview', file, '--key', '2'], 0, { state }),
    ])
    expect(text).toEqual({
      code: 0,
      stdout: '{\n  "id": 2,\n  "name": "a\\u009bb",\n  "price": 12345678901234567890.0123456789\n}\n',
      stderr: `Document 2 of ${shop.index}:\n`,
    })
    expect(json).toMatchObject({ ok: true, key: '2', documents: [{ id: '2', document: { name: 'a\u009bb' } }] })
    expect([existsSync(state), await shop.indices()]).toEqual([false, []])
  })

  it('finds the table and the key, or says why there is no document', async () => {
    const shop = await Shop.open(mysql, search, 6)
    const { name } = shop
    await shop.sql(`CREATE TABLE pairs (a VARCHAR(9), b INT, PRIMARY KEY (a, b)); INSERT INTO pairs VALUES ('x_y', 2);
      CREATE TABLE log (line TEXT); CREATE TABLE \`odd name\` AS SELECT * FROM items; ALTER TABLE \`odd name\` ADD PRIMARY KEY (id);
      CREATE TABLE s_0 LIKE items; CREATE TABLE s_1 LIKE items; INSERT INTO s_1 VALUES (1, 'one', 1)`)
    const code = `(row) => { console.log('saw', row.id); if (row.id == 2) throw new Error('no'); return row.id == 3 ? null : [row, row] }`
    const tables = [
      { from: `${name}.items`, where: 'id <> 4', code },
      { from: `${name}.pairs` },
      { from: `${name}.log` },
      { from: `${name}.s_*`, to: `${name}_all` },
      { from: `${name}.gone` },
      { from: `${name}.odd*` },
    ]
    const { calls, context } = await shop.service()
    await calls.saveTask({ ...shop.task, tables }, { replace: false })
    const log: string[] = []
    const ask = (table: string | undefined, key: string[], more?: Partial<RowRequest>) =>
      previewRow(context, name, { table, key, ...more }, (line) => log.push(line)).then(
        ({ documents }) => documents.map(({ id }) => id).join(' '),
        ({ code, message, remedy }) => `${code}: ${message} ${remedy}`.replaceAll(name, 'shop'),
      )

    expect([await ask('items', ['1']), log]).toEqual(['1_0 1_1', ['saw 1']])
    expect(await ask(undefined, ['1'], { index: shop.index })).toBe('1_0 1_1')
    expect(await ask('items', ['2'])).toMatch(/^transform-failed: Row 2 of shop.items is rejected.*no/)
    expect(await ask('items', ['3'])).toMatch(/^not-found: .*code returns none/)
    expect(await ask('items', ['4'])).toMatch(/^not-found: .*filter leaves it out/)
    expect(await ask('items', ['99'])).toMatch(/^not-found: shop.items has no row with the key 99/)
    expect(await ask('items', ['one'])).toMatch(/^bad-request: one is not a key of shop.items, whose key is id \(int/)

    expect(await ask(`${name}.pairs`, ['x_y', '2'])).toBe('x\\_y_2')
    expect(await ask('pairs', ['x\\_y_2'])).toBe('x\\_y_2')
    expect(await ask('pairs', ['X_Y', '2'])).toBe('x\\_y_2')
    expect(await ask('pairs', ['x,2'])).toMatch(/key is a \(varchar.*, b \(int.*once for each column/)
    expect(await ask('s_1', ['1'])).toBe('1-s_1')
    expect(await ask('odd name', ['5'])).toBe('5')

    expect(await ask(undefined, ['1'])).toMatch(/^bad-request: .*--table or --index.*shop.pairs/)
    expect(await ask(undefined, ['1'], { index: `${name}_all` })).toMatch(/--table: shop.s_0, shop.s_1/)
    expect(await ask(undefined, ['1'], { index: 'other' })).toMatch(/^not-found: .*has no index other/)
    expect(await ask('other', ['1'])).toMatch(/^not-found: .*does not copy other/)
    expect(await ask('gone', ['1'])).toMatch(/^table-missing/)
    expect(await ask('log', ['1'])).toMatch(/^unsupported: shop.log has no key/)
  })
})
