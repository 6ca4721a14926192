import { app, dialog, powerMonitor } from 'electron'
import type { Activity } from './activity'
import type { Supervisor } from './supervisor'

async function confirm(names: string[]): Promise<boolean> {
  const { response } = await dialog.showMessageBox({
    type: 'question',
    title: 'Millrace',
    message:
      names.length === 1 ? `Quit while ${names[0]} is running?` : `Quit while ${names.length} tasks are running?`,
    detail:
      'Nothing is copied while Millrace is closed. Running tasks carry on from their checkpoints when you open it again.',
    buttons: ['Quit', 'Cancel'],
    defaultId: 1,
    cancelId: 1,
  })
  return response === 0
}

/** Quitting asks while tasks run, unless the system wants it, and lets the engine save its checkpoints. */
export function guardQuit(engine: Supervisor, activity: Activity): void {
  let asking = false
  let closing: Promise<void> | undefined
  let closed = false

  function finish(): void {
    closing ??= engine.close().then(() => {
      closed = true
      app.quit()
    })
  }

  app.on('before-quit', async (event) => {
    if (closed) return
    event.preventDefault()
    if (asking || closing) return
    asking = true
    const agreed = activity.live.length === 0 || (await confirm(activity.live.map(({ name }) => name)))
    asking = false
    if (agreed) finish()
  })
  powerMonitor.on('shutdown', finish)
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, finish)
}
