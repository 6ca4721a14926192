import { expect } from '../fixtures'
import { checkScreen } from '../screen-check'
import { button, chooseFromMenu, dialog, downloaded, headline, test } from './shop'

const FAILS_IN_OSLO = "(row) => { if (row.city === 'Oslo') throw new Error('Not Oslo'); return row }"

test('counts agree in one click; planted differences are found, reported and repaired', async ({ page, shop }) => {
  const { database: name, search } = shop
  const index = `${name}_customers`
  const result = page.getByRole('region', { name: 'Result' })
  await shop.follow()
  await button(page, 'Compare counts').click()
  await expect(headline(page)).toHaveText('The counts agree')
  await expect(result.getByRole('row', { name: /orders/ })).toContainText(/1,500\s*1,500/)
  await checkScreen(page, 'verify-counts')

  await shop.sql(`
    SET sql_log_bin = 0;
    UPDATE customers SET city = 'Tromsø <b>' WHERE id = 5;
    DELETE FROM customers WHERE id = 6;
    INSERT INTO customers VALUES (900, 'Unseen', 'Lyon'), (901, 'Unseen', 'Lyon')`)
  await button(page, 'Compare counts').click()
  await expect(headline(page)).toHaveText('3 differences')
  await expect(result).toContainText('Key ranges that hold the difference')
  await button(page, 'Check every field').click()
  await button(dialog(page), 'Start the check').click()
  await expect(headline(page)).toHaveText('4 differences')
  const differences = page.getByRole('region', { name: 'Differences' })
  await expect(differences.getByRole('row', { name: /Different/ })).toContainText(
    /city\s*Expected\s*"Tromsø <b>"\s*Found\s*"Quito"/,
  )
  await checkScreen(page, 'verify-differences')

  expect(await downloaded(page, () => chooseFromMenu(page, 'Report', 'CSV'))).toContain('Tromsø')
  expect(await downloaded(page, () => chooseFromMenu(page, 'Report', 'HTML, values masked'))).not.toContain('Tromsø')

  await button(differences, 'Inspect 5').click()
  await expect(dialog(page).getByRole('region', { name: 'Source row' })).toContainText('Tromsø')
  await expect(dialog(page).getByRole('region', { name: 'Stored document' })).toContainText('Quito')
  await checkScreen(page, 'inspect')
  await page.keyboard.press('Escape')

  await differences.getByLabel('Select 5 in').check()
  await button(page, 'Repair 1 selected').click()
  const repair = page.getByRole('dialog', { name: /^Repair/ })
  await expect(repair).toContainText(/to write\s*1\s*Documents to delete\s*0/)
  await checkScreen(page, 'repair')
  await button(repair, 'Repair').click()
  await expect(headline(page)).toHaveText('3 differences left, 1 repaired')
  expect(await search.document(index, '900')).toBeUndefined()
  await button(page, 'Repair all').click()
  await button(repair, 'Repair').click()
  await expect(headline(page)).toHaveText('4 differences repaired')
  expect(await search.document(index, '6')).toBeUndefined()
  await expect(page.getByRole('region', { name: 'History' }).getByRole('listitem')).toHaveCount(3)
})

test('a check says what it covered, lists failing rows, and says why a repair leaves them', async ({ page, shop }) => {
  const { database: name } = shop
  const result = page.getByRole('region', { name: 'Result' })
  await shop.follow({ tables: [{ from: `${name}.customers`, code: FAILS_IN_OSLO }, { from: `${name}.orders` }] })
  await page.getByRole('link', { name: 'Verification' }).click()
  await button(page, 'Check every field').click()
  await dialog(page).locator('.n-select').click()
  await page.locator('.n-base-select-option', { hasText: `${name}_orders` }).click()
  await dialog(page).getByRole('heading').click()
  await button(dialog(page), 'Start the check').click()
  await expect(headline(page)).toHaveText('Every field agrees (1 of 2 indices)')
  await expect(result).toContainText(`Compared every field of 1,500 rows in 1 of 2 indices: ${name}_orders.`)

  await shop.sql("UPDATE customers SET city = 'Oslo' WHERE id <= 2")
  await button(page, 'Check every field').click()
  await expect(dialog(page)).not.toContainText(`${name}_orders`)
  await button(dialog(page), 'Start the check').click()
  await expect(headline(page)).toHaveText('2 differences')
  await expect(result).toContainText('1,698 of 1,700 rows in both indices')
  await expect(page.getByRole('row', { name: /Rejected row 2/ })).toContainText(/last good document.*Not Oslo/)
  await button(page, 'Repair all').click()
  await button(page.getByRole('dialog', { name: /^Repair/ }), 'Repair').click()
  await expect(result.getByRole('status')).toContainText(
    /changed nothing\.\s*2 differences are left, because a rule fails/,
  )
  await expect(page.getByRole('dialog')).toBeHidden()
  await checkScreen(page, 'verify-rejected')
})

test('a check reads the index that readers use, and labels a standby', async ({ page, shop, ui }) => {
  const { database: name, search } = shop
  const index = `${name}_customers`
  await shop.follow()
  await ui.engine.startRebuild(name, index)
  await expect.poll(async () => (await ui.engine.listTasks())[0]!.rebuilds[0]!.blockers).toEqual([])
  await search.request('DELETE', `${index}/_doc/3`)
  await button(page, 'Compare counts').click()
  await expect(headline(page)).toHaveText('1 difference')
  await button(page, 'Inspect 3').click()
  await expect(dialog(page)).toContainText('Document 3 is missing from the target.')
  await page.keyboard.press('Escape')

  await button(page, 'Check every field').click()
  await dialog(page).getByText('Check the standby').click()
  await checkScreen(page, 'verify-standby-options')
  await button(dialog(page), 'Start the check').click()
  await expect(headline(page)).toHaveText('Every field agrees (standby, 1 of 2 indices)')
  await expect(page.getByRole('row', { name: /Standby/ })).toContainText(`${index}-000002`)
  await checkScreen(page, 'verify-standby')

  await ui.engine.deleteTask(name)
  await ui.engine.saveTask(shop.task, { replace: false })
  await expect(page.getByText('Not verified yet')).toBeVisible()
})

test('a throttled check is cancelled and resumed', { tag: '@slow' }, async ({ page, shop }) => {
  await shop.follow()
  await page.getByRole('link', { name: 'Verification' }).click()
  await checkScreen(page, 'verify-empty')
  await button(page, 'Check every field').click()
  await dialog(page).getByLabel('Most rows a second').fill('1')
  await checkScreen(page, 'verify-options')
  await button(dialog(page), 'Start the check').click()
  await expect(page.getByRole('dialog')).toBeHidden()
  await checkScreen(page, 'verify-running')
  await button(page, 'Cancel').click()
  await expect(headline(page)).toHaveText('Stopped before the end')
  await button(page, 'Resume the check').click()
  await expect(headline(page)).toHaveText('Comparing')
  await button(page, 'Cancel').click()

  await button(page, 'Check a sample').click()
  await dialog(page).getByLabel('Most rows a second').fill('')
  await button(dialog(page), 'Start the check').click()
  await expect(headline(page)).toHaveText('The sample agrees')
})
