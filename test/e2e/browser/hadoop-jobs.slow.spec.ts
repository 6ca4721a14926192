import type { Page } from '@playwright/test'
import { createCustomers, createLtsSource, CUSTOMER_CELLS, CUSTOMERS_PATH } from '../../integration/hadoop/examples'
import { maprGateway } from '../../integration/hadoop/examples'
import { HbaseRest, phoenixSql } from '../../integration/hadoop/gateways'
import { hbaseJob, phoenixJob } from '../../unit/hadoop/lts-jobs'
import { expect, needs, test, uniqueName } from '../fixtures'
import { checkScreen } from '../screen-check'
import { button, chooseFromMenu, dialog, headline, health } from './shop'
import { goTo, input, previewed } from './wizard-steps'

test.describe.configure({ timeout: 600_000 })
const PATIENT = { timeout: 90_000 }

/** Fills in the form for a first connection. Without a `type`, the URL is pasted. */
async function connect(page: Page, role: string, url: string, type?: string): Promise<void> {
  const form = page.getByRole('form', { name: `New ${role}` })
  if (type) {
    await input(form, 'Type').selectOption({ label: type })
    await input(form, 'URL').fill(url)
  } else {
    await form.getByLabel('Paste a URL').fill(url)
    await page.keyboard.press('Enter')
  }
  await button(form, 'Test').click()
  await expect(form.getByRole('status')).toContainText('Connected')
  await button(form, 'Save').click()
  await expect(form).toBeHidden()
}

async function expectAgreement(page: Page): Promise<void> {
  await button(page, 'Compare counts').click()
  await expect(headline(page)).toHaveText('The counts agree', PATIENT)
  await button(page, 'Check every field').click()
  await button(dialog(page), 'Start the check').click()
  await expect(headline(page)).toHaveText('Every field agrees', PATIENT)
}

for (const [kind, type, jobOf] of [
  ['hbase', 'HBase', hbaseJob],
  ['phoenix', 'Phoenix', phoenixJob],
] as const) {
  test(`an LTS job for ${type} is pasted, connected, run and verified`, async ({ page, ui }) => {
    const [mysql, { url }] = await Promise.all([needs('mariadb'), needs(kind)])
    const database = await createLtsSource(mysql)
    const table = uniqueName('clicks')
    try {
      await ui.goto('/import')
      await page.getByLabel('Task file text').fill(jobOf(`${database}.test`, table))
      await connect(
        page,
        'source',
        `mariadb://${mysql.user}:${encodeURIComponent(mysql.password)}@${mysql.host}:${mysql.port}`,
      )
      await connect(page, 'target', url, type)
      await page.getByRole('checkbox', { name: /I have read/ }).click()
      await checkScreen(page, `import-lts-${kind}`)
      await button(page, 'Import 1 task').click()
      await button(page, 'Start').click()
      await expect(health(page)).toHaveText('Loaded', PATIENT)
      if (kind === 'hbase') expect(await new HbaseRest(url).row(table, 'idg9')).toMatchObject({ 'f1:col1': 'title 99' })
      else expect(await phoenixSql(url, `SELECT heading FROM ${table} WHERE id = 9`)).toEqual([['title 9']])
      await expectAgreement(page)
    } finally {
      await mysql.dropDatabase(database)
      await (kind === 'hbase' ? new HbaseRest(url).drop(table) : phoenixSql(url, `DROP TABLE IF EXISTS ${table}`))
    }
  })
}

test('a selection of a MapR table is set up, followed and verified', async ({ page, ui }) => {
  const [hbase, search] = await Promise.all([needs('hbase'), needs('opensearch')])
  const rest = new HbaseRest(hbase.url)
  const name = uniqueName('clicks')
  await createCustomers(rest, name)
  const mapr = await maprGateway(hbase.url, name)
  try {
    await ui.goto('/tasks/new')
    await connect(page, 'source', mapr.url, 'MapR-DB')
    await connect(page, 'target', search.url)
    await button(page, 'Next: Tables').click()
    await chooseFromMenu(page, 'Add', 'A table or pattern by name')
    await input(dialog(page), 'Table or pattern').fill(CUSTOMERS_PATH)
    await input(dialog(page), 'Into the index').fill(name)
    await checkScreen(page, 'wizard-mapr-path')
    await button(dialog(page), 'Add').click()
    await goTo(page, 'Mapping')
    await button(page, 'Filter').click()
    await input(page, 'Families and cells to copy').fill(CUSTOMER_CELLS)
    await input(page, 'family:qualifier').fill('review:number_of_stars')
    await page.getByRole('combobox', { name: 'Type', exact: true }).fill('int')
    await expect(previewed(page)).toContainText('number_of_stars: 5')
    await checkScreen(page, 'mapping-mapr')
    await button(page, 'Next: Pre-check').click()
    await expect(page.getByRole('heading', { name: /^Ready/ })).toBeVisible()
    await button(page, 'Next: Review').click()
    await button(page, 'Start task').click()
    await expect(health(page)).toHaveText('Following', PATIENT)

    await rest.put(name, [['bo', { 'review:date': 'today' }]])
    await expect.poll(() => search.document(name, 'bo')).toMatchObject({ review: { date: 'today' } })
    await expectAgreement(page)
  } finally {
    // A task that still ran would create its index again.
    ui.process.kill()
    await ui.cli.exited
    mapr.close()
    await Promise.all([rest.drop(name), search.dropIndices(name)])
  }
})
