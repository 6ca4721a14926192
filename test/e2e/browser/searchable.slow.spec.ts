import type { Page } from '@playwright/test'
import { scratchSql } from '../../rig/scratch'
import { expect } from '../fixtures'
import { checkScreen } from '../screen-check'
import { button, chooseFromMenu, dialog, health, test } from './shop'
import {
  expectDraft,
  field,
  goTo,
  input,
  openDraft,
  openField,
  pasteConnections,
  previewed,
  tick,
} from './wizard-steps'

const PRODUCTS = `
  CREATE TABLE products (id INT PRIMARY KEY, card VARCHAR(20), attrs JSON, tags JSON, later JSON);
  INSERT INTO products VALUES (1, '4111111111111111', '{"colour":"red"}', '["sale"]', NULL), (2, '', '{"size":2}', '[]', NULL), (3, '', '7', NULL, NULL)`

const raw = (page: Page) => page.getByRole('textbox', { name: 'Raw mapping' })

test('what only the data can tell is shown and pinned, and what stays unsearchable is counted', async ({
  page,
  ui,
  shop,
}) => {
  const { database } = shop
  await shop.sql(PRODUCTS)
  await openDraft(ui, { ...shop.task, tables: [{ from: `${database}.products`, to: database }] }, 'mapping')
  await expect(field(page, 'attrs')).toContainText(/objects\s*flat_object/)
  await openField(page, 'later')
  await expect(page.getByText('the first value decides its type')).toBeVisible()
  await checkScreen(page, 'mapping-holds')

  await button(page, 'Use the leaner mapping').click()
  await expect(field(page, 'attrs')).toContainText('stored only')
  await expectDraft(ui, { settings: { lean: true } })
  await button(page, 'Use the full mapping').click()

  await openField(page, 'card')
  await chooseFromMenu(page, 'Transform', 'Mask')
  await chooseFromMenu(page, 'Transform', 'Lower case')
  await input(page, 'Copy card').uncheck()
  await expect(previewed(page)).not.toContainText('card')
  await input(page, 'Copy card').check()
  await expect(previewed(page)).toContainText('card: "****************"')

  await goTo(page, 'Review')
  await button(page, 'Start task').click()
  await expect(health(page)).toHaveText('Following')
  expect((await ui.engine.listTasks())[0]!.task.tables[0]!.fields).toEqual({
    card: { value: '{{ lower(mask(card)) }}' },
    attrs: { holds: 'objects' },
    tags: { holds: 'text' },
  })
  const card = page.getByRole('region', { name: /cannot be searched/ })
  await expect(card.getByRole('row', { name: /attrs/ })).toContainText(/another shape.*1$/)
  await card.scrollIntoViewIfNeeded()
  await checkScreen(page, 'overview-unsearchable')
})

test('the raw mapping is edited, judged by the server, and kept as a difference', async ({ page, ui, shop }) => {
  const rule = { from: `${shop.database}.customers`, to: shop.database }
  await openDraft(ui, { ...shop.task, tables: [rule] }, 'mapping')
  await expect(previewed(page)).toContainText('_id 1')
  await page.getByRole('radio', { name: 'Raw mapping' }).click()
  const { mapping } = await ui.engine.previewIndex({
    task: { ...shop.task, tables: [rule] },
    focus: { rule: 0, source: 'main' },
  })
  const edited = (analyzer: string) => {
    const request = JSON.parse(mapping!.definition)
    request.mappings.properties.name.fields.stemmed = { type: 'text', analyzer }
    request.settings['index.max_ngram_diff'] = 5
    return JSON.stringify(request, null, 2)
  }

  await raw(page).fill('{ "mappings": ')
  await expect(page.getByText('It is not saved yet.')).toBeVisible()
  await raw(page).fill(edited('englsh'))
  await expect(page.getByRole('alert')).toContainText('englsh')
  await checkScreen(page, 'mapping-raw-refused')
  await goTo(page, 'Pre-check')
  await expect(page.getByText(/analyzer \[englsh\]/)).toBeVisible()
  expect(await shop.search.request('GET', `${shop.database}*/_alias`)).toEqual({})

  await goTo(page, 'Mapping')
  await page.getByRole('radio', { name: 'Raw mapping' }).click()
  await expect(button(page, 'Reset')).toBeVisible()
  await raw(page).fill(edited('english'))
  await expect(page.getByRole('alert')).toBeHidden()
  const properties = { name: { fields: { stemmed: { type: 'text', analyzer: 'english' } } } }
  await expectDraft(ui, { tables: [{ ...rule, mapping: { properties }, settings: { index: { max_ngram_diff: 5 } } }] })
  await button(page, 'Reset').click()
  await expectDraft(ui, { tables: [rule] })
})

