import type { Page } from '@playwright/test'
import { expect } from '../fixtures'
import { checkScreen } from '../screen-check'
import { button, chooseFromMenu, dialog, downloaded, health, test } from './shop'

const TEAMMATES = `version: 1
name: catalogue
sources:
  main:
    kind: mysql
    host: db.example
    user: repl
    password: "\${DB_PASSWORD}"
    ssh: { host: jump.example, user: ops, auth: key, keyFile: "\${KEY_FILE}" }
target: { kind: elasticsearch, url: "https://search.example:9200", apiKey: "\${KEY}", existing: keep }
tables:
  - from: shop.products
    where: "price > 0"
`

async function drop(page: Page, text: string): Promise<void> {
  const dataTransfer = await page.evaluateHandle((content) => {
    const transfer = new DataTransfer()
    transfer.items.add(new File([content], 'dropped.yaml'))
    return transfer
  }, text)
  await page.getByRole('main').dispatchEvent('dragenter', { dataTransfer })
  await page.getByText('Drop a task file').dispatchEvent('drop', { dataTransfer })
}

test("a teammate's file shows its faults and its SQL, and asks for what is missing", async ({ page, ui }) => {
  const spec = { kind: 'elasticsearch', url: 'https://search.example:9200' } as const
  const { id } = await ui.engine.saveConnection(
    { id: '', name: 'Our search', role: 'target', spec },
    { apiKey: 'ours' },
  )
  await ui.goto('/import')
  await page.getByLabel('Task file text').fill(TEAMMATES.replace('where', 'wehre'))
  await expect(page.getByRole('alert')).toContainText(/wehre.*Line 13/s)
  await checkScreen(page, 'import-faults')

  await drop(page, TEAMMATES)
  const card = page.getByRole('region', { name: 'Task catalogue' })
  await expect(card).toContainText('price > 0')
  await expect(card).toContainText('Your own connection to the same server.')
  await card.getByLabel('SSH key file').fill('~/.ssh/id_ed25519')
  await expect(button(page, 'Import 1 task')).toBeDisabled()
  await checkScreen(page, 'import-review')
  await page.getByRole('checkbox', { name: /I have read/ }).click()
  await button(page, 'Import 1 task').click()
  await expect(health(page)).toHaveText('Not started')
  const [{ task } = {}] = await ui.engine.listTasks()
  expect(task?.sources.main?.ssh?.keyFile).toBe('~/.ssh/id_ed25519')
  expect(task?.target).toEqual({ ...spec, connection: id })
  expect(await ui.engine.listConnections()).toMatchObject([
    { name: 'Our search', usedBy: ['catalogue'] },
    { name: 'db.example:3306', usedBy: ['catalogue'] },
  ])

  await button(page, 'Start').click()
  await expect(dialog(page).getByLabel('Password for repl at db.example:3306')).toBeVisible()
  await checkScreen(page, 'ask-secrets')
  await button(dialog(page), 'Cancel').click()
  await expect(health(page)).toHaveText('Not started')

  await chooseFromMenu(page, 'Actions for catalogue', 'Duplicate')
  await button(dialog(page), 'Duplicate').click()
  await expect(page.getByRole('heading', { level: 1 })).toHaveText('catalogue-copy')
  await ui.goto('/tasks')
  await button(page, 'Export all').click()
  await expect(dialog(page)).toContainText('name: catalogue-copy')
  await checkScreen(page, 'export')
  const exported = await downloaded(page, () => button(dialog(page), 'Save file').click())
  expect(exported.match(/^name: /gm)).toHaveLength(2)
  expect(exported).not.toMatch(/ours|id_ed25519/)

  const bundle = await downloaded(page, () => button(page, 'Save a diagnostics bundle').click())
  expect(JSON.stringify(JSON.parse(bundle))).not.toContain('db.example')
})

test('a hand-over comes back with its checkpoint, and the task exports for Kubernetes', async ({ page, ui, shop }) => {
  const { database: name } = shop
  await shop.follow()
  await chooseFromMenu(page, `Actions for ${name}`, 'Hand over to a server')
  await button(dialog(page), 'Stop and export').click()
  const handOver = await downloaded(page, () => button(page, 'Save file').click())
  await expect(health(page)).toHaveText('Stopped')
  await ui.engine.deleteTask(name)
  await shop.sql("UPDATE customers SET city = 'Meanwhile' WHERE id = 1")

  await ui.goto('/import')
  await page
    .locator('[type=file]')
    .setInputFiles({ name: 'shop.yaml', mimeType: 'text/yaml', buffer: Buffer.from(handOver) })
  await expect(page.getByText('continues without a reload')).toBeVisible()
  await button(page, 'Import 1 task').click()
  await button(page, 'Start').click()
  await expect.poll(() => shop.search.document(`${name}_customers`, '1')).toMatchObject({ city: 'Meanwhile' })
  expect((await ui.engine.listTasks())[0]?.status.read).toBeLessThan(200)

  await button(page, 'Pause').click()
  await expect(health(page)).toHaveText('Paused')
  await chooseFromMenu(page, `Actions for ${name}`, 'Export for Kubernetes')
  await button(dialog(page), 'Stop and make the manifests').click()
  expect(await downloaded(page, () => button(page, 'Save file').click())).toContain('completionMode: Indexed')
})

test('an LTS job asks for its two ends', async ({ page, ui }) => {
  const source = { kind: 'mysql', host: 'db.example', user: 'repl' } as const
  await ui.engine.saveConnection({ id: '', name: 'Shop', role: 'source', spec: source }, {})
  await ui.goto('/import')
  await page.getByLabel('Task file text').fill(`{
    "reader": { "querySql": ["select * from shop.orders"] }, // comments are allowed
    "writer": { "tableName": "default:orders", "rowkey": { "value": "id" }, "columns": [{ "name": "f1:total", "value": "total" },] }
  }`)
  await page.getByRole('radio', { name: /Shop/ }).check()
  const form = page.getByRole('form', { name: 'New target' })
  await form.getByLabel('Type').selectOption('HBase')
  await form.getByLabel('URL', { exact: true }).fill('http://hbase.example:8080')
  await checkScreen(page, 'import-lts')
  await button(form, 'Save').click()
  await expect(page.getByRole('figure')).toContainText('select * from shop.orders')
  await page.getByRole('checkbox', { name: /I have read/ }).click()
  await button(page, 'Import 1 task').click()
  await expect(health(page)).toHaveText('Not started')
  const connection = (await ui.engine.listConnections()).at(-1)?.id
  const [{ task } = {}] = await ui.engine.listTasks()
  expect(task?.target).toEqual({ kind: 'hbase', url: 'http://hbase.example:8080', connection })
})
