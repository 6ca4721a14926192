/** Tests of the renderer: Chromium on a `millrace ui` of the test's own, with an empty state folder and no keychain. */
import type { ChildProcess } from 'node:child_process'
import { test as base } from '@playwright/test'
import { findProgram } from '../../src/engine/demo/local/programs'
import type { ServerName } from '../rig/catalog'
import { server, type ServerOf, Unavailable } from '../rig/servers'
import { systemPrograms } from '../rig/system'
import { type RunningUi, startUi } from '../rig/ui'
import { tempDir } from '../rig/workspace'

export { expect } from '@playwright/test'
export { freePort } from '../../src/engine/demo/local/daemon'
export { loadRentals, RENTALS_COUNTS } from '../rig/rentals'
export { tempDir, uniqueName } from '../rig/workspace'

export interface Ui extends RunningUi {
  stateDir: string
  process: ChildProcess
  /** Opens a route of the app, such as `/tasks/new`. */
  goto(route: string): Promise<void>
}

const QUIET = ['--disable-gpu', '--disable-quic', '--disable-background-networking', '--disable-component-update']

/** Skips the test, with the reason, if this machine cannot provide the thing. In CI that is a failure. */
export async function orSkip<T>(wanted: Promise<T>): Promise<T> {
  return wanted.catch((error: unknown) => {
    if (error instanceof Unavailable && !process.env.CI) base.skip(true, error.message)
    throw error
  })
}

export function needs<Name extends ServerName>(name: Name): Promise<ServerOf<Name>> {
  return orSkip(server(name))
}

async function findChromium(): Promise<string> {
  const found = process.env.MILLRACE_TEST_CHROMIUM ?? findProgram('chromium', 'chromium-browser', 'google-chrome')
  return found ?? (await systemPrograms('chromium'))[0]!
}

export const test = base.extend<{ ui: Ui }>({
  launchOptions: [
    async ({ launchOptions }, use) =>
      use({ ...launchOptions, executablePath: await orSkip(findChromium()), args: QUIET }),
    { scope: 'worker', timeout: 600_000 },
  ],

  ui: [
    async ({ page, context }, use) => {
      const stateDir = tempDir()
      const running = await startUi(['ui', '--state', stateDir])
      const goto = async (route: string): Promise<void> => void (await page.goto(`${running.url}#${route}`))
      await context.addCookies([{ ...running.cookie, url: running.url }])
      await page.goto(running.url)
      await use({ ...running, stateDir, process: running.cli.process, goto })
      running.cli.process.kill('SIGCONT')
      running.cli.process.kill()
      await running.cli.exited
    },
    { auto: true, timeout: 240_000 },
  ],
})
