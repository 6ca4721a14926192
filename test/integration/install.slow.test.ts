import { existsSync, readdirSync } from 'node:fs'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { beforeAll, expect, it } from 'vitest'
import { runProgram } from '../../src/engine/demo/local/programs'
import { describeWith, loadRentals, millrace, RENTALS_COUNTS, tempDir, writeTask } from '../rig'
import { startUi } from '../rig/ui'
import { CHECKOUT } from '../rig/workspace'

const npm = (cwd: string, ...args: string[]): Promise<string> =>
  runProgram('npm', [...args, '--no-audit', '--no-fund', '--prefer-offline'], { cwd })

// Both ways install the last commit, not the working tree.
describeWith('the installed command line', ['mariadb', 'opensearch'], (mysql, search) => {
  const clone = tempDir()
  beforeAll(async () => void (await runProgram('git', ['clone', '--quiet', CHECKOUT, clone])))

  const origins = {
    'npm pack': async () => {
      const folder = tempDir()
      await npm(clone, 'pack', '--pack-destination', folder)
      return join(folder, readdirSync(folder)[0]!)
    },
    'a git URL': async () => `git+${pathToFileURL(clone)}`,
  }

  for (const [name, origin] of Object.entries(origins)) {
    it(`runs the rental shop and serves the app, from ${name}`, { timeout: 900_000 }, async ({ onTestFinished }) => {
      const prefix = tempDir()
      await npm(prefix, 'install', '--global', '--install-links', '--prefix', prefix, await origin())
      const program = join(prefix, 'bin/millrace')
      expect(await runProgram(program, ['--version'])).toMatch(/^\d+\.\d+\.\d+/)
      expect(existsSync(join(prefix, 'lib/node_modules/millrace/node_modules/electron'))).toBe(false)

      const database = await loadRentals(mysql)
      onTestFinished(async () => void (await Promise.all([mysql.dropDatabase(database), search.dropIndices(database)])))
      const target = { ...search.spec, leaseIndex: `${database}_runs` }
      const task = writeTask({
        version: 1,
        name: database,
        sources: { main: mysql.spec },
        target,
        tables: [{ from: `${database}.*` }],
      })
      const state = ['--state', tempDir()]
      expect(await millrace(['run', task, '--until-caught-up', ...state], { program })).toMatchObject({ code: 0 })
      expect(await millrace(['verify', task, ...state], { program })).toMatchObject({ code: 0 })
      expect(await search.count(`${database}_payment`)).toBe(RENTALS_COUNTS.payment)

      const ui = await startUi(['ui', ...state], { program })
      const script = /src="(.+?\.js)"/.exec(await (await fetch(ui.url)).text())![1]!
      expect((await fetch(new URL(script, ui.url))).headers.get('content-type')).toContain('javascript')
      expect(await ui.engine.appInfo()).toMatchObject({ keychain: false })
      ui.cli.process.kill()
      expect((await ui.cli.exited).code).toBe(0)
    })
  }
})
