import { expect } from '../fixtures'
import { checkScreen } from '../screen-check'
import { button, chooseFromMenu, dialog, test } from './shop'

test('a duplicate moves no task, and pointing the original elsewhere asks first', async ({ page, ui }) => {
  const spec = { kind: 'mysql', host: 'db.invalid', user: 'repl' } as const
  const { id } = await ui.engine.saveConnection({ id: '', name: 'Shop', role: 'source', spec }, { password: 'one' })
  const ends = {
    sources: { main: { ...spec, connection: id } },
    target: { kind: 'elasticsearch', url: 'https://search.invalid' },
  } as const
  const task = { version: 1 as const, name: 'orders', ...ends, tables: [{ from: 'shop.orders' }] }
  await ui.engine.saveTask(task, { replace: false })
  await ui.engine.saveDraft({ id: 'draft', step: 'tables', task: { ...task, name: 'next' } })
  const hosts = async () =>
    [...(await ui.engine.listTasks()), ...(await ui.engine.listDrafts())].map(({ task }) =>
      Reflect.get(task.sources.main!, 'host'),
    )
  async function pointAt(name: string, host: string): Promise<void> {
    await chooseFromMenu(page, `Actions for ${name}`, 'Edit')
    await dialog(page).getByLabel('Host', { exact: true }).fill(host)
    await button(dialog(page), 'Save').click()
  }

  await ui.goto('/connections')
  await chooseFromMenu(page, 'Actions for Shop', 'Duplicate')
  await button(dialog(page), 'Save').dblclick()
  await expect(page.getByRole('dialog')).toHaveCount(0)
  await pointAt('Shop copy', 'staging.invalid')
  await dialog(page).getByLabel('Password for repl at staging.invalid:3306').fill('two')
  await expect(dialog(page)).not.toContainText('orders')
  await button(dialog(page), 'Save').click()
  await expect(page.getByRole('dialog')).toHaveCount(0)
  expect(await ui.engine.listConnections()).toMatchObject([{ usedBy: ['orders'] }, { known: ['password'], usedBy: [] }])
  expect(await hosts()).toEqual(['db.invalid', 'db.invalid'])

  await pointAt('Shop', 'new.invalid')
  const question = page.getByRole('dialog', { name: 'Move 1 task and 1 draft?' })
  await expect(question).toContainText(/db\.invalid:3306.*new\.invalid:3306.*orders.*next/s)
  await button(question, 'Cancel').click()
  await expect(question).toBeHidden()
  expect(await hosts()).toEqual(['db.invalid', 'db.invalid'])
  await button(dialog(page), 'Save').click()
  await question.getByLabel('Password for repl at new.invalid:3306').fill('three')
  await checkScreen(page, 'connection-move')
  await button(question, 'Move and save').click()
  await expect(page.getByRole('dialog')).toHaveCount(0)
  expect(await hosts()).toEqual(['new.invalid', 'new.invalid'])
  expect(await ui.engine.listTasks()).toMatchObject([{ missingSecrets: [] }])

  await chooseFromMenu(page, 'Actions for Shop', 'Delete')
  await expect(dialog(page)).toContainText(/orders.*next/s)
  await checkScreen(page, 'connection-delete')
})
