import { randomBytes } from 'node:crypto'
import { readdirSync, statfsSync } from 'node:fs'
import { afterEach, expect, it, vi } from 'vitest'
import { Spool } from '../../../src/engine/sources/mysql/sql/spool'
import { tempDir } from '../../rig/workspace'

vi.mock('node:fs', async (original) => {
  const fs = await original<typeof import('node:fs')>()
  return { ...fs, statfsSync: vi.fn(fs.statfsSync) }
})
afterEach(() => vi.unstubAllEnvs())

it('gives its bytes in order, through a file that has no name', () => {
  const folder = tempDir()
  vi.stubEnv('TMPDIR', folder)
  const spool = new Spool()
  const [written, read]: [Buffer[], Buffer[]] = [[], []]
  for (const [writes, reads] of [
    [40, 2],
    [5, 99],
    [3, 1],
    [30, 99],
  ] as const) {
    for (let i = 0; i < writes; i++) spool.write(written[written.push(randomBytes(70_000)) - 1]!)
    expect(readdirSync(folder)).toEqual([])
    for (let i = 0; i < reads; i++) read.push(...spool.read())
  }
  spool.close()
  expect(Buffer.concat(read).equals(Buffer.concat(written))).toBe(true)
})

it('stops before the disk is full, and says what to do', () => {
  vi.mocked(statfsSync).mockReturnValueOnce({ bavail: 100, bsize: 4096 } as never)
  const spool = new Spool()
  spool.write(Buffer.alloc(2 << 20))
  expect(() => spool.write(Buffer.alloc(1))).toThrow(
    expect.objectContaining({
      message: expect.stringContaining('128 MB is free'),
      remedy: expect.stringContaining('TMPDIR'),
    }),
  )
  spool.close()
})
