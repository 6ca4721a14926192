import { expect } from '../fixtures'
import { checkScreen } from '../screen-check'
import { button, chooseFromMenu, dialog, downloaded, headline, test } from './shop'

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

test('a throttled check is cancelled and resumed', async ({ page, shop }) => {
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
