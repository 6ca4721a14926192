import { join } from 'node:path'
import { app, BrowserWindow, Menu, nativeTheme, screen, type WebContents } from 'electron'
import icon from '../../build/icons/256x256.png?asset'
import type { ShellCommand } from '../engine/api'
import { CHANNELS } from './channels'
import { PAGE_URL } from './pages'
import { keepWindowState, readWindowState } from './window-state'

/** The app's one window. Closing destroys it, which frees its memory; `show` makes another. */
export class AppWindow {
  current?: BrowserWindow
  private listening = false
  private waiting?: ShellCommand

  show(command?: ShellCommand): void {
    const window = (this.current ??= this.create())
    if (window.isMinimized()) window.restore()
    window.show()
    this.waiting = command
    this.deliver()
  }

  /** The page has begun to take commands. */
  pageListens(): void {
    this.listening = true
    this.deliver()
  }

  get page(): WebContents | undefined {
    return this.current?.webContents
  }

  private deliver(): void {
    if (!this.listening || !this.waiting) return
    this.page?.send(CHANNELS.command, this.waiting)
    this.waiting = undefined
  }

  private create(): BrowserWindow {
    const stateFile = join(app.getPath('userData'), 'window.json')
    const { maximized, ...bounds } = readWindowState(
      stateFile,
      screen.getAllDisplays().map(({ workArea }) => workArea),
    )
    const window = new BrowserWindow({
      width: 1280,
      height: 820,
      ...bounds,
      minWidth: 900,
      minHeight: 600,
      title: 'Millrace',
      icon,
      backgroundColor: nativeTheme.shouldUseDarkColors ? '#0f1318' : '#f6f7f9',
      webPreferences: {
        preload: join(app.getAppPath(), 'out/preload/index.cjs'),
        sandbox: true,
        contextIsolation: true,
        spellcheck: false,
      },
    })
    if (maximized) window.maximize()
    keepWindowState(stateFile, window)
    window.once('closed', () => {
      this.current = undefined
      this.listening = false
    })
    window.webContents.on('render-process-gone', (_event, { reason }) => {
      this.listening = false
      if (['crashed', 'oom', 'killed'].includes(reason)) setTimeout(() => this.page?.reload(), 1000)
    })
    window.webContents.on('context-menu', (_event, { isEditable, selectionText }) => {
      const roles = isEditable ? (['cut', 'copy', 'paste', 'selectAll'] as const) : (['copy'] as const)
      if (isEditable || selectionText) Menu.buildFromTemplate(roles.map((role) => ({ role }))).popup()
    })
    void window.loadURL(PAGE_URL)
    return window
  }
}
