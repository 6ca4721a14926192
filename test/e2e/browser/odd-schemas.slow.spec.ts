import { expect } from '../fixtures'
import { checkScreen } from '../screen-check'
import { button, health, test } from './shop'
import { expectDraft, goTo, openDraft, tick, treeItem } from './wizard-steps'

test('the wizard shows what a pattern passes over, copies a view, and starts beside a bad table', async ({
  page,
  ui,
  shop,
}) => {
  const { database, task } = shop
  await shop.sql(`CREATE TABLE \`Order Details\` LIKE orders; CREATE TABLE _price_old LIKE orders;
    CREATE TABLE Orders LIKE orders; CREATE VIEW cities AS SELECT city, COUNT(*) AS people FROM customers GROUP BY city;
    CREATE VIEW big_orders AS SELECT * FROM orders WHERE total > 1000`)
  await openDraft(ui, { ...task, tables: [] }, 'tables')
  await tick(page, database)
  await expect(treeItem(page, database)).toContainText('4 of 7 tables · 3 passed over')
  await expect(treeItem(page, 'Order Details')).toContainText(`${database}_order_details`)
  await expect(treeItem(page, '_price_old')).toContainText('Passed over: named like a working copy')
  await expect(treeItem(page, 'Orders')).toContainText('name clash')
  await expect(treeItem(page, 'cities')).toContainText('Passed over: a SQL view')
  await tick(page, database)
  await expect(page.getByText('No tables chosen')).toBeVisible()

  await tick(page, 'cities')
  await tick(page, database)
  await expectDraft(ui, { tables: [{ from: `${database}.cities` }, { from: `${database}.*` }] })
  await checkScreen(page, 'wizard-passed-over')
  await goTo(page, 'Mapping')
  await expect(page.locator('[data-field="people"]')).toBeVisible()

  await goTo(page, 'Pre-check')
  const notes = page.getByRole('region', { name: 'To know' })
  for (const name of ['big_orders', '_price_old', 'would both go to the index']) await expect(notes).toContainText(name)
  await checkScreen(page, 'precheck-passed-over')
  await goTo(page, 'Review')
  await button(page, 'Start task').click()
  await expect(health(page)).toHaveText('Needs attention')
  await expect(page.getByRole('main')).toContainText(`${database}.Orders is paused`)
  await expect.poll(() => shop.search.request('GET', `${database}_orders/_count`)).toMatchObject({ count: 1500 })
  await checkScreen(page, 'monitor-name-clash')
})
