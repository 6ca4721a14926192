import { once } from 'node:events'
import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { pino } from 'pino'
import { Client } from 'undici'
import { afterEach, beforeEach, describe, expect, it, vi } from 'vitest'
import { WebSocket } from 'ws'
import type { EngineEvent } from '../../../src/engine/api'
import { MillraceError } from '../../../src/engine/errors'
import { serveUi, type UiOptions, type UiServer } from '../../../src/host/ui-server'
import { connectEngine, openLink, type UiSession } from '../../rig/ui'
import { tempDir } from '../../rig/workspace'

const listeners = new Set<(event: EngineEvent) => void>()
const engine = {
  context: { log: pino({ enabled: false }) },
  calls: {
    previewSchedule: async (...args: unknown[]) => args.map((arg) => typeof arg),
    startTask: async (name: string) => Promise.reject(new MillraceError('not-found', `No task ${name}.`)),
    stopTask: async () => Promise.reject(Object.assign(new Error('Broke.'), { password: 'hunter2' })),
  },
  subscribe: (listener: (event: EngineEvent) => void) => (listeners.add(listener), () => listeners.delete(listener)),
} as unknown as UiOptions['engine']

let server: UiServer
let origin: string

beforeEach(async () => {
  const folder = tempDir()
  mkdirSync(join(folder, 'renderer'))
  writeFileSync(join(folder, 'renderer/index.html'), '<title>Millrace</title>')
  writeFileSync(join(folder, 'beside.txt'), 'not for browsers')
  server = await serveUi({ engine, renderer: join(folder, 'renderer') })
  origin = new URL(server.link()).origin
})
afterEach(() => server.close())

async function statusOf(path: string, headers: Record<string, string> = {}): Promise<number> {
  const client = new Client(origin)
  const { statusCode, body } = await client.request({ method: 'GET', path, headers })
  await body.dump()
  await client.close()
  return statusCode
}

const socketTo = ({ url, cookie }: UiSession, from = origin): WebSocket =>
  new WebSocket(new URL('engine', url), { origin: from, headers: { cookie: `${cookie.name}=${cookie.value}` } })

describe('who gets in', () => {
  it('admits one browser for each link', async () => {
    const link = server.link()
    const first = await fetch(link, { redirect: 'manual' })
    expect(first.headers.get('set-cookie')).toContain(
      `Path=${first.headers.get('location')}; HttpOnly; SameSite=Strict`,
    )
    expect((await fetch(link, { redirect: 'manual' })).status).toBe(403)
    expect((await fetch(server.link(), { redirect: 'manual' })).status).toBe(303)
  })

  it('tells a browser without a session that it is refused', async () => {
    const [code] = await once(socketTo({ url: origin, cookie: { name: 'millrace', value: 'old' } }), 'close')
    expect(code).toBe(4401)
  })

  it('refuses a page from another port, even with the cookie', async () => {
    const [error] = await once(socketTo(await openLink(server.link()), 'http://127.0.0.1:1'), 'error')
    expect(error.message).toContain('403')
  })

  it('answers under a forwarded port, but not under another name', async () => {
    expect(await statusOf('/', { host: 'localhost:8080' })).toBe(200)
    expect(await statusOf('/', { host: 'localhost.example' })).toBe(403)
  })

  it('names a port that is taken', async () => {
    const port = Number(new URL(origin).port)
    await expect(serveUi({ engine, renderer: '', port })).rejects.toThrow(`Port ${port} is in use.`)
  })
})

describe('files', () => {
  it('serves the page under a policy that allows only its own scripts', async () => {
    const page = await fetch((await openLink(server.link())).url)
    expect(await page.text()).toContain('Millrace')
    expect(page.headers.get('content-security-policy')).toMatch(/script-src 'self';.*frame-ancestors 'none'/)
  })

  it.each(['/../beside.txt', '/%2e%2e/beside.txt', '/..\\beside.txt', '/missing.js'])(
    'has nothing at %s',
    async (path) => {
      expect(await statusOf(path)).toBe(404)
    },
  )
})

describe('calls', () => {
  it('passes a left-out argument as undefined', async () => {
    const calls = await connectEngine(await openLink(server.link()))
    expect(await calls.previewSchedule('* * * * *', undefined)).toEqual(['string', 'undefined'])
  })

  it('fails with a plain problem, and nothing else of the error', async () => {
    const calls = await connectEngine(await openLink(server.link()))
    await expect(calls.startTask('a')).rejects.toEqual({
      code: 'not-found',
      message: 'No task a.',
      remedy: 'Check the name.',
    })
    await expect(calls.stopTask('a')).rejects.toEqual({
      code: 'internal',
      message: 'Broke.',
      remedy: expect.any(String),
    })
    await expect(calls.listTasks()).rejects.toMatchObject({ code: 'bad-request' })
  })

  it('sends events', async () => {
    const notify = vi.fn()
    await connectEngine(await openLink(server.link()), notify)
    for (const listener of listeners) listener({ kind: 'changed' })
    await expect.poll(() => notify.mock.calls, { timeout: 30_000 }).toEqual([[{ kind: 'changed' }]])
  })

  it.each(['{', 'null'])('hangs up on the message %s, and stops listening for that client', async (message) => {
    const socket = socketTo(await openLink(server.link()))
    await once(socket, 'open')
    socket.send(message)
    expect((await once(socket, 'close'))[0]).toBe(1007)
    await expect.poll(() => listeners.size, { timeout: 30_000 }).toBe(0)
  })
})
