import type { Task } from '../../../src/engine/api'
import { expect, freePort } from '../fixtures'
import { checkScreen } from '../screen-check'
import { button, chooseFromMenu, dialog, health, test } from './shop'
import {
  addName,
  chooseType,
  expectDraft,
  field,
  goTo,
  input,
  openDraft,
  pasteConnections,
  previewed,
  tick,
  treeItem,
} from './wizard-steps'

test('a first run reaches agreeing counts in 12 clicks, and its draft outlasts a reload', async ({
  page,
  ui,
  shop,
}) => {
  const { mysql, search, database } = shop
  let clicks = 0
  await page.exposeFunction('countClick', () => clicks++)
  await page.addInitScript("addEventListener('pointerdown', () => countClick(), true)")
  await page.reload()

  await page
    .getByRole('main')
    .getByRole('link', { name: /New task/ })
    .click()
  await expect(button(page, 'Next: Tables')).toBeDisabled()
  await checkScreen(page, 'wizard-connections')
  const login = `${mysql.user}:${encodeURIComponent(mysql.password ?? '')}`
  await pasteConnections(page, `mariadb://${login}@${mysql.host}:${mysql.port}`, search.url)
  await button(page, 'Next: Tables').click()
  await tick(page, database)
  await expect(treeItem(page, 'orders')).toContainText(`${database}_orders`)
  await button(page, 'Next: Mapping').click()
  await expect(previewed(page)).toContainText('name: "Customer 1"')

  await expect.poll(async () => (await ui.engine.listDrafts())[0]?.step).toBe('mapping')
  await expect(page).toHaveURL(/draft=/)
  await page.reload()
  await button(page, 'Next: Pre-check').click()
  await expect(page.getByRole('heading', { name: /^Ready/ })).toBeVisible()
  await checkScreen(page, 'wizard-precheck')
  await button(page, 'Next: Review').click()
  await expect(page.getByRole('group', { name: 'What will be touched' })).toContainText(`${database}_orders`)
  await checkScreen(page, 'wizard-review')
  await button(page, 'Start task').click()

  await expect(health(page)).toHaveText('Following')
  await button(page, 'Compare counts').click()
  await expect(page.getByRole('heading', { name: 'The counts agree' })).toBeVisible()
  expect(clicks).toBeLessThanOrEqual(12)
  expect(await search.count(`${database}_orders`)).toBe(1500)
  expect(await ui.engine.listDrafts()).toEqual([])
})

test('the tree folds shards, takes the keyboard, edits in bulk, and adds queries', async ({ page, ui, shop }) => {
  const { database, task } = shop
  const shards = Array.from({ length: 12 }, (_, n) => `events_${String(n).padStart(2, '0')}`)
  await shop.sql([...shards, 'events_archive'].map((name) => `CREATE TABLE ${name} LIKE orders`).join(';'))
  await openDraft(ui, { ...task, tables: [] }, 'tables')
  const search = input(page, 'Search tables')
  await search.fill(database)
  await expect(treeItem(page, 'events_00..11')).toContainText('12 tables')
  await checkScreen(page, 'wizard-tables-empty')

  for (const key of ['ArrowDown', 'ArrowDown', 'ArrowDown', 'Space', 'ArrowDown', 'Space', 'End', 'Space']) {
    await page.keyboard.press(key)
  }
  const merged = {
    from: `${database}.events_*`,
    only: shards.map((name) => `${database}.${name}`),
    to: `${database}_events`,
  }
  await expectDraft(ui, { tables: [{ from: `${database}.customers` }, merged, { from: `${database}.orders` }] })

  await search.fill(`${database}.orders`)
  await button(page, 'Edit 1 table…').click()
  await input(dialog(page), 'Row filter').fill('total > 100')
  await addName(dialog(page), 'Id columns, or an expression', 'id')
  await button(dialog(page), 'Apply').click()
  await search.fill(database)
  await expect(treeItem(page, 'orders')).toContainText('total > 100')
  await checkScreen(page, 'wizard-tables')
  await page.getByRole('radio', { name: 'With a filter or id' }).click()
  await expect(page.getByRole('treeitem')).toHaveCount(3)

  await chooseFromMenu(page, 'Add', 'A SQL query')
  await input(dialog(page), 'Query 1').fill(`SELECT town FROM ${database}.customers`)
  await expect(dialog(page)).toContainText("Unknown column 'town'")
  await checkScreen(page, 'wizard-query')
  const query = `SELECT city, COUNT(*) AS people FROM ${database}.customers GROUP BY city`
  await input(dialog(page), 'Query 1').fill(query)
  await input(dialog(page), 'Into the index').fill(`${database}_cities`)
  await addName(dialog(page), 'Key columns', 'city')
  await button(dialog(page), 'Add').click()

  await button(page, 'Naming…').click()
  await input(dialog(page), 'Template').fill('{tabel}')
  await expect(dialog(page)).toContainText('The name template has no {tabel}.')
  await input(dialog(page), 'Template').fill('{task}_x_{table}')
  await expect(dialog(page).getByRole('list', { name: 'Examples' })).toContainText(`${database}_x_orders`)
  await checkScreen(page, 'wizard-naming')
  await button(dialog(page), 'Done').click()
  await expectDraft(ui, {
    naming: { template: '{task}_x_{table}' },
    tables: [
      { from: `${database}.customers` },
      merged,
      { from: `${database}.orders`, where: 'total > 100', id: ['id'] },
      { querySql: [query], to: `${database}_cities`, key: ['city'] },
    ],
  })
  await goTo(page, 'Mapping')
  await expect(previewed(page)).toContainText('people: 66')
})

