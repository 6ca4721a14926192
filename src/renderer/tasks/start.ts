import { askSecrets } from '../connections/ask-secrets'
import { askConsent } from '../consent/ask-consent'
import { engine } from '../engine-client/client'
import { asProblem } from '../engine-client/problem'
import { useTasks } from '../stores/tasks'

/** Asks for any secret that the engine lacks for this task. False if the user cancels. */
export async function unlockTask(name: string): Promise<boolean> {
  const tasks = useTasks()
  await tasks.refresh()
  return askSecrets(tasks.named(name)?.missingSecrets ?? [])
}

/** False if the user would not give a secret or a consent that the task needs. */
export async function startTask(name: string): Promise<boolean> {
  if (!(await unlockTask(name))) return false
  try {
    await engine.startTask(name)
    return true
  } catch (error) {
    if (asProblem(error).code !== 'index-occupied') throw error
    return (await askConsent(name)) && startTask(name)
  }
}