test('a join on a shared column is an array, and takes a field of its own', async ({ page, ui, shop }) => {
  const rule = {
    from: `${shop.database}.customers`,
    to: shop.database,
    code: '(row) => ({ ...row, score: row.id / 2 })',
  }
  await openDraft(ui, { ...shop.task, tables: [rule] }, 'mapping')
  await expect(field(page, 'score')).toContainText('from code')
  await button(page, 'Join').click()
  await input(page, 'Another table').fill(`${shop.database}.orders`)
  await button(page, 'Join it').click()
  await input(page, 'Column of orders').fill('customer_id')
  await input(page, 'Column of customers').fill('id')
  await expect(page.getByRole('checkbox', { name: 'An array of rows' })).toBeChecked()
  await chooseFromMenu(page, 'Add field', `To orders, from ${shop.database}.orders`)
  await expect(previewed(page)).toContainText(/orders: \[\{id: 200.*new_field: 200/)
  await button(page, 'Close the panel').click()
  await input(page, 'Field name of city').fill('name')
  await expect(page.getByRole('alert')).toContainText('Another field is named name')
  await checkScreen(page, 'mapping-code-fields')
})

test('an index with a leaner mapping than the task offers the new one through a rebuild', async ({
  page,
  ui,
  shop,
}) => {
  const { database, search } = shop
  await shop.sql(PRODUCTS)
  const tables = [{ from: `${database}.products`, to: database }]
  await shop.follow({ tables, settings: { lean: true } })
  await ui.engine.saveTask({ ...shop.task, tables }, { replace: true })
  await page.reload()
  const card = page.getByRole('region', { name: /cannot be searched/ })
  await expect(card.getByRole('row', { name: /attrs/ })).toContainText(/stored, but cannot be searched.*3$/)
  await card.scrollIntoViewIfNeeded()
  await checkScreen(page, 'overview-outdated')
  await button(card, 'Rebuild with the new mapping').click()
  await expect(dialog(page).getByRole('row', { name: /attrs/ })).toContainText('flat_object')
  await checkScreen(page, 'rebuild-new-mapping')
  await dialog(page).getByText('Use the new default mapping').click()
  await expect(dialog(page)).toContainText('Nothing will differ')
  await dialog(page).getByText('Use the new default mapping').click()
  await button(dialog(page), 'Start the rebuild').click()
  const red = { query: { term: { 'attrs.colour': 'red' } } }
  await expect
    .poll(() => search.request('POST', `${database}-000002/_count`, red).catch(String))
    .toMatchObject({ count: 1 })
})

test("the wizard proposes the source's time zone, so that the last hour is the last hour", async ({
  page,
  ui,
  shop,
}) => {
  const mysql = await scratchSql('mariadb', ['--default-time-zone=+08:00'])
  try {
    const { database, search } = shop
    await mysql.query(`CREATE DATABASE ${database}; USE ${database}; SET time_zone = '+08:00';
      CREATE TABLE visits (id INT PRIMARY KEY, at DATETIME); INSERT INTO visits VALUES (1, NOW())`)
    const tables = [{ from: `${database}.visits` }]
    const { findings } = await ui.engine.precheck({ ...shop.task, sources: { main: mysql.spec }, tables })
    expect(findings.find(({ id }) => id === 'time-zone')).toMatchObject({ level: 'warning', fix: "timeZone: '+08:00'" })

    await ui.goto('/tasks/new')
    await pasteConnections(page, `mariadb://root@${mysql.host}:${mysql.port}`, search.url)
    await button(page, 'Next: Tables').click()
    await tick(page, database)
    await button(page, 'Next: Mapping').click()
    await expect(page.getByText('in the time zone +08:00')).toBeVisible()
    await checkScreen(page, 'mapping-time-zone')
    await goTo(page, 'Review')
    await button(page, 'Start task').click()
    await expect(health(page)).toHaveText('Following')
    const recent = { query: { range: { at: { gte: 'now-1h', lte: 'now' } } } }
    await expect.poll(() => search.request('POST', `${database}_visits/_count`, recent)).toMatchObject({ count: 1 })
  } finally {
    await mysql.remove()
  }
})
