import { Writable } from 'node:stream'
import { stripVTControlCharacters } from 'node:util'
import { pino } from 'pino'
import { expect, it, onTestFinished, vi } from 'vitest'
import { Progress } from '../../../src/cli/progress'
import type { TaskStatus } from '../../../src/engine/api'
import { createLog } from '../../../src/engine/service/log'
import { standing } from '../../../src/engine/service/runs/status'

const loading: TaskStatus = {
  ...standing('shop', { kind: 'running', phase: 'loading' }),
  tables: [{ label: 'shop.orders', index: 'orders', phase: 'loading', rowsRead: 2500, rowsTotal: 10_000, rejects: 0 }],
}

function screen(isTTY: boolean): { progress: Progress; text(): string } {
  vi.stubEnv('TERM', 'xterm')
  onTestFinished(() => void vi.unstubAllEnvs())
  let text = ''
  const stream = new Writable({ write: (chunk, _, done) => ((text += chunk), done()) })
  return { progress: new Progress('text', Object.assign(stream, { isTTY, columns: 100 })), text: () => text }
}

it('draws a bar on a terminal, and draws over it', () => {
  const { progress, text } = screen(true)
  for (const status of [loading, loading]) progress.show(status, pino({ enabled: false }))
  expect(stripVTControlCharacters(text())).toMatch(
    /^(shop {2}loading {2}█{6}░{18} 25% {2}2,500 of about 10,000 rows\n){2}$/,
  )
  expect(text()).toContain('\x1b[1A')
})

it('writes a plain line now and then into a pipe, with no control characters', () => {
  const { progress, text } = screen(false)
  const log = createLog(progress, (line) => line)
  for (const later of [0, 5000, 10_000]) progress.show({ ...loading, at: loading.at + later }, log)
  log.warn({ task: 'shop' }, 'A name with \x1b[2J in it.')
  expect(text().replace(/^[\d:]+ /gm, '')).toBe(
    'shop: Loading: 2,500 of about 10,000 rows.\nshop: warning: A name with \ufffd[2J in it.\n',
  )
})
