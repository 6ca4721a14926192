import { createHmac } from 'node:crypto'
import { expect } from '../fixtures'
import { checkScreen } from '../screen-check'
import { button, chooseFromMenu, dialog, health, test } from './shop'
import { goTo, previewed } from './wizard-steps'

test("an imported task's variables are asked for, used in the preview, and exported by name", async ({
  page,
  ui,
  shop,
}) => {
  const { database, search } = shop
  const fields = { name: { value: "{{ hash(name, '${SALT}') }}" } }
  const tables = [{ from: `${database}.customers`, where: "city = '${CITY}'", fields }]
  const hashed = createHmac('sha256', 'pepper').update('Customer 1').digest('hex')
  await ui.goto('/import')
  await page.getByLabel('Task file text').fill(JSON.stringify({ ...shop.task, tables }))
  await page.getByRole('checkbox', { name: /I have read/ }).click()
  await button(page, 'Import 1 task').click()
  await expect(health(page)).toHaveText('Not started')

  await button(page, 'Start').click()
  await dialog(page).getByLabel('Value of CITY').fill('Osakka')
  await dialog(page).getByLabel('Salt SALT').fill('pepper')
  await checkScreen(page, 'ask-variables')
  await button(dialog(page), 'Continue').click()
  await expect(health(page)).toHaveText('Following')
  await chooseFromMenu(page, `Actions for ${database}`, 'Variables')
  await dialog(page).getByLabel('Value of CITY').fill('Osaka')
  await checkScreen(page, 'change-variables')
  await button(dialog(page), 'Continue').click()
  await expect.poll(() => search.document(`${database}_customers`, 1)).toMatchObject({ name: hashed })

  await chooseFromMenu(page, `Actions for ${database}`, 'Export')
  await expect(dialog(page)).toContainText('${SALT}')
  await expect(dialog(page)).not.toContainText(/pepper|Osaka/)
  await page.keyboard.press('Escape')
  await ui.goto(`/tasks/${database}/edit`)
  await goTo(page, 'Mapping')
  await expect(previewed(page)).toContainText(hashed)
})

test('an imported task asks for its password though its port is a variable', async ({ page, ui, shop }) => {
  const { database, mysql } = shop
  const main = { ...mysql.spec, port: '${PORT}', password: '${PASSWORD}' }
  await ui.goto('/import')
  await page.getByLabel('Task file text').fill(JSON.stringify({ ...shop.task, sources: { main } }))
  await page.getByLabel('port', { exact: true }).fill(String(mysql.spec.port))
  await page.getByLabel(`Password for ${mysql.spec.user} at ${mysql.spec.host}:${mysql.spec.port}`).fill('mine')
  await checkScreen(page, 'import-variable-port')
  await button(page, 'Import 1 task').click()
  await expect(health(page)).toHaveText('Not started')
  expect(await ui.engine.listTasks()).toMatchObject([
    { task: { name: database, sources: { main: { port: mysql.spec.port } } }, missingSecrets: [] },
  ])
})
