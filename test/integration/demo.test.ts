import { readdirSync } from 'node:fs'
import { expect, it } from 'vitest'
import { describeWith, millrace, tempDir } from '../rig'
import { built } from '../rig/builds'

// The shared servers are named so that their programs are installed; the demo starts its own.
describeWith('the demo', ['mariadb', 'opensearch'], () => {
  it('downloads nothing without consent', async () => {
    await built('renderer')
    const rig = tempDir()
    const { code, stdout, stderr } = await millrace(['demo'], { env: { RIG_DIR: rig } })
    expect(stdout + stderr).toMatch(/--yes|install micromamba/)
    expect([code, readdirSync(rig)]).toEqual([2, []])
  })
})
