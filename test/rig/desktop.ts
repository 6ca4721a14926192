/** The real Electron app, built from the checkout. */
import { join } from 'node:path'
import { _electron, type ElectronApplication, type Page } from '@playwright/test'
import { built } from './builds'
import { electronDist } from './recipes/electron'
import type { DesktopSession } from './session'
import { CHECKOUT } from './workspace'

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

export async function launchDesktop(session: DesktopSession): Promise<Desktop> {
  const [dist, folder] = await Promise.all([electronDist(), built('renderer', 'desktop')])
  const stateDir = join(session.home, 'millrace')
  const env = { ...(process.env as Record<string, string>), ...session.env, MILLRACE_STATE: stateDir }
  const options = { executablePath: join(dist, 'electron'), args: [folder, ...ELECTRON_FLAGS], env }
  const args = ['--require', join(CHECKOUT, 'test/rig/hold-window.cjs'), ...options.args]
  const app = await _electron.launch({ ...options, args, timeout: 120_000 })
  const child = app.process()
  const exited = new Promise<void>((resolve) => child.once('exit', () => resolve()))
  let output = ''
  for (const stream of [child.stdout, child.stderr]) stream?.on('data', (text) => (output += text))
  await app.evaluate(({ app }) => app.emit('driver-attached'))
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
