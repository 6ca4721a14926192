import { useMessage } from 'naive-ui'
import { h } from 'vue'
import { asProblem } from '../engine-client/problem'

/** Runs a command that has no dialog of its own to show a failure in. `done` is said if it does not give false. */
export type Attempt = (action: () => Promise<unknown>, done?: string) => Promise<void>

export function useAttempt(): Attempt {
  const message = useMessage()
  return async (action, done) => {
    try {
      if ((await action()) !== false && done) message.success(() => h('span', { role: 'status' }, done))
    } catch (error) {
      const problem = asProblem(error)
      const options = { duration: 12_000, closable: true, keepAliveOnHover: true }
      message.error(() => h('span', { role: 'alert' }, `${problem.message} ${problem.remedy}`), options)
    }
  }
}