test('a source that does not answer is named, with a way back', async ({ page, ui, shop }) => {
  const main = { ...shop.mysql.spec, port: await freePort() }
  await openDraft(ui, { ...shop.task, sources: { main } }, 'tables')
  await expect(page.getByRole('alert')).toContainText(String(main.port))
  await checkScreen(page, 'wizard-tables-failed')
  await goTo(page, 'Pre-check')
  await expect(page.getByRole('region', { name: 'To fix' })).toContainText(String(main.port))
  await goTo(page, 'Review')
  await expect(button(page, 'Start task')).toBeDisabled()
})

test(
  'editing a running task loses no key, and rebuilds the index that cannot change in place',
  { tag: '@slow' },
  async ({ page, ui, shop }) => {
    const { database, search } = shop
    const options: Partial<Task> = {
      mode: 'both',
      timeZone: 'Europe/Paris',
      naming: { case: 'lower' },
      settings: { replicas: 0 },
      limits: { batchMb: 2 },
      schedules: [{ cron: '0 3 1 1 *', run: 'verify' }],
      logChanges: false,
    }
    await shop.follow(options)
    const before = (await ui.engine.listTasks())[0]!.task
    await ui.goto(`/tasks/${database}/edit`)
    for (const step of ['Connections', 'Tables', 'Mapping']) await goTo(page, step)
    await chooseType(page, 'city', 'keyword')
    await expect(field(page, 'city')).toContainText('is text')
    await page.getByRole('radio', { name: 'Raw mapping' }).click()
    await expect(page.getByRole('list', { name: 'Differences from the server' })).toContainText('city')
    await checkScreen(page, 'mapping-difference')

    await goTo(page, 'Review')
    await expect(page.getByText(`${database}_customers needs a new index`)).toBeVisible()
    await checkScreen(page, 'wizard-rebuild')
    await button(page, 'Save and rebuild').click()
    await expect(button(page, 'Verify and swap')).toBeVisible()

    const [saved] = await ui.engine.listTasks()
    const own = { from: `${database}.customers`, fields: { city: { type: 'keyword' } } }
    expect(saved!.task).toEqual({ ...before, ...options, tables: [...before.tables, own] })
    await expect.poll(() => search.count(`${database}_customers-000002`).catch(() => 0)).toBe(200)
  },
)

test('the same table on a second source becomes a shard', async ({ page, ui, shop }) => {
  const { database, mysql, task } = shop
  const spec = { ...mysql.spec, timeoutSeconds: 60 }
  const { id } = await ui.engine.saveConnection({ id: '', name: 'West', role: 'source', spec }, {})
  await openDraft(ui, { ...task, tables: [{ from: `${database}.orders` }] }, 'connections')
  await button(page, 'Another source').click()
  await page.getByRole('radio', { name: /West/ }).click()
  await addName(page, 'Its name in the task', 'west')
  await checkScreen(page, 'wizard-sources')

  await button(page, 'Next: Tables').click()
  await input(page, 'Search tables').fill(`${database}.orders`)
  await treeItem(page, 'orders').last().click()
  await expectDraft(ui, {
    sources: { main: { ...mysql.spec, password: undefined }, west: { ...spec, connection: id, password: undefined } },
    tables: [{ from: `${database}.orders`, source: ['main', 'west'] }],
  })
  await button(page, 'Next: Mapping').click()
  await expect(previewed(page)).toContainText(/_id 1-orders-main/)
})
