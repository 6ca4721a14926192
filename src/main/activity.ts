import { Notification, powerSaveBlocker } from 'electron'
import { isLive, type TaskActivity } from './control'

/** A notification that is collected stops answering clicks. */
const onScreen = new Set<Notification>()

export function notify(title: string, body: string, clicked: () => void): void {
  if (!Notification.isSupported()) return
  const notification = new Notification({ title, body })
  onScreen.add(notification)
  notification
    .on('click', clicked)
    .on('close', () => onScreen.delete(notification))
    .show()
}

/** Follows the tasks for the operating system: keeps it awake during a load, and announces each outcome. */
export class Activity {
  private tasks: TaskActivity[] = []
  private blocker?: number

  constructor(private readonly open: (task: string) => void) {}

  get live(): TaskActivity[] {
    return this.tasks.filter(isLive)
  }

  update(tasks: TaskActivity[]): void {
    const wasLive = new Set(this.live.map(({ name }) => name))
    this.tasks = tasks
    for (const { name, state, problem } of tasks.filter(({ name }) => wasLive.has(name))) {
      if (state === 'done') notify(`${name} is done`, 'Every table is loaded.', () => this.open(name))
      if (state === 'failed') notify(`${name} failed`, problem?.message ?? '', () => this.open(name))
    }

    const loading = this.live.some((task) => task.loading && task.state !== 'retrying')
    if (loading) this.blocker ??= powerSaveBlocker.start('prevent-app-suspension')
    else if (this.blocker !== undefined) {
      powerSaveBlocker.stop(this.blocker)
      this.blocker = undefined
    }
  }
}
