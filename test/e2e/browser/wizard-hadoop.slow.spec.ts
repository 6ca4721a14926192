import { HbaseRest, phoenixSql } from '../../integration/hadoop/gateways'
import { expect, needs } from '../fixtures'
import { checkScreen } from '../screen-check'
import { button, dialog, health, test } from './shop'
import { addName, chooseType, goTo, input, openDraft, openField, previewed, tick } from './wizard-steps'

test.describe.configure({ timeout: 480_000 })

test('a table reaches HBase with a row key, a family and a typed cell', async ({ page, ui, shop }) => {
  const hbase = await needs('hbase')
  const rest = new HbaseRest(hbase.url)
  const to = shop.database
  await openDraft(
    ui,
    { ...shop.task, mode: 'load', target: hbase.spec, tables: [{ from: `${to}.customers`, to }] },
    'mapping',
  )
  await openField(page, '_id')
  await page.getByRole('radio', { name: 'An expression' }).click()
  await input(page, 'Id expression').fill("{{ concat('idg', id) }}")
  await button(page, 'Settings').click()
  await input(page, 'Column family').fill('f1')
  await input(page, 'Field name of city').fill('f2:town')
  await chooseType(page, 'id', 'int')
  await expect(previewed(page)).toContainText(/_id idg1.*f2:town/)
  await checkScreen(page, 'mapping-hbase')

  try {
    await goTo(page, 'Review')
    await button(page, 'Start task').click()
    await expect(health(page)).toHaveText('Loaded', { timeout: 180_000 })
    expect(await rest.row(to, 'idg1')).toEqual({ 'f1:id': '\0\0\0\x01', 'f1:name': 'Customer 1', 'f2:town': 'Osaka' })
  } finally {
    await rest.drop(to)
  }
})

test('a query reaches Phoenix with its key and a chosen type', async ({ page, ui, shop }) => {
  const phoenix = await needs('phoenix')
  const to = shop.database.toUpperCase()
  await openDraft(ui, { ...shop.task, mode: 'load', target: phoenix.spec, tables: [] }, 'tables')
  await button(page, 'Add').click()
  await page.getByRole('menuitem', { name: 'A SQL query' }).click()
  await input(dialog(page), 'Query 1').fill(`SELECT id, name FROM ${shop.database}.customers WHERE id < 8`)
  await input(dialog(page), 'Into the target table').fill(to)
  await button(dialog(page), 'Add').click()
  await goTo(page, 'Mapping')
  await chooseType(page, 'id', 'BIGINT')
  await openField(page, '_id')
  await addName(page, 'Key columns', 'id')
  await page.getByRole('radio', { name: 'Raw mapping' }).click()
  await expect(page.getByRole('textbox', { name: 'Raw mapping' })).toContainText(/BIGINT.*PRIMARY KEY \("?ID/)
  await checkScreen(page, 'mapping-phoenix')

  try {
    await goTo(page, 'Review')
    await button(page, 'Start task').click()
    await expect(health(page)).toHaveText('Loaded', { timeout: 180_000 })
    expect(await phoenixSql(phoenix.url, `SELECT NAME FROM ${to} WHERE ID = 7`)).toEqual([['Customer 7']])
  } finally {
    await phoenixSql(phoenix.url, `DROP TABLE IF EXISTS ${to}`)
  }
})

test('the cells of an HBase source are chosen and decoded', async ({ page, ui, shop }) => {
  const hbase = await needs('hbase')
  const rest = new HbaseRest(hbase.url)
  const table = shop.database
  await rest.create(table, 'personal', 'review')
  try {
    const cells = { 'personal:name': 'Ada', 'review:stars': Buffer.from([0, 0, 0, 5]), 'review:text': 'Private' }
    await rest.put(table, [['c1', cells]])
    await openDraft(ui, { ...shop.task, sources: { main: { kind: 'hbase', url: hbase.url } }, tables: [] }, 'tables')
    await input(page, 'Search tables').fill(table)
    await tick(page, table)
    await goTo(page, 'Mapping')
    await button(page, 'Filter').click()
    await input(page, 'Families and cells to copy').fill('personal,review:stars')
    await input(page, 'family:qualifier').fill('review:stars')
    await page.getByRole('combobox', { name: 'Type', exact: true }).fill('int')
    await expect(previewed(page)).toContainText(/name: "Ada".*stars: 5/)
    await expect(previewed(page)).not.toContainText('Private')
    await checkScreen(page, 'mapping-hbase-source')
  } finally {
    await rest.drop(table)
  }
})
