import { writeFile } from 'node:fs/promises'
import { basename } from 'node:path'
import { dialog, ipcMain, type IpcMainEvent, type IpcMainInvokeEvent, MessageChannelMain } from 'electron'
import { CHANNELS } from './channels'
import { isOwnPage } from './pages'
import type { Supervisor } from './supervisor'
import type { AppWindow } from './window'

/** Answers the preload. Only the top frame of the app's own window is heard. */
export function bridge(window: AppWindow, engine: Supervisor): void {
  const trusted = (event: IpcMainEvent | IpcMainInvokeEvent): boolean =>
    event.sender === window.page && isOwnPage(event.senderFrame)

  function handle(channel: string, answer: (...texts: string[]) => Promise<unknown>): void {
    ipcMain.handle(channel, (event, ...args: unknown[]) => {
      if (!trusted(event) || !args.every((arg) => typeof arg === 'string')) throw new Error(`${channel} was refused.`)
      return answer(...args)
    })
  }

  function link(): void {
    const { page } = window
    if (!page || page.isCrashed() || !isOwnPage(page.mainFrame)) return
    if (engine.state === 'down') page.send(CHANNELS.engineDown)
    if (engine.state !== 'up') return
    const { port1, port2 } = new MessageChannelMain()
    engine.connect(port1)
    page.postMessage(CHANNELS.port, null, [port2])
  }

  // A page that has not asked yet will ask, and a second port would end the calls on the first.
  let asked: unknown
  const relink = (): unknown => asked === window.page && link()
  engine.on('up', relink).on('down', relink)
  ipcMain.on(CHANNELS.connect, (event) => {
    if (!trusted(event)) return
    asked = event.sender
    link()
  })
  ipcMain.on(CHANNELS.listening, (event) => trusted(event) && window.pageListens())

  handle(CHANNELS.pickFile, async (title) => {
    const { filePaths } = await dialog.showOpenDialog(window.current!, {
      title,
      properties: ['openFile', 'showHiddenFiles'],
    })
    return filePaths[0]
  })
  handle(CHANNELS.saveFile, async (name, text) => {
    const { canceled, filePath } = await dialog.showSaveDialog(window.current!, { defaultPath: basename(name) })
    if (!canceled) await writeFile(filePath, text)
    return !canceled
  })
}
