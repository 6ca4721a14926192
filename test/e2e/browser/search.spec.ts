import { expect } from '../fixtures'
import { checkScreen } from '../screen-check'
import { button, chooseFromMenu, dialog, test } from './shop'

test('a stopped task is searched, a hit opens beside its row, and a miss is explained', async ({ page, shop, ui }) => {
  const { database: name, search } = shop
  await shop.sql(`ALTER TABLE customers ADD memo VARCHAR(40), ADD card BIGINT;
    UPDATE customers SET name = '<img src=x> Doors of Lyon', memo = 'doorbell', card = 9007199254740993 WHERE id = 3`)
  const customers = { from: `${name}.customers`, fields: { memo: { index: false } } }
  await shop.follow({ tables: [customers, { from: `${name}.orders` }] })
  await Promise.all([ui.engine.stopTask(name), search.count(`${name}_*`)])
  const hits = page.getByRole('region', { name: 'Hits' })
  const ask = async (query: string) => {
    await page.getByLabel('Query').fill(query)
    await page.getByLabel('Query').press('Enter')
  }

  await chooseFromMenu(page, `Actions for ${name}.orders`, 'Search this index')
  await expect(hits.getByRole('heading')).toHaveText('1,500 hits')
  await page.getByLabel('Index', { exact: true }).selectOption(`${name}_customers`)
  await ask('lyon')
  await expect(hits.getByRole('heading')).toHaveText('66 hits')
  await expect(hits.getByRole('listitem').first()).toContainText(/<img src=x> Doors of Lyon.*9007199254740993/)
  await expect(hits.getByRole('listitem').first().locator('mark')).toHaveText(['Lyon', 'Lyon'])
  await checkScreen(page, 'search-hits')

  await button(hits, 'Open 3 beside its row').click()
  await expect(dialog(page)).toContainText('Document 3 agrees with its row.')
  await expect(dialog(page).getByLabel('Key')).toHaveValue('3')
  await checkScreen(page, 'search-opened')
  await page.keyboard.press('Escape')
  await button(hits, 'Next page').click()
  await expect(hits).toContainText('11–20 of 66')
  await expect(hits).not.toContainText('Doors')

  await ask('osaka door')
  await expect(hits).toContainText('“osaka” finds 67 documents by itself')
  await expect(hits.getByRole('row', { name: /^name/ }).getByRole('listitem')).toContainText(['door', 'doors'])
  await expect(hits.getByRole('row', { name: /^memo/ })).toContainText('Cannot be searched')
  await checkScreen(page, 'search-miss')
  await ask('name:(door')
  await expect(page.getByRole('alert')).toContainText(/refused the query.*Close each quote and bracket/)

  await ui.engine.saveTask(
    { ...shop.task, name: 'wide', target: { kind: 'hbase', url: search.url } },
    { replace: false },
  )
  await ui.goto('/tasks/wide/search')
  await expect(page.getByRole('navigation', { name: 'Views of this task' })).toContainText(/Overview\s*Rejects/)
})
