import type { Page } from '@playwright/test'
import type { SourceSpecOf } from '../../../src/engine/api'
import { startUi } from '../../rig/ui'
import { expect, type Ui } from '../fixtures'
import { checkScreen } from '../screen-check'
import { button, chooseFromMenu, dialog, health, type Shop, test as base } from './shop'
import { treeItem } from './wizard-steps'

interface Reader {
  /** With the id of its saved connection. */
  spec: SourceSpecOf<'mysql'>
  setPassword(password: string): Promise<unknown>
}

const test = base.extend<{ reader: Reader }>({
  async reader({ ui, shop }, use) {
    const accounts = ['%', 'localhost'].map((host) => `'${shop.database}'@'${host}'`)
    const setPassword = (password: string) =>
      shop.sql(accounts.map((account) => `ALTER USER ${account} IDENTIFIED BY '${password}'`).join(';'))
    await shop.sql(`CREATE USER ${accounts.join()}; GRANT ALL ON *.* TO ${accounts.join()}`)
    await setPassword('first')
    const spec = { ...shop.mysql.spec, user: shop.database, password: undefined }
    const { id } = await ui.engine.saveConnection({ id: '', name: 'Shop', role: 'source', spec }, { password: 'first' })
    await use({ spec: { ...spec, connection: id }, setPassword })
    await shop.sql(`DROP USER ${accounts.join()}`)
  },
})

const stateOf = async ({ engine }: Pick<Ui, 'engine'>) => (await engine.listTasks())[0]!.status.state

async function follow(page: Page, shop: Shop, { spec }: Reader): Promise<void> {
  await shop.follow({ sources: { main: spec }, limits: { lateWriteSeconds: 2 } })
  await expect(health(page)).toHaveText('Following')
}

test('a draft asks for the password after a restart, and the tasks resume with it', async ({
  page,
  ui,
  shop,
  reader,
}) => {
  await follow(page, shop, reader)
  const task = { ...shop.task, name: 'next', sources: { main: reader.spec } }
  await ui.engine.saveDraft({ id: 'test', step: 'tables', task })
  ui.process.kill()
  await ui.cli.exited

  const again = await startUi(['ui', '--state', ui.stateDir])
  try {
    await expect.poll(() => stateOf(again)).toMatchObject({ problem: { code: 'secret-missing' } })
    await page.context().addCookies([{ ...again.cookie, url: again.url }])
    await page.goto(`${again.url}#/tasks/new?draft=test`)
    await button(page.getByRole('dialog', { name: 'Log in to continue' }), 'Cancel').click()
    await button(page, 'Try again').click()
    await dialog(page)
      .getByLabel(/^Password for/)
      .fill('first')
    await button(dialog(page), 'Continue').click()
    await expect(treeItem(page, shop.database)).toBeVisible()
    await expect.poll(() => stateOf(again)).toMatchObject({ kind: 'running' })
  } finally {
    again.cli.process.kill()
    await again.cli.exited
  }
})

test('a refused login does not outlive the corrected password', async ({ page, ui, shop, reader }) => {
  await follow(page, shop, reader)
  await ui.engine.pauseTask(shop.database)
  await reader.setPassword('second')
  await ui.engine.startTask(shop.database)
  await expect.poll(() => stateOf(ui)).toMatchObject({ problem: { code: 'login-failed' } })

  await ui.goto('/connections')
  await button(page, 'Test').click()
  await expect(page.getByText('Failed at the login')).toBeVisible()
  await chooseFromMenu(page, 'Actions for Shop', 'Edit')
  await dialog(page).getByLabel('Password', { exact: true }).fill('second')
  await button(dialog(page), 'Save').click()
  await expect(page.getByText('Failed at the login')).toBeHidden()
  await ui.goto(`/tasks/${shop.database}`)
  await expect(health(page)).toHaveText('Following')
})

test('a double click on Save chooses the new connection, whose name then follows its address', async ({ page, ui }) => {
  await ui.goto('/tasks/new')
  const form = page.getByRole('form', { name: 'New source' })
  await form.getByLabel('Host', { exact: true }).fill('orders.eu-west.db.invalid')
  await form.getByLabel('User', { exact: true }).fill('repl')
  await button(form, 'Save').dblclick()
  await expect(page.getByRole('radio', { name: /db\.invalid:3306/ })).toBeChecked()

  await button(page, 'Edit orders.eu-west.db.invalid:3306').click()
  await dialog(page).getByLabel('Port', { exact: true }).fill('3307')
  await button(dialog(page), 'Save').click()
  await expect(button(page, 'Edit orders.eu-west.db.invalid:3307')).toBeVisible()
  const [saved, another] = await ui.engine.listConnections()
  expect(another).toBeUndefined()

  const sources = { main: { ...(saved!.spec as SourceSpecOf<'mysql'>), connection: saved!.id } }
  const target = { kind: 'elasticsearch', url: 'https://products.eu-west.search.invalid:9243' } as const
  await ui.engine.saveTask({ version: 1, name: 'shop', sources, target, tables: [{ from: 'a.b' }] }, { replace: false })
  await ui.goto('/tasks')
  for (const port of [':3307', ':9243'])
    await expect(page.getByText(port, { exact: true })).toBeInViewport({ ratio: 1 })
  await checkScreen(page, 'tasks-long-addresses')
})
