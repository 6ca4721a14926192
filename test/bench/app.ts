import { readFileSync } from 'node:fs'
import { launchDesktop } from '../rig/desktop'
import { openSession } from '../rig/session'
import type { Bench } from './bench'
import { benchTable } from './tables'
import { BenchTask, peakMegabytes, seconds } from './timed'

/** The load inside the desktop app, from the click on Start until it is shown as loaded, beside the command line's. */
export default async function (bench: Bench) {
  const table = await benchTable(bench.mysql, 'narrow', bench.rows)
  const session = await openSession()
  const { page, menu, quit, enginePid } = await launchDesktop(session)
  const click = (name: string) => page.getByRole('button', { name, exact: true }).click()
  const newTask = () => new BenchTask(bench, [{ from: table.from }], { mode: 'load' })
  try {
    const rates = await bench.alternate({
      commandLine: () => newTask().loadRate(table.rows),
      async app() {
        const task = newTask()
        await menu('import')
        await page.getByLabel('Task file text').fill(readFileSync(task.file, 'utf8'))
        await click('Import 1 task')
        await page.getByRole('heading', { name: task.name }).waitFor()
        const done = page.getByRole('main').locator('[data-health]').getByText('Loaded')
        const took = await seconds(() => click('Start').then(() => done.waitFor({ timeout: 600_000 })))
        await task.verify('--counts')
        await task.remove()
        return table.rows / took
      },
    })
    const against = { name: 'command line', value: rates.commandLine }
    bench.record({ name: 'Load in the app', value: rates.app, unit: 'rows/s', against, goal: { atLeast: 1 } })
    const peak = peakMegabytes(await enginePid())
    bench.record({ name: "Peak memory, the app's engine", value: peak, unit: 'MB', goal: { atMost: 300 } })
  } finally {
    await quit()
    await session.close()
  }
}
