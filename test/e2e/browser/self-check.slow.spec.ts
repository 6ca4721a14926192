import { expect } from '../fixtures'
import { checkScreen } from '../screen-check'
import { button, dialog, health, test } from './shop'

const A_MINUTE = { timeout: 60_000 }

test('a task mends an unlogged change within a minute, and shows when each table was compared', async ({
  page,
  shop,
  ui,
}) => {
  test.slow()
  const { database: name, search } = shop
  await shop.sql('DELETE FROM orders WHERE id > 1000')
  await shop.follow({ tables: [{ from: `${name}.orders` }], limits: undefined })
  const row = page.getByRole('table', { name: 'Progress by table' }).getByRole('row', { name: /orders/ })
  await expect(row).toContainText('Not yet')
  await expect(row).toContainText(/ago|just now/, A_MINUTE)
  await checkScreen(page, 'self-check-tables')

  await shop.sql('SET sql_log_bin = 0; UPDATE orders SET total = 1 WHERE id = 5; DELETE FROM orders WHERE id = 1000')
  const documents = () => Promise.all([5, 1000].map((id) => search.document(`${name}_orders`, id)))
  await expect.poll(documents, A_MINUTE).toEqual([expect.objectContaining({ total: 1 }), undefined])
  await page.getByRole('link', { name: 'Timeline' }).click()
  await expect(page.getByRole('region', { name: 'Events' })).toContainText('The self-check repaired 1 document')
  await expect(health(page)).toHaveText('Following')

  await page.getByRole('link', { name: 'Schedules and limits' }).click()
  await page.getByLabel('Self-check rate').fill('500')
  await checkScreen(page, 'self-check-settings')
  await page.getByText('While following, keep comparing').click()
  await button(page, 'Apply').click()
  await expect.poll(async () => (await ui.engine.listTasks())[0]!.task.limits).toEqual({ selfCheckRowsPerSecond: 0 })
  await page.getByRole('link', { name: 'Verification' }).click()
  await expect(page.getByRole('region', { name: 'Self-check' })).toContainText('switched off')
})

test('what a task may not delete is listed, and keeps it from green until the user decides', async ({ page, shop }) => {
  test.slow()
  const { database: name, search } = shop
  const index = `${name}_customers`
  await search.request('PUT', `${index}/_doc/9000?refresh=true`, { name: 'Theirs' })
  const target = { ...shop.task.target, existing: 'keep' as const }
  await shop.follow({ target, tables: [{ from: `${name}.customers` }], limits: undefined })
  await page.getByRole('link', { name: 'Verification' }).click()
  const card = page.getByRole('region', { name: 'Self-check' })
  await expect(card).toContainText('Every table has been compared whole', A_MINUTE)
  await expect(health(page)).toHaveText('Following')

  await shop.sql('SET sql_log_bin = 0; DELETE FROM customers WHERE id = 6')
  await expect(health(page)).toHaveText('Needs attention', A_MINUTE)
  await expect(card.getByRole('row', { name: /Extra/ })).toContainText(/^Extra\s*6.*does not own the index/)
  await checkScreen(page, 'self-check-listed')
  await button(page, 'Choose…').click()
  await dialog(page).getByRole('radio', { name: 'Keep' }).click()
  await checkScreen(page, 'self-check-choose')
  await dialog(page).getByRole('button', { name: /^Keep/ }).click()
  await expect(health(page)).toHaveText('Following', A_MINUTE)
  await expect(card.getByRole('row')).toHaveCount(0)
  expect(await search.count(index)).toBe(201)
})
