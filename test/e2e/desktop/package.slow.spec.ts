import { spawn } from 'node:child_process'
import { cpSync, existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { chromium } from '@playwright/test'
import { stopDaemon } from '../../../src/engine/demo/local/daemon'
import { runProgram } from '../../../src/engine/demo/local/programs'
import { built } from '../../rig/builds'
import { electronDist } from '../../rig/recipes/electron'
import { CHECKOUT } from '../../rig/workspace'
import { expect, freePort, orSkip, tempDir } from '../fixtures'
import { ELECTRON_FLAGS } from '../../rig/desktop'
import { test } from './fixtures'
import { expectRentals, pasteUrl, readerOf, rentals, startDatabase, testAndSave } from './steps'

/** Gives the packaged program. */
async function packageApp(): Promise<string> {
  const [dist, app] = await Promise.all([orSkip(electronDist()), built('renderer', 'desktop')])
  const project = tempDir()
  for (const name of ['package.json', 'package-lock.json', 'LICENSE', 'build'])
    cpSync(join(CHECKOUT, name), join(project, name), { recursive: true })
  cpSync(join(app, 'out'), join(project, 'out'), { recursive: true })
  await runProgram('npm', ['ci', '--omit=dev', '--ignore-scripts', '--prefer-offline', '--no-audit'], { cwd: project })
  const version = readFileSync(join(dist, 'version'), 'utf8').trim()
  const builder = join(CHECKOUT, 'node_modules/.bin/electron-builder')
  const runtime = [`--config.electronDist=${dist}`, `--config.electronVersion=${version}`]
  await runProgram(builder, ['--linux', 'dir', '--config', 'build/electron-builder.yml', ...runtime], {
    cwd: project,
    env: { NO_UPDATE_NOTIFIER: '1' },
  })
  return join(project, 'dist/linux-unpacked/millrace-desktop')
}

test.skip(!'The the rental shop files are absent.')

test('the Linux package runs the rental shop from an empty folder', async ({ newSession, servers }) => {
  test.setTimeout(900_000)
  const [program, session, database, port] = await Promise.all([
    packageApp(),
    newSession(),
    rentals(servers),
    freePort(),
  ])
  // The fuses refuse the inspector that Playwright's launcher needs. With them off, the variable would start plain Node.
  const app = spawn(program, [`--remote-debugging-port=${port}`, ...ELECTRON_FLAGS], {
    cwd: tempDir(),
    env: { ...process.env, ...session.env, ELECTRON_RUN_AS_NODE: '1' },
    detached: true,
    stdio: 'ignore',
  })
  try {
    const address = `http://127.0.0.1:${port}`
    // The route shows that the first navigation is over. Attaching during it would hang.
    await expect(async () =>
      expect(await (await fetch(`${address}/json`)).text()).toContain('millrace://app/#/'),
    ).toPass({ timeout: 90_000 })
    const page = (await chromium.connectOverCDP(address)).contexts()[0]!.pages()[0]!
    page.setDefaultTimeout(45_000)
    await page
      .getByRole('main')
      .getByRole('link', { name: /New task/ })
      .click()
    const source = await pasteUrl(page, 'source', await readerOf(servers, database, 'packaged'))
    await expect(source).toContainText('Secrets go to the system keychain')
    await testAndSave(source)
    await testAndSave(await pasteUrl(page, 'target', servers.search.url))
    await startDatabase(page, database)
    await expectRentals(page, servers.search, database)
    expect(existsSync(join(session.env.XDG_DATA_HOME!, 'millrace/millrace.log'))).toBe(true)
  } finally {
    await stopDaemon(app, 'SIGKILL')
  }
})
