/** What the app says before something is lost, and what it then does. */
import { scratchSql } from '../../rig/scratch'
import { expect, orSkip } from '../fixtures'
import { checkScreen } from '../screen-check'
import { button, dialog, headline, health, test } from './shop'
import { chooseType, field, openDraft, openField } from './wizard-steps'

test("a repair deletes another writer's document only when told to", async ({ page, shop }) => {
  const { database: name, search, task } = shop
  const index = `${name}_customers`
  await search.request('PUT', `/${index}/_doc/stranger?refresh=true`, { name: 'Not from the shop' })
  await shop.follow({ target: { ...task.target, existing: 'keep' }, tables: [{ from: `${name}.customers` }] })
  await search.request('DELETE', `/${index}/_doc/7?refresh=true`)
  await page.getByRole('link', { name: 'Verification' }).click()
  await button(page, 'Check every field').click()
  await button(dialog(page), 'Start the check').click()
  await expect(headline(page)).toHaveText('2 differences')

  const repair = page.getByRole('dialog', { name: /^Repair/ })
  await button(page, 'Repair all').click()
  await expect(repair).toContainText('1 extra document may belong to another writer')
  await expect(repair).toContainText(/to write\s*1\s*Documents to delete\s*0/)
  await checkScreen(page, 'repair-consent')
  await button(repair, 'Repair').click()
  await expect(headline(page)).toHaveText('1 difference left, 1 repaired')
  expect(await search.document(index, 'stranger')).toBeDefined()

  await button(page, 'Repair all').click()
  await expect(repair).toContainText(/to write\s*0\s*Documents to delete\s*0/)
  await expect(button(repair, 'Repair')).toBeDisabled()
  await repair.getByRole('checkbox', { name: 'Delete it too' }).click()
  await button(repair, 'Repair').click()
  await expect(headline(page)).toHaveText('2 differences repaired')
  expect(await search.document(index, 'stranger')).toBeUndefined()
})

test('a running task is set back by GTID, and by time, and replays what it had passed', async ({ page, shop }) => {
  const { database: name, search, mysql } = shop
  const index = `${name}_customers`
  await shop.follow()
  const [start] = await mysql.query<{ gtid: string }>('SELECT @@gtid_binlog_pos AS gtid')
  // The form takes whole seconds of local time.
  const time = await page.evaluate(() => new Date().toLocaleString('sv').replace(' ', 'T').replace(/:00$/, ''))
  await shop.sql("UPDATE customers SET city = 'Replayed' WHERE id = 1")

  for (const [way, label, value] of [
    ['GTID', 'GTID set', start!.gtid],
    ['Time', 'Local time', time],
  ] as const) {
    await expect.poll(() => search.document(index, 1)).toMatchObject({ city: 'Replayed' })
    await search.request('POST', `/${index}/_update/1`, { doc: { city: 'Damaged' } })
    await button(page, 'Reset position').click()
    await dialog(page).getByRole('radio', { name: way, exact: true }).check()
    await dialog(page).getByLabel(label).fill(value)
    // The checkpoint passes the update a moment after the index has it.
    await expect(async () => {
      await button(dialog(page), 'Preview').click()
      await expect(dialog(page).getByRole('status')).toContainText(/replay/i, { timeout: 2000 })
    }).toPass()
    await checkScreen(page, `reset-${way.toLowerCase()}`)
    await button(dialog(page), 'Pause and reset').click()
    await expect(dialog(page)).toBeHidden()
    await button(page, 'Resume').click()
    await expect.poll(() => search.document(index, 1)).toMatchObject({ city: 'Replayed' })
  }
})

test('a paused task says when the log will lose its position', async ({ page, shop }) => {
  const mysql = await orSkip(scratchSql('mariadb', ['--binlog-expire-logs-seconds=7200']))
  try {
    await mysql.query(`CREATE DATABASE ${shop.database}; CREATE TABLE ${shop.database}.t (id INT PRIMARY KEY)`)
    await shop.follow({ sources: { main: mysql.spec } })
    const warning = page.getByText(/will lose this task's position in about (1 h 5\d min|2 h)/)
    await expect(warning).toBeHidden()
    await button(page, 'Pause').click()
    await expect(warning).toBeVisible()
    await checkScreen(page, 'task-expiring')
    await button(page, 'Resume').click()
    await expect(health(page)).toHaveText('Following')
    await expect(warning).toBeHidden()
  } finally {
    await mysql.remove()
  }
})

test('a type that loses digits is flagged until it is changed back', async ({ page, ui, shop }) => {
  await openDraft(ui, { ...shop.task, tables: [{ from: `${shop.database}.orders` }] }, 'mapping')
  const flag = field(page, 'total').getByLabel(/^Lossy: integer drops the fraction/)
  await chooseType(page, 'total', 'integer')
  await expect(flag).toBeVisible()
  await openField(page, 'total')
  await checkScreen(page, 'mapping-lossy')
  await button(page, 'Reset').click()
  await expect(flag).toBeHidden()
})

test('the pre-check warns of a join by a virtual column', async ({ page, ui, shop }) => {
  const { database: name, task } = shop
  await shop.sql('ALTER TABLE orders ADD buyer INT AS (customer_id + 0) VIRTUAL, ADD INDEX (buyer)')
  const embed = [{ as: 'orders', from: `${name}.orders`, match: { buyer: 'id' }, many: true }]
  await openDraft(ui, { ...task, tables: [{ from: `${name}.customers`, embed }] }, 'precheck')
  await expect(page.getByText('buyer is virtual, so deleting or moving a row reloads the whole index.')).toBeVisible()
  await checkScreen(page, 'wizard-precheck-virtual')
})
