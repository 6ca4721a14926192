import { readdirSync, chmodSync, mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { expect, it } from 'vitest'
import { rigPath } from '../../src/engine/demo/local/folder'
import { describeWith, tempDir } from '../rig'
import { startUi } from '../rig/ui'

describeWith('the demo, from the app', ['mariadb', 'opensearch'], () => {
  it('can be stopped while it starts and once it runs', async ({ onTestFinished }) => {
    // The servers' user has to reach this folder.
    const temp = mkdtempSync(join(tmpdir(), 'millrace-temp-'))
    chmodSync(temp, 0o777)
    const { engine, cli } = await startUi(['ui', '--state', tempDir()], { env: { TMPDIR: temp, RIG_DIR: rigPath() } })
    onTestFinished(() => {
      cli.process.kill('SIGKILL')
      rmSync(temp, { recursive: true, force: true })
    })
    const left = async () => [
      await engine.listTasks(),
      await engine.listConnections(),
      readdirSync(temp).filter((name) => name.startsWith('millrace')),
    ]

    for (const moment of [{ step: 'Filling the shop' }, { kind: 'running', task: 'demo-shop' }]) {
      await engine.startDemo()
      await expect.poll(() => engine.demoState(), { timeout: 200_000 }).toMatchObject(moment)
      await engine.stopDemo()
      expect(await engine.demoState()).toEqual({ kind: 'off', installs: [] })
      expect(await left()).toEqual([[], [], []])
    }
  })
})
