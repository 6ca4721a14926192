/** Tests of the real Electron app, on a display and a keychain of their own. */
import { test as base } from '@playwright/test'
import { type Desktop, launchDesktop } from '../../rig/desktop'
import { type DesktopSession, openSession } from '../../rig/session'
import type { SearchServer } from '../../rig/search'
import type { SqlServer } from '../../rig/sql'
import { needs, orSkip } from '../fixtures'

export interface Servers {
  mysql: SqlServer
  search: SearchServer
  /** Runs after the app has ended, since a running task would create its indices again. */
  afterwards(cleanUp: () => unknown): void
}

interface Fixtures {
  servers: Servers
  /** A new profile, with a keychain of its own. */
  newSession(): Promise<DesktopSession>
  /** Opens the app; by default on a new profile. */
  openApp(session?: DesktopSession): Promise<Desktop>
}

export const test = base.extend<Fixtures>({
  // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern.
  async servers({}, use) {
    const cleanUps: (() => unknown)[] = []
    const [mysql, search] = await Promise.all([needs('mariadb'), needs('opensearch')])
    await use({ mysql, search, afterwards: (cleanUp) => void cleanUps.push(cleanUp) })
    await Promise.all(cleanUps.map((cleanUp) => cleanUp()))
  },

  async newSession({ servers: _outlivesTheApp }, use) {
    const sessions: DesktopSession[] = []
    await use(async () => sessions[sessions.push(await orSkip(openSession())) - 1]!)
    await Promise.all(sessions.map((session) => session.close()))
  },

  async openApp({ newSession }, use, info) {
    const opened: Desktop[] = []
    await use(async (session) => opened[opened.push(await orSkip(launchDesktop(session ?? (await newSession())))) - 1]!)
    for (const desktop of opened) {
      if (info.errors.length > 0) {
        const path = info.outputPath(`window-${opened.indexOf(desktop)}.png`)
        await desktop.page.screenshot({ path }).catch(() => {})
        await info.attach('output', { body: desktop.output() })
      }
      await desktop.quit()
    }
  },
})
