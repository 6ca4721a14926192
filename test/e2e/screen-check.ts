import { join } from 'node:path'
import AxeBuilder from '@axe-core/playwright'
import { expect, type Page } from '@playwright/test'

/** Half-faded text would fail the contrast rule. Spinners never finish, so they are left out. */
async function settle(page: Page): Promise<void> {
  await page.waitForFunction(() =>
    document
      .getAnimations()
      .every((one) => one.playState !== 'running' || one.effect?.getTiming().iterations === Infinity),
  )
}

/**
 * Fails on any serious axe finding in the light theme, and under `npm run test:all` in the dark one too. With
 * MILLRACE_SCREENSHOTS set to a folder, it also saves `name` there in both themes.
 */
export async function checkScreen(page: Page, name: string): Promise<void> {
  const folder = process.env.MILLRACE_SCREENSHOTS
  const both = folder || process.env.MILLRACE_TESTS === 'all'
  for (const colorScheme of both ? (['dark', 'light'] as const) : (['light'] as const)) {
    await page.emulateMedia({ colorScheme, reducedMotion: 'reduce' })
    await expect(page.locator('html')).toHaveCSS('color-scheme', colorScheme)
    await settle(page)
    if (folder) await page.screenshot({ path: join(folder, `${name}-${colorScheme}.png`) })

    const axe = new AxeBuilder({ page }).setLegacyMode().options({ resultTypes: ['violations'] })
    const { violations } = await (colorScheme === 'dark' ? axe.withRules('color-contrast') : axe).analyze()
    const serious = violations
      .filter(({ impact }) => impact === 'serious' || impact === 'critical')
      .flatMap(({ id, nodes }) => nodes.slice(0, 3).map((node) => `${id}: ${node.html} ${node.failureSummary}`))
    expect.soft(serious, `${name}, ${colorScheme}`).toEqual([])
  }
}
