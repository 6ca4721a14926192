import { expect, test } from '../fixtures'
import { checkScreen } from '../screen-check'

test('the first screen offers its ways in, by keyboard too, and loads nothing that the policy forbids', async ({
  page,
  ui,
}) => {
  const complaints: string[] = []
  page.on('console', (message) => message.type() === 'error' && complaints.push(message.text()))
  page.on('pageerror', (error) => complaints.push(error.message))
  await page.reload()
  const main = page.getByRole('main')
  await expect(main.getByRole('link', { name: /New task/ })).toBeVisible()
  await expect(main.getByRole('link', { name: /Import/ })).toBeVisible()
  await expect(main.getByRole('region', { name: 'Demo' })).toBeVisible()
  expect(complaints).toEqual([])
  await checkScreen(page, 'welcome')

  await page.keyboard.press('ControlOrMeta+k')
  await expect(page.getByRole('combobox')).toBeFocused()
  await checkScreen(page, 'go-to')
  await page.keyboard.type('conn')
  await page.keyboard.press('Enter')
  await expect(page.getByRole('heading', { level: 1 })).toHaveText('Connections')

  await page.getByRole('radio', { name: 'Dark' }).check()
  await page.reload()
  await expect(page.locator('html')).toHaveCSS('color-scheme', 'dark')

  await ui.goto('/tasks/gone')
  await expect(page.getByText('There is no task of this name')).toBeVisible()
})
