import { shallowRef } from 'vue'
import { unlock } from '../connections/ask-secrets'
import { askConsent } from '../consent/ask-consent'
import { engine } from '../engine-client/client'
import { asProblem } from '../engine-client/problem'
import { useTasks } from '../stores/tasks'

/** Asks for any value or secret that the engine lacks for this task. False if the user cancels. */
export async function unlockTask(name: string): Promise<boolean> {
  const tasks = useTasks()
  await tasks.refresh()
  const task = tasks.named(name)?.task
  const given = !task || (await unlock(shallowRef(task), true))
  await tasks.refresh()
  return given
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
