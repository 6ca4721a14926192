import { existsSync, readdirSync } from 'node:fs'
import { expect, it } from 'vitest'
import { listening } from '../../src/engine/demo/local/daemon'
import { describeWith, millrace, tempDir } from '../rig'
import { built } from '../rig/builds'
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

// The shared servers are named so that their programs are installed; the demo starts its own.
describeWith('the demo', ['mariadb', 'opensearch'], () => {
  it('downloads nothing without consent', async () => {
    await built('renderer')
    const rig = tempDir()
    const { code, stdout, stderr } = await millrace(['demo'], { env: { RIG_DIR: rig } })
    expect(stdout + stderr).toMatch(/--yes|install micromamba/)
    expect([code, readdirSync(rig)]).toEqual([2, []])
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
