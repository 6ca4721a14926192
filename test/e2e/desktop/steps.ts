import type { Locator, Page } from '@playwright/test'
import { stringify } from 'yaml'
import type { Task } from '../../../src/engine/api'
import type { Desktop } from '../../rig/desktop'
import type { SearchServer } from '../../rig/search'
import { button, headline, health } from '../browser/shop'
import { tick } from '../browser/wizard-steps'
import { expect, loadRentals, RENTALS_COUNTS } from '../fixtures'
import type { Servers } from './fixtures'

export async function importTask({ page, menu }: Desktop, task: Task): Promise<void> {
  await menu('import')
  await page.getByLabel('Task file text').fill(stringify(task))
  await button(page, 'Import 1 task').click()
  await expect(health(page)).toHaveText('Not started')
}

/** A task named after its new database, which holds 1,500 customers. */
export async function smallTask({ mysql, search, afterwards }: Servers): Promise<Task> {
  const name = await mysql.createDatabase('shop')
  afterwards(() => Promise.all([mysql.dropDatabase(name), search.dropIndices(name)]))
  await mysql.query(
    `USE ${name}; CREATE TABLE customers (id INT PRIMARY KEY, city TEXT) SELECT seq id, 'Lyon' city FROM seq_1_to_1500`,
  )
  const target = { ...search.spec, leaseIndex: `${name}_runs` }
  return { version: 1, name, sources: { main: mysql.spec }, target, tables: [{ from: `${name}.*` }] }
}

export async function rentals({ mysql, search, afterwards }: Servers): Promise<string> {
  const database = await loadRentals(mysql)
  afterwards(() => Promise.all([mysql.dropDatabase(database), search.dropIndices(database)]))
  return database
}

/** Gives the URL of a new user who has only the rights that Millrace needs. */
export async function readerOf({ mysql, afterwards }: Servers, database: string, password: string): Promise<string> {
  // MariaDB may have an anonymous user at localhost, who would be matched before one at any host.
  const accounts = `'${database}'@'%', '${database}'@'localhost'`
  await mysql.query(
    `CREATE USER ${accounts.replace(/,|$/g, ' IDENTIFIED BY ?$&')};
     GRANT SELECT ON ${database}.* TO ${accounts}; GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO ${accounts}`,
    [password, password],
  )
  afterwards(() => mysql.query(`DROP USER ${accounts}`))
  return `mariadb://${database}:${encodeURIComponent(password)}@${mysql.host}:${mysql.port}`
}

/** Pastes a URL into the wizard's form for that end, and gives the form. */
export async function pasteUrl(page: Page, role: 'source' | 'target', url: string): Promise<Locator> {
  const form = page.getByRole('form', { name: `New ${role}` })
  await form.getByLabel('Paste a URL').fill(url)
  await page.keyboard.press('Enter')
  return form
}

export async function testAndSave(form: Locator): Promise<void> {
  await button(form, 'Test').click()
  await expect(form.getByRole('status')).toContainText('Connected')
  await button(form, 'Save').click()
  await expect(form).toBeHidden()
}

/** From the wizard's first step, with both connections chosen, to a started task of all tables of a database. */
export async function startDatabase(page: Page, database: string): Promise<void> {
  await button(page, 'Next: Tables').click()
  await tick(page, database)
  for (const next of ['Next: Mapping', 'Next: Pre-check', 'Next: Review', 'Start task'])
    await button(page, next).click()
}

/** Compares the counts in the app, and holds them against the known ones. */
export async function expectRentals(page: Page, search: SearchServer, database: string): Promise<void> {
  await expect(health(page)).toHaveText('Following', { timeout: 180_000 })
  await button(page, 'Compare counts').click()
  await expect(headline(page)).toHaveText('The counts agree')
  const counts = Object.keys(RENTALS_COUNTS).map(async (table) => [table, await search.count(`${database}_${table}`)])
  expect(Object.fromEntries(await Promise.all(counts))).toEqual(RENTALS_COUNTS)
}
