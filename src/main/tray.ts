import { app, Menu, nativeImage, Tray } from 'electron'
import coloured from '../../build/icons/32x32.png?asset'
import outline from '../../build/tray-template.png?asset'
import type { ShellCommand } from '../engine/api'
import { isLive, type TaskActivity } from './control'

const MOST_TASKS = 15
const WORDS: Record<TaskActivity['state'], string> = {
  new: 'not started',
  starting: 'starting',
  running: 'running',
  retrying: 'retrying',
  attention: 'needs attention',
  paused: 'paused',
  stopped: 'stopped',
  done: 'done',
  failed: 'failed',
}

function trayImage(): Electron.NativeImage {
  if (process.platform !== 'darwin') return nativeImage.createFromPath(coloured)
  const image = nativeImage.createFromBuffer(nativeImage.createFromPath(outline).toPNG(), { scaleFactor: 2 })
  image.setTemplateImage(true)
  return image
}

/** Gives the function that redraws it; no tasks at all means that the engine is down. */
export function createTray(show: (command?: ShellCommand) => void): (tasks?: TaskActivity[]) => void {
  const tray = new Tray(trayImage())
  if (process.platform !== 'darwin') tray.on('click', () => show())

  return (tasks) => {
    const summary = tasks ? `${tasks.filter(isLive).length} of ${tasks.length} running` : 'the engine is restarting'
    const listed = (tasks ?? []).toSorted((a, b) => Number(isLive(b)) - Number(isLive(a))).slice(0, MOST_TASKS)
    tray.setToolTip(`Millrace: ${summary}`)
    tray.setContextMenu(
      Menu.buildFromTemplate([
        { label: 'Open Millrace', click: () => show() },
        { type: 'separator' },
        { label: `Tasks: ${summary}`, enabled: false },
        ...listed.map((task) => ({
          // In a label, a single ampersand marks a shortcut.
          label: `${task.name.replaceAll('&', '&&')}: ${task.state === 'running' && task.loading ? 'loading' : WORDS[task.state]}`,
          click: () => show({ kind: 'open-task', task: task.name }),
        })),
        { type: 'separator' },
        { label: 'Quit Millrace', click: () => app.quit() },
      ]),
    )
  }
}
