import { contextBridge, ipcRenderer } from 'electron'
import type { DesktopShell, ShellCommand } from '../engine/api'
import { CHANNELS } from './channels'

declare const window: { postMessage(data: string, targetOrigin: string, ports?: unknown[]): void }

// A port cannot cross the context bridge, so it goes on as a window message.
ipcRenderer.on(CHANNELS.port, ({ ports }) => window.postMessage(CHANNELS.port, '/', ports))
ipcRenderer.on(CHANNELS.engineDown, () => window.postMessage(CHANNELS.engineDown, '/'))

const shell: DesktopShell = {
  connect: () => ipcRenderer.send(CHANNELS.connect),
  pickFile: (title) => ipcRenderer.invoke(CHANNELS.pickFile, title),
  saveFile: (name, text) => ipcRenderer.invoke(CHANNELS.saveFile, name, text),
  onCommand(listener) {
    ipcRenderer.on(CHANNELS.command, (_event, command: ShellCommand) => listener(command))
    ipcRenderer.send(CHANNELS.listening)
  },
}

contextBridge.exposeInMainWorld('millrace', shell)
