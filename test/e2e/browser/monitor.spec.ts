import { TcpProxy } from '../../faults/tcp-proxy'
import { expect } from '../fixtures'
import { checkScreen } from '../screen-check'
import { button, chooseFromMenu, dialog, health, test } from './shop'

test(
  'a task is started, throttled, paused, reset, scheduled and deleted by clicks',
  { tag: '@slow' },
  async ({ page, ui, shop }) => {
    const { database: name, search } = shop
    await ui.engine.saveConnection(
      { id: '', name: 'Shop', role: 'source', spec: shop.mysql.spec, production: true },
      {},
    )
    await ui.engine.saveTask({ ...shop.task, limits: { rowsPerSecond: 20 } }, { replace: false })
    await page.getByRole('table').getByRole('link', { name }).click()
    await expect(health(page)).toHaveText('Not started')
    await button(page, 'Start').click()
    await expect(health(page)).toHaveText(/Loading|Catching up/)
    await checkScreen(page, 'task-loading')

    await button(page, 'Limited to 20/s').click()
    await dialog(page).getByLabel('Documents a second').fill('')
    await page.keyboard.press('Enter')
    await expect(health(page)).toHaveText('Following')
    await expect(page.getByRole('row', { name: /orders/ })).toContainText('1,500')
    const checkpoint = page.getByRole('region', { name: 'Log positions' })
    await expect(checkpoint).toContainText('main')

    await button(page, 'Pause').click()
    await expect(health(page)).toHaveText('Paused')
    await expect(page.getByRole('region', { name: 'Tables' })).not.toContainText('Following')
    await checkScreen(page, 'task-paused')

    await shop.sql("UPDATE customers SET city = 'Skipped' WHERE id = 1")
    const [end] = await shop.mysql.query<{ File: string; Position: number }>('SHOW MASTER STATUS')
    await button(checkpoint, 'Reset position').click()
    await dialog(page).getByRole('radio', { name: 'File and offset' }).check()
    await dialog(page).getByLabel('Log file').fill(end!.File)
    await dialog(page).getByLabel('Offset', { exact: true }).fill(String(end!.Position))
    await expect(button(dialog(page), 'Reset')).toBeDisabled()
    await button(dialog(page), 'Preview').click()
    await expect(dialog(page).getByRole('status')).toContainText(/skip/i)
    await checkScreen(page, 'reset')
    await dialog(page).getByLabel('to confirm').fill(name)
    await button(dialog(page), 'Reset').click()
    await shop.sql("UPDATE customers SET city = 'Arrived' WHERE id = 2")
    await button(page, 'Resume').click()
    await expect.poll(() => search.document(`${name}_customers`, '2')).toMatchObject({ city: 'Arrived' })
    expect(await search.document(`${name}_customers`, '1')).toMatchObject({ city: 'Osaka' })

    await page.getByRole('link', { name: 'Schedules and limits' }).click()
    await button(page, 'Add a schedule').click()
    await page.getByLabel('When to run').selectOption('on Sundays at 03:00')
    await expect(page.getByText(/Next: Sun/)).toBeVisible()
    await checkScreen(page, 'task-settings')
    await button(page, 'Apply').click()
    await expect
      .poll(async () => (await ui.engine.listTasks())[0]?.task.schedules)
      .toEqual([{ cron: '0 3 * * 0', run: 'verify' }])

    await page.getByRole('link', { name: 'Timeline' }).click()
    await expect(page.getByRole('region', { name: 'Events' })).toContainText(/Paused/)
    await checkScreen(page, 'task-timeline')

    await chooseFromMenu(page, `Actions for ${name}`, 'Delete')
    await expect(button(dialog(page), 'Delete')).toBeDisabled()
    await dialog(page).getByLabel('to confirm').fill(name)
    await page.keyboard.press('Enter')
    await expect(page.getByRole('heading', { level: 1 })).toContainText('searchable')
    expect(await search.count(`${name}_orders`)).toBe(1500)
  },
)

