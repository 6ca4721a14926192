/// <reference types="electron-vite/node" />
import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { app, dialog, powerMonitor, utilityProcess } from 'electron'
import type { ShellCommand } from '../engine/api'
import { HEAP_FLAGS } from '../host/heap'
import { openKeychain } from '../host/keychain'
import { defaultStateDir } from '../host/state-folder'
import { Activity, notify } from './activity'
import { bridge } from './bridge'
import { installMenu } from './menu'
import { confinePages, servePages } from './pages'
import { guardQuit } from './quit'
import { Supervisor } from './supervisor'
import { createTray } from './tray'
import { AppWindow } from './window'

function run(stateDir: string): void {
  const window = new AppWindow()
  const show = (command?: ShellCommand): void => window.show(command)
  const activity = new Activity((task) => show({ kind: 'open-task', task }))
  const drawTray = createTray(show)
  const engine = new Supervisor({
    stateDir,
    keychain: openKeychain(),
    fork: () =>
      utilityProcess.fork(join(app.getAppPath(), 'out/main/engine.js'), [], {
        serviceName: 'Millrace engine',
        execArgv: [`--js-flags=${HEAP_FLAGS}`],
      }),
  })

  engine.on('activity', (tasks) => {
    activity.update(tasks)
    drawTray(tasks)
  })
  engine.on('down', () => drawTray())
  engine.once('trouble', ({ message, remedy }) => {
    void dialog.showMessageBox({ type: 'error', message: 'The engine cannot start.', detail: `${message}\n${remedy}` })
  })
  powerMonitor.on('resume', () => engine.wake())

  app.on('second-instance', () => show()).on('activate', () => show())
  app.on('window-all-closed', () => {
    if (process.platform === 'darwin') return
    if (activity.live.length === 0) app.quit()
    else
      notify('Millrace is still running', 'Your tasks carry on. Open or quit Millrace from its tray icon.', () =>
        show(),
      )
  })

  servePages()
  bridge(window, engine)
  guardQuit(engine, activity)
  installMenu(show, stateDir)
  drawTray([])
  engine.start()
  show()
}

const stateDir = defaultStateDir()
mkdirSync(stateDir, { recursive: true, mode: 0o700 })
// The lock is on this folder, so there is one instance for each state folder.
app.setPath('userData', join(stateDir, 'window'))

if (app.requestSingleInstanceLock()) {
  if (process.platform === 'win32') app.setAppUserModelId('app.millrace.desktop')
  confinePages()
  void app.whenReady().then(() => run(stateDir))
} else {
  app.quit()
}
