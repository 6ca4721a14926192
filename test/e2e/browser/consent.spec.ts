/** What the app asks before it destroys a document, and what it leaves alone. */
import { expect } from '../fixtures'
import { checkScreen } from '../screen-check'
import { button, chooseFromMenu, dialog, health, test } from './shop'
import { openDraft } from './wizard-steps'

test('Own and Recreate list what will go and need a typed confirmation, and a later table asks again', async ({
  page,
  ui,
  shop,
}) => {
  const { search, database, task } = shop
  const [index, logs] = [`${database}_orders`, `${database}_logs`]
  for (const place of [`${index}/_doc/stranger`, `${index}/_doc/1`, `${logs}/_doc/stranger`])
    await search.request('PUT', `${place}?refresh=true`, { note: 'theirs' })
  await openDraft(ui, task, 'precheck')
  await expect(page.getByRole('region', { name: 'To fix' })).toContainText('already holds documents')
  await checkScreen(page, 'wizard-precheck-failed')

  for (const [choice, loss] of [
    ['Own', '1 of 2 documents'],
    ['Recreate', '2 documents'],
  ] as const) {
    await page.getByRole('radio', { name: choice, exact: true }).click()
    await expect(page.getByRole('heading', { name: /^Ready/ })).toBeVisible()
    await button(page, 'Next: Review').click()
    await button(page, 'Start task').click()
    await expect(dialog(page)).toContainText(search.url)
    await expect(dialog(page).getByLabel('Documents to delete')).toHaveText(`${index}${loss}`)
    await expect(button(dialog(page), `${choice} and start`)).toBeDisabled()
    if (choice === 'Recreate') break
    await button(dialog(page), 'Cancel').click()
    await button(page, 'Back').click()
  }
  await checkScreen(page, 'wizard-confirm')
  expect(await search.count(index)).toBe(2)
  await dialog(page).getByRole('textbox').fill(database)
  await page.keyboard.press('Enter')
  await expect(health(page)).toHaveText('Following')
  expect(await search.count(index)).toBe(1500)

  await shop.sql('CREATE TABLE logs (id INT PRIMARY KEY); INSERT INTO logs VALUES (1)')
  await expect(health(page)).toHaveText('Needs attention')
  await checkScreen(page, 'task-waits-for-consent')
  await button(page, 'Choose…').click()
  await dialog(page).getByRole('radio', { name: 'Empty' }).click()
  await expect(dialog(page).getByLabel('Documents to delete')).toHaveText(`${logs}1 document`)
  await checkScreen(page, 'consent-dialog')
  expect(await search.document(logs, 'stranger')).toBeDefined()
  await dialog(page).getByRole('textbox').fill(database)
  await page.keyboard.press('Enter')
  await expect(health(page)).toHaveText('Following')
  expect([await search.document(logs, 'stranger'), await search.document(logs, 1)]).toEqual([undefined, { id: 1 }])
})

test("a copy cannot take a running task's index, and a renamed task stays itself", async ({ page, shop }) => {
  const { search, database } = shop
  await shop.follow({ tables: [{ from: `${database}.customers` }] })
  await chooseFromMenu(page, `Actions for ${database}`, 'Rename')
  await dialog(page).getByRole('textbox').fill('original')
  await page.keyboard.press('Enter')
  await expect(page.getByRole('heading', { name: 'original' })).toBeVisible()
  await expect(health(page)).toHaveText('Following')

  await chooseFromMenu(page, 'Actions for original', 'Duplicate')
  await dialog(page).getByRole('textbox').fill(database)
  await page.keyboard.press('Enter')
  await button(page.getByRole('main'), 'Start').click()
  await expect(dialog(page)).toContainText('already holds documents of another task, "original"')
  await dialog(page).getByRole('radio', { name: 'Empty' }).click()
  await expect(dialog(page)).toContainText('the task "original" is writing to it')
  await expect(button(dialog(page), 'Empty')).toBeDisabled()
  await checkScreen(page, 'consent-refused')
  expect(await search.count(`${database}_customers`)).toBe(200)
})
