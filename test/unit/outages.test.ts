import { expect, it, vi } from 'vitest'
import { MillraceError } from '../../src/engine/errors'
import { throughOutages } from '../../src/engine/verify/outages'

vi.mock('node:timers/promises', () => ({ setTimeout: async () => undefined }))

const cut = new MillraceError('disconnected', 'The connection was closed.')

it('gives up on an outage that lasts, and says how to go on', async () => {
  const attempt = vi.fn(() => Promise.reject(cut))
  await expect(throughOutages({ progress: { done: 0, total: 9 }, servers: [] }, attempt)).rejects.toMatchObject({
    code: 'disconnected',
    remedy: expect.stringContaining('Resume'),
  })
  expect(attempt).toHaveBeenCalledTimes(12)
})

it('goes on for as long as each try gets further', async () => {
  const progress = { done: 0, total: 50 }
  await throughOutages({ progress, servers: [] }, async () => {
    if (++progress.done < progress.total) throw cut
  })
  expect(progress.done).toBe(50)
})
