/**
 * Walks through the demo by clicks. It also makes the pictures of docs/guide.md:
 *
 *   MILLRACE_IMAGES=docs/images MILLRACE_TESTS=all npx playwright test demo-tour.slow
 */
import { join } from 'node:path'
import { searchServer } from '../../rig/search'
import { expect, test } from '../fixtures'
import { checkScreen } from '../screen-check'
import { button, dialog, headline, health } from './shop'

const folder = process.env.MILLRACE_IMAGES
/** Long enough for the charts to fill. */
const CHART_MS = 45_000

test.use({ viewport: { width: 1280, height: 760 } })

test('the demo starts, is verified and repaired, and is removed', async ({ page, ui }) => {
  test.setTimeout(900_000)
  async function picture(name: string, subject: { screenshot: typeof page.screenshot } = page): Promise<void> {
    if (!folder) return
    await page.mouse.move(0, 0)
    await subject.screenshot({ path: join(folder, `${name}.png`), animations: 'disabled' })
  }
  const state = await ui.engine.demoState()
  test.skip(state.kind === 'unavailable', 'problem' in state ? state.problem.message : '')

  await button(page, 'Try the demo').click()
  if (state.kind === 'off' && state.installs.length > 0) await button(dialog(page), 'Install and start').click()
  await expect(page.getByText('Starting the demo')).toBeVisible()
  await checkScreen(page, 'demo-starting')
  await expect(health(page)).toHaveText('Following', { timeout: 600_000 })
  if (folder) await page.waitForTimeout(CHART_MS)
  await picture('monitor')

  const [{ task } = {}] = await ui.engine.listTasks()
  const search = searchServer('demo', new URL(String(task!.target.url)))
  await search.request('POST', '/customers/_update/1207', { doc: { city: 'Atlantis' } })
  await search.request('DELETE', '/customers/_doc/88')
  await search.request('PUT', '/products/_doc/9001', { title: 'Discontinued sieve' })
  await page.getByRole('link', { name: 'Verification' }).click()
  await button(page, 'Check every field').click()
  await button(dialog(page), 'Start the check').click()
  await expect(headline(page)).toHaveText('3 differences', { timeout: 300_000 })
  await expect(page.getByText('Atlantis')).toBeVisible()
  await picture('verification')
  await button(page, 'Repair all').click()
  await button(dialog(page), 'Repair').click()
  await expect(headline(page)).toHaveText('3 differences repaired')

  await ui.goto('/connections')
  const sources = page.getByRole('region', { name: 'Sources' })
  await button(sources, 'Test').click()
  await expect(sources).toContainText('Connected')
  await picture('connection', sources)

  await ui.goto('/tasks')
  await button(page, 'Remove the demo').click()
  await button(dialog(page), 'Remove').click()
  await expect(button(page, 'Try the demo')).toBeVisible()
  expect(await ui.engine.listConnections()).toEqual([])
})
