import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { runProgram } from '../../../src/engine/demo/local/programs'
import { button, health } from '../browser/shop'
import { expect } from '../fixtures'
import { importTask, smallTask } from './steps'
import { test } from './fixtures'

test('the page is confined, and the window comes back as it was left', async ({ openApp }) => {
  const { app, page, session, menu, quit } = await openApp()
  await menu('connections')
  await expect(page.getByText('No sources yet')).toBeVisible()

  const reach = await page.evaluate(async () => {
    const script = document.body.appendChild(
      Object.assign(document.createElement('script'), { text: 'window.ran = true' }),
    )
    script.remove()
    return {
      node: ['require', 'process'].filter((name) => name in window),
      inlineScript: 'ran' in window,
      popup: window.open('about:blank'),
      camera: (await navigator.permissions.query({ name: 'camera' })).state,
    }
  })
  expect(reach).toEqual({ node: [], inlineScript: false, popup: null, camera: 'denied' })

  const navigation = await app.evaluate(async ({ BrowserWindow }) => {
    const window = BrowserWindow.getAllWindows()[0]!
    window.setBounds({ x: 40, y: 50, width: 1000, height: 700 })
    return new Promise((resolve) => {
      window.webContents.once('will-frame-navigate', (event) => resolve({ prevented: event.defaultPrevented }))
      void window.webContents.executeJavaScript("location.href = 'millrace://app/elsewhere.html'")
    })
  })
  expect(navigation).toEqual({ prevented: true })

  // The same page and preload in a window that is not the app's own.
  const stranger = await app.evaluate(async ({ app, BrowserWindow }) => {
    const window = new BrowserWindow({
      show: false,
      webPreferences: { preload: `${app.getAppPath()}/out/preload/index.cjs` },
    })
    await window.loadURL('millrace://app/')
    return window.webContents
      .executeJavaScript("millrace.pickFile('Any').catch(String)")
      .finally(() => window.destroy())
  })
  expect(stranger).toContain('was refused')

  await quit()
  const again = await openApp(session)
  const bounds = await again.app.evaluate(({ BrowserWindow }) => BrowserWindow.getAllWindows()[0]!.getBounds())
  expect(bounds).toMatchObject({ width: 1000, height: 700 })
})

test('a task outlives the window, waking and quitting, and its outcome is announced', async ({ openApp, servers }) => {
  const desktop = await openApp()
  const { app, page, launch } = desktop
  const { mysql, search } = servers
  const task = await smallTask(servers)
  const { name } = task
  const arrives = async (city: string): Promise<void> => {
    await mysql.query(`UPDATE ${name}.customers SET city = '${city}' WHERE id = 1`)
    await expect.poll(() => search.document(`${name}_customers`, 1)).toMatchObject({ city })
  }
  // There is no desktop to show them, so they are recorded.
  const seen = await app.evaluateHandle(({ Notification, dialog, powerSaveBlocker }) => {
    const seen: string[] = []
    Notification.isSupported = () => true
    Notification.prototype.show = function () {
      seen.push(this.title)
    }
    Object.assign(dialog, {
      showMessageBox: async ({ message }: { message: string }) => (seen.push(message), { response: 1 }),
    })
    Object.assign(powerSaveBlocker, { start: () => seen.push('awake'), stop: () => seen.push('may sleep') })
    return seen
  })

  await importTask(desktop, {
    ...task,
    name: `${name}_once`,
    mode: 'load',
    limits: { rowsPerSecond: 600 },
    tables: [{ from: `${name}.customers`, to: `${name}_once` }],
  })
  await button(page, 'Start').click()
  await expect
    .poll(async () => (await seen.jsonValue()).toSorted())
    .toEqual(['awake', 'may sleep', `${name}_once is done`])

  await importTask(desktop, task)
  await button(page, 'Start').click()
  await expect(health(page)).toHaveText('Following')
  await app.evaluate(({ BrowserWindow }) => BrowserWindow.getAllWindows()[0]!.close())
  await expect.poll(() => seen.jsonValue()).toContain('Millrace is still running')
  await arrives('Without a window')
  await app.evaluate(({ powerMonitor }) => powerMonitor.emit('resume'))
  await arrives('After waking')

  const [reopened] = await Promise.all([
    app.waitForEvent('window'),
    runProgram(launch.executablePath, launch.args, { env: launch.env }),
  ])
  await expect(reopened.getByRole('main')).toContainText('Following')

  await app.evaluate(({ app }) => app.quit())
  await expect.poll(() => seen.jsonValue()).toContain(`Quit while ${name} is running?`)
  await arrives('After a cancelled quit')

  await desktop.quit()
  expect(readFileSync(join(desktop.stateDir, 'millrace.log'), 'utf8')).not.toContain('crashed')
  await openApp(desktop.session)
  await arrives('After a restart')
})
