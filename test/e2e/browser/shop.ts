/** A small shop on a real MariaDB, and a task that copies it to a real OpenSearch. */
import { readFile } from 'node:fs/promises'
import type { Locator, Page } from '@playwright/test'
import type { Task } from '../../../src/engine/api'
import type { SearchServer } from '../../rig/search'
import type { SqlServer } from '../../rig/sql'
import { test as base, expect, needs } from '../fixtures'

export interface Shop {
  mysql: SqlServer
  search: SearchServer
  /** Also the task's name, and the start of each index's. */
  database: string
  task: Task
  sql(statements: string): Promise<unknown>
  /** Saves and starts the task, and shows its page once it follows the log. */
  follow(changes?: Partial<Task>): Promise<void>
}

const TABLES = `
  CREATE TABLE customers (id INT PRIMARY KEY, name VARCHAR(40), city VARCHAR(40));
  CREATE TABLE orders (id INT PRIMARY KEY, customer_id INT, total DECIMAL(8, 2));
  INSERT INTO customers SELECT seq, CONCAT('Customer ', seq), ELT(1 + seq % 3, 'Lyon', 'Osaka', 'Quito') FROM seq_1_to_200;
  INSERT INTO orders SELECT seq, 1 + seq % 200, seq * 1.25 FROM seq_1_to_1500`

export const health = (page: Page): Locator => page.getByRole('main').locator('[data-health]')
/** The outcome of the verification that is shown. */
export const headline = (page: Page): Locator => page.getByRole('region', { name: 'Result' }).getByRole('heading')
export const dialog = (page: Page): Locator => page.getByRole('dialog').last()
export const button = (scope: Page | Locator, name: string | RegExp): Locator =>
  scope.getByRole('button', { name, exact: true })

export async function chooseFromMenu(page: Page, menu: string, item: string): Promise<void> {
  await button(page, menu).click()
  await page.getByRole('menuitem', { name: item, exact: true }).click()
}

export async function downloaded(page: Page, click: () => Promise<void>): Promise<string> {
  const [download] = await Promise.all([page.waitForEvent('download'), click()])
  return readFile(await download.path(), 'utf8')
}

export const test = base.extend<{ shop: Shop }>({
  async shop({ page, ui }, use) {
    const [mysql, search] = await Promise.all([needs('mariadb'), needs('opensearch')])
    const database = await mysql.createDatabase('shop')
    const sql = (statements: string) => mysql.query(`USE ${database}; ${statements}`)
    await sql(TABLES)
    const task: Task = {
      version: 1,
      name: database,
      sources: { main: mysql.spec },
      target: { ...search.spec, leaseIndex: `${database}_runs` },
      tables: [{ from: `${database}.*` }],
      limits: { selfCheckRowsPerSecond: 0 },
    }
    async function follow(changes?: Partial<Task>): Promise<void> {
      await ui.engine.saveTask({ ...task, ...changes }, { replace: false })
      await ui.engine.startTask(database)
      await ui.goto(`/tasks/${database}`)
      await expect(health(page)).toHaveText('Following')
    }
    await use({ mysql, search, database, task, sql, follow })

    // A task that still ran would create its indices again.
    ui.process.kill('SIGKILL')
    await ui.cli.exited
    await Promise.all([mysql.dropDatabase(database), search.dropIndices(database)])
  },
})
