/** Builds of the product that belong to one run, so that runs in one checkout never disturb each other. */
import { copyFileSync, existsSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { lock } from 'proper-lockfile'
import { runProgram } from '../../src/engine/demo/local/programs'
import { CHECKOUT, runFolder } from './workspace'

export type Part = 'cli' | 'renderer' | 'desktop'

/** Gives a folder laid out as the package is, with these parts under `out`. Each is built once a run. */
export async function built(...parts: Part[]): Promise<string> {
  const app = process.env.MILLRACE_APP_DIR ?? join(runFolder(), 'app')
  mkdirSync(app, { recursive: true })
  const release = await lock(app, { stale: 60_000, retries: { retries: 2400, factor: 1, minTimeout: 100 } })
  try {
    // Only once: a command that is starting may be reading package.json.
    if (!existsSync(join(app, 'node_modules'))) {
      copyFileSync(join(CHECKOUT, 'package.json'), join(app, 'package.json'))
      symlinkSync(join(CHECKOUT, 'node_modules'), join(app, 'node_modules'))
    }
    for (const part of parts) {
      const done = join(app, `${part}.built`)
      if (existsSync(done)) continue
      await runProgram(process.execPath, ['scripts/build.js', part], {
        cwd: CHECKOUT,
        env: { MILLRACE_OUT: join(app, 'out'), NODE_ENV: 'production' },
      })
      writeFileSync(done, '')
    }
  } finally {
    await release()
  }
  return app
}
