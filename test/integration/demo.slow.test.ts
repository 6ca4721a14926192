import { chmodSync, existsSync, readdirSync, mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { expect, it } from 'vitest'
import { listening } from '../../src/engine/demo/local/daemon'
import { rigPath } from '../../src/engine/demo/local/folder'
import { describeWith, tempDir } from '../rig'
import { searchServer } from '../rig/search'
import { sqlServer } from '../rig/sql'
import { type RunningUi, startUi } from '../rig/ui'

async function demoServers({ engine }: RunningUi) {
  const { task } = (await engine.listTasks())[0]!
  const { port } = task.sources.main as { port: number }
  const url = new URL(task.target.url as string)
  return {
    reader: sqlServer('demo', new URL(`mysql://reader@127.0.0.1:${port}`)),
    root: sqlServer('demo', new URL(`mysql://root@127.0.0.1:${port}`)),
    search: searchServer('demo', url),
    anyListening: async () => (await listening(port)) || listening(Number(url.port)),
  }
}

describeWith('the demo', ['mariadb', 'opensearch'], () => {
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

  it(
    'replicates a live shop, and leaves nothing behind after a kill',
    { timeout: 600_000 },
    async ({ onTestFinished }) => {
      const state = tempDir()
      const demo = await startUi(['demo', '--yes', '--state', state])
      onTestFinished(() => void demo.cli.process.kill('SIGKILL'))
      const { reader, root, search, anyListening } = await demoServers(demo)
      await expect
        .poll(async () => (await demo.engine.listTasks())[0]?.status.state, { timeout: 400_000, interval: 1000 })
        .toEqual({ kind: 'running', phase: 'following' })
      const [{ dataDir, next }] = (await reader.query(
        'SELECT @@datadir dataDir, MAX(id) + 10 - MAX(id) % 10 next FROM shop.orders',
      )) as [{ dataDir: string; next: number }]
      await expect.poll(() => search.document('orders', next)).toMatchObject({ lines: [{ line: 1 }] })
      await expect.poll(() => search.count('customers')).toBe(20_000)
      await expect(root.query('SELECT 1')).rejects.toMatchObject({ code: 'ER_ACCESS_DENIED_ERROR' })

      demo.cli.process.kill('SIGKILL')
      await expect.poll(async () => [await anyListening(), existsSync(dataDir)]).toEqual([false, false])
      const again = await startUi(['ui', '--state', state])
      onTestFinished(() => void again.cli.process.kill('SIGKILL'))
      expect([await again.engine.listTasks(), await again.engine.listConnections()]).toEqual([[], []])
    },
  )
})
