/** Tests of the real Electron app, on a display and a keychain of their own. */
import { join } from 'node:path'
import { _electron, test as base, type ElectronApplication, type Page } from '@playwright/test'
import { built } from '../../rig/builds'
import { electronDist } from '../../rig/recipes/electron'
import { type DesktopSession, openSession } from '../../rig/session'
import type { SearchServer } from '../../rig/search'
import type { SqlServer } from '../../rig/sql'
import { needs, orSkip } from '../fixtures'

/** The operating system's sandbox needs a set-up that test machines lack; the renderer's own limits still hold. */
export const ELECTRON_FLAGS = ['--no-sandbox', '--disable-gpu', '--disable-background-networking']

export interface Desktop {
  app: ElectronApplication
  page: Page
  session: DesktopSession
  stateDir: string
  /** What starts another instance on this profile. */
  launch: { executablePath: string; args: string[]; env: Record<string, string> }
  /** All that the app's processes have printed. */
  output(): string
  enginePid(): Promise<number | undefined>
  /** Clicks an item of the native menu. */
  menu(id: string): Promise<void>
  /** Ends the app as a logout does. */
  quit(): Promise<void>
}

async function launch(session: DesktopSession): Promise<Desktop> {
  const [dist, folder] = await Promise.all([orSkip(electronDist()), built('renderer', 'desktop')])
  const stateDir = join(session.home, 'millrace')
  const env = { ...(process.env as Record<string, string>), ...session.env, MILLRACE_STATE: stateDir }
  const options = { executablePath: join(dist, 'electron'), args: [folder, ...ELECTRON_FLAGS], env }
  const app = await _electron.launch({ ...options, timeout: 120_000 })
  const child = app.process()
  const exited = new Promise<void>((resolve) => child.once('exit', () => resolve()))
  let output = ''
  for (const stream of [child.stdout, child.stderr]) stream?.on('data', (text) => (output += text))
  const page = await app.firstWindow({ timeout: 120_000 })
  page.setDefaultTimeout(45_000)
  return {
    app,
    page,
    session,
    stateDir,
    launch: options,
    output: () => output,
    enginePid: () => app.evaluate(({ app }) => app.getAppMetrics().find(({ name }) => name === 'Millrace engine')?.pid),
    menu: (id) => app.evaluate(({ Menu }, id) => void Menu.getApplicationMenu()!.getMenuItemById(id)!.click(), id),
    quit: () => (child.kill('SIGTERM'), exited),
  }
}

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
    await use(async (session) => opened[opened.push(await launch(session ?? (await newSession()))) - 1]!)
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
