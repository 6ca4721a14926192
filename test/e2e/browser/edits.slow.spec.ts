/** Edits do what they say, and a tick means no more than was ticked. */
import type { Rule } from '../../../src/engine/api'
import { peopleTable } from '../../integration/people-table'
import { expect } from '../fixtures'
import { checkScreen } from '../screen-check'
import { editMapping, impact, peopleWith, saveChanges, stored } from './edit-steps'
import { button, dialog, health, test } from './shop'
import { goTo, input, openDraft, tick, treeItem } from './wizard-steps'

test('the pre-check fails for each rule that cannot work', async ({ page, ui, shop }) => {
  await shop.sql(peopleTable())
  const broken: [Partial<Rule>, string][] = [
    [{ code: '(row) => row.nothing.here' }, 'fails on all 100 rows'],
    [{ fields: { name: { value: "{{ first + ' ' + last }}" } } }, 'needs a number'],
    [{ fields: { city: { analyzer: 'englsh' } } }, 'englsh'],
    [{ fields: { city: { type: 'txet' } } }, 'txet'],
    [{ fields: { city: { type: 'integer' } } }, 'city is mapped as integer'],
    [{ id: 'nickname' }, 'nickname is NULL'],
    [{ id: 'city' }, 'More than one document has the id Lyon'],
  ]
  for (const [rule, reason] of broken) {
    await ui.goto('/tasks')
    await expect(page.getByRole('navigation', { name: 'Steps' })).toBeHidden()
    await openDraft(ui, { ...shop.task, ...peopleWith(shop, rule) }, 'precheck')
    await expect(page.getByRole('region', { name: 'To fix' })).toContainText(reason)
  }
  await checkScreen(page, 'wizard-precheck-rule')
  await goTo(page, 'Review')
  await expect(button(page, 'Start task')).toBeDisabled()
})

test('ticked shards take no later table, until the rule is made a pattern', async ({ page, ui, shop }) => {
  const { database, search } = shop
  const create = (name: string): string => `CREATE TABLE ${name} (id INT PRIMARY KEY); INSERT INTO ${name} VALUES (1)`
  await shop.sql(Array.from({ length: 8 }, (_, at) => create(`sales_0${at}`)).join(';'))
  await openDraft(ui, { ...shop.task, tables: [] }, 'tables')
  await input(page, 'Search tables').fill(`${database}.sales`)
  await tick(page, 'sales_00..07')
  await expect(treeItem(page, 'sales_00..07')).toContainText(`${database}_sales`)
  await checkScreen(page, 'wizard-shards')
  await goTo(page, 'Review')
  await button(page, 'Start task').click()
  await expect(health(page)).toHaveText('Following')

  await shop.sql(`${create('sales_archive')}; INSERT INTO sales_00 VALUES (2)`)
  await expect.poll(() => search.document(`${database}_sales`, '2-sales_00')).toBeDefined()
  await ui.engine.reloadTask(database)
  await expect(health(page)).toHaveText('Following')
  expect((await ui.engine.listTasks())[0]!.status.tables).toHaveLength(8)
  expect(await search.count(`${database}_sales`)).toBe(9)

  await ui.goto(`/tasks/${database}/edit`)
  await goTo(page, 'Tables')
  await page.getByRole('button', { name: /^\S+\.sales_\*/ }).click()
  await checkScreen(page, 'wizard-shards-rule')
  await dialog(page)
    .getByRole('checkbox', { name: /^Take every table that matches/ })
    .click()
  await button(dialog(page), 'Apply').click()
  await saveChanges(page)
  await expect.poll(() => search.count(`${database}_sales`)).toBe(10)
})

test("unticking a column takes it out of a reject's document too", async ({ page, shop }) => {
  await shop.sql(peopleTable())
  await shop.follow(peopleWith(shop, { code: '(row) => ({ ...row, city: row.city.toUpperCase() })' }))
  await shop.sql('UPDATE people SET city = NULL WHERE id = 10')
  await expect(page.getByRole('link', { name: 'Rejects 1' })).toBeVisible()
  expect(await stored(shop)).toContain('ada10@example.org')

  await editMapping(page, shop)
  await input(page, 'Copy email').uncheck()
  await saveChanges(page)
  await expect.poll(() => stored(shop)).not.toContain('@example.org')
  expect(await shop.search.document(`${shop.database}_people`, 10)).toMatchObject({ city: 'LYON' })
})

test('an edit of a finished load is applied, and one of a stopped task waits and says so', async ({
  page,
  ui,
  shop,
}) => {
  await shop.sql(peopleTable(5000))
  await ui.engine.saveTask({ ...shop.task, ...peopleWith(shop), mode: 'load' }, { replace: false })
  await ui.engine.startTask(shop.database)
  await ui.goto(`/tasks/${shop.database}`)
  await expect(health(page)).toHaveText('Loaded')

  await editMapping(page, shop)
  await input(page, 'Copy email').uncheck()
  await goTo(page, 'Review')
  await expect(impact(page)).toContainText(/Estimated from a sample of rows\.\s*Documents changed~5,000/)
  await saveChanges(page)
  await expect(health(page)).toHaveText('Loaded')
  expect(await stored(shop)).not.toContain('email')

  await ui.engine.stopTask(shop.database)
  await editMapping(page, shop)
  await input(page, 'Copy ssn').uncheck()
  await goTo(page, 'Review')
  await expect(page.getByText('The edit waits until you start it.')).toBeVisible()
  await expect(impact(page)).toBeVisible()
  await checkScreen(page, 'review-edit-stopped-task')
  await saveChanges(page)
  await expect(page.getByText('An edit waits for the next start.')).toBeVisible()
  await checkScreen(page, 'task-edit-waits')
  expect(await stored(shop)).toContain('ssn')

  await button(page, 'Start now').click()
  await expect(health(page)).toHaveText('Loaded')
  await expect(page.getByText('An edit waits')).toBeHidden()
  expect(await stored(shop)).not.toContain('ssn')
})