test('a rejected row is listed and retried, and an index is rebuilt, rolled back and finished', async ({
  page,
  shop,
}) => {
  const { database: name, search } = shop
  const index = `${name}_customers`
  await shop.sql('UPDATE customers SET city = id')
  await shop.follow({ tables: [{ from: `${name}.customers`, fields: { city: { type: 'integer' } } }] })
  await shop.sql("UPDATE customers SET city = 'Lyon' WHERE id = 7")
  await expect(health(page)).toHaveText('Needs attention')
  await checkScreen(page, 'task-attention')
  await button(page, 'Show rejects').click()
  await expect(page.getByRole('region', { name: 'Rejected rows' })).toContainText('city')
  await checkScreen(page, 'task-rejects')
  await shop.sql('SET sql_log_bin = 0; UPDATE customers SET city = 7 WHERE id = 7')
  await button(page, 'Retry 7').click()
  await expect(page.getByText('No rejected rows')).toBeVisible()

  const live = async (): Promise<string[]> => Object.keys(await search.request<object>('GET', `/_alias/${index}`))
  await page.getByRole('link', { name: 'Overview' }).click()
  await chooseFromMenu(page, `Actions for ${name}.customers`, 'Rebuild this index')
  await button(dialog(page), 'Start the rebuild').click()
  await expect(page.getByText('Ready to swap')).toBeVisible()
  await checkScreen(page, 'task-rebuild')
  await button(page, 'Verify and swap').click()
  await expect.poll(live).toEqual([`${index}-000002`])
  await button(page, 'Roll back').click()
  await expect.poll(live).toEqual([`${index}-000001`])
  await button(page, 'Abandon').click()
  await button(dialog(page), `Delete ${index}-000002`).click()
  await expect(page.getByRole('region', { name: /^Rebuild/ })).toBeHidden()
})

test('a table whose mapping no longer fits needs attention, and offers a rebuild', async ({ page, ui, shop }) => {
  const { database: name, search } = shop
  const from = `${name}.orders`
  await shop.follow({ tables: [{ from }] })
  await ui.engine.saveTask(
    { ...shop.task, tables: [{ from, fields: { total: { type: 'keyword' } } }] },
    { replace: true },
  )
  await expect(page.getByRole('alert')).toContainText('Rows that fit are still written')
  await checkScreen(page, 'task-mapping-conflict')
  await button(page, 'Rebuild').click()
  await button(dialog(page), 'Start the rebuild').click()
  await button(page, 'Verify and swap').click()
  await expect(health(page)).toHaveText('Following')
  await button(page, 'Finish').click()
  await button(dialog(page), `Delete ${name}_orders-000001`).click()
  await expect
    .poll(async () => Object.keys(await search.request('GET', `/${name}_orders*/_alias`)))
    .toEqual([`${name}_orders-000002`])
  await expect(health(page)).toHaveText('Following')
  expect(await search.request('GET', `/${name}_orders/_mapping`)).toMatchObject({
    [`${name}_orders-000002`]: { mappings: { properties: { total: { type: 'keyword' } } } },
  })
})

test('retrying, stale and engine down never look healthy', async ({ page, ui, shop }) => {
  const proxy = await TcpProxy.start(shop.mysql)
  await shop.follow({ sources: { main: { ...shop.mysql.spec, host: proxy.host, port: proxy.port } } })
  proxy.refuse(true)
  proxy.cut()
  await expect(health(page)).toHaveText(/Retrying in \d+ s/)
  await checkScreen(page, 'task-retrying')
  await ui.goto('/tasks')
  proxy.refuse(false)
  await expect(health(page)).toHaveText('Following')
  await checkScreen(page, 'tasks')

  await ui.goto(`/tasks/${shop.database}`)
  ui.process.kill('SIGSTOP')
  await expect(health(page)).toHaveText('No signal')
  await expect(page.getByRole('main')).not.toContainText('Following')
  await checkScreen(page, 'task-stale')
  ui.process.kill('SIGKILL')
  await expect(health(page)).toHaveText('Engine down')
  await expect(button(page, 'Pause')).toBeDisabled()
  await checkScreen(page, 'task-engine-down')
  await proxy.close()
})
