import { expect } from '../fixtures'
import { checkScreen } from '../screen-check'
import { button, chooseFromMenu, dialog, test } from './shop'

test('a plain index shows what will differ, and warns that its swap is final', async ({ page, shop }) => {
  const { database, search } = shop
  const [index, from] = [`${database}_customers`, `${database}.customers`]
  await search.request('PUT', index, { aliases: { [`${database}_osaka`]: { filter: { match: { city: 'Osaka' } } } } })
  await shop.follow({ tables: [{ from, settings: { shards: 2 } }] })
  await chooseFromMenu(page, `Actions for ${from}`, 'Rebuild this index')
  await expect(dialog(page).getByRole('row', { name: /number_of_shards/ })).toContainText('12')
  await expect(dialog(page)).toContainText(`${database}_osaka`)
  await expect(dialog(page)).toContainText('You cannot roll back')
  await checkScreen(page, 'rebuild-dialog')
  await button(dialog(page), 'Start the rebuild').click()

  await chooseFromMenu(page, `Actions for ${database}`, 'Delete')
  await expect(dialog(page)).toContainText(`${index}-000001 stays too`)
  await checkScreen(page, 'rebuild-delete-task')
  await button(dialog(page), 'Cancel').click()

  await button(page, 'Verify and swap').click()
  await checkScreen(page, 'rebuild-final')
  await button(dialog(page), 'Verify, swap and delete').click()
  await expect(page.getByRole('region', { name: /^Rebuild/ })).toBeHidden()
  expect(Object.keys(await search.request('GET', `${database}_osaka`))).toEqual([`${index}-000001`])
})

test('a rollback says beforehand which rows the old index lacks', async ({ page, shop }) => {
  const { database, search } = shop
  const index = `${database}_stock`
  await shop.sql('CREATE TABLE stock (id INT PRIMARY KEY, n INT); INSERT INTO stock VALUES (1, 1), (2, 2)')
  await shop.follow({ tables: [{ from: `${database}.stock` }] })
  await shop.sql("ALTER TABLE stock MODIFY n VARCHAR(9); UPDATE stock SET n = 'many' WHERE id = 1")
  await expect(button(page, 'Show rejects')).toBeVisible()
  await checkScreen(page, 'rebuild-owed')
  await button(page, 'Rebuild').click()
  await expect(dialog(page)).toContainText('rejects each row whose n does not fit')
  await checkScreen(page, 'rebuild-conflict-dialog')
  await button(dialog(page), 'Start the rebuild').click()
  await button(page, 'Verify and swap').click()
  await button(page, 'Roll back').click()
  await expect(dialog(page)).toContainText('has rejected 1 row')
  await checkScreen(page, 'rebuild-rollback')
  await button(dialog(page), 'Roll back').click()
  await expect.poll(() => search.document(index, '1')).toEqual({ id: 1, n: 1 })
})
