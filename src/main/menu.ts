import { app, Menu, type MenuItemConstructorOptions as Item, shell } from 'electron'
import type { ShellCommand } from '../engine/api'

export function installMenu(send: (command: ShellCommand) => void, stateDir: string): void {
  const mac = process.platform === 'darwin'
  const separator: Item = { type: 'separator' }
  const command = (label: string, kind: Exclude<ShellCommand['kind'], 'open-task'>, key?: string): Item => ({
    id: kind,
    label,
    accelerator: key && `CmdOrCtrl+${key}`,
    click: () => send({ kind }),
  })
  const only = (wanted: boolean, ...items: Item[]): Item[] => (wanted ? items : [])

  app.setAboutPanelOptions({
    applicationName: 'Millrace',
    applicationVersion: app.getVersion(),
    copyright: 'MIT licence',
  })
  Menu.setApplicationMenu(
    Menu.buildFromTemplate([
      ...only(mac, { role: 'appMenu' }),
      {
        label: '&File',
        submenu: [
          command('New Task', 'new-task', 'N'),
          command('Import Tasks…', 'import', 'O'),
          separator,
          { role: 'close' },
          ...only(!mac, { role: 'quit', accelerator: 'Ctrl+Q' }),
        ],
      },
      { role: 'editMenu' },
      {
        label: '&View',
        submenu: [
          command('Tasks', 'tasks', '1'),
          command('Connections', 'connections', '2'),
          separator,
          { role: 'zoomIn' },
          { role: 'zoomOut' },
          { role: 'resetZoom' },
          { role: 'togglefullscreen' },
          ...only(!app.isPackaged, separator, { role: 'reload' }, { role: 'toggleDevTools' }),
        ],
      },
      ...only(mac, { role: 'windowMenu' }),
      {
        role: 'help',
        submenu: [
          command('Save Diagnostics…', 'diagnostics'),
          { label: 'Open the State Folder', click: () => void shell.openPath(stateDir) },
          ...only(!mac, separator, { role: 'about' }),
        ],
      },
    ]),
  )
}
