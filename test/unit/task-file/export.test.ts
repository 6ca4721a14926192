import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import * as fc from 'fast-check'
import { afterAll, describe, expect, it } from 'vitest'
import type { SourceSpecOf, Task } from '../../../src/engine/model/task'
import { exportTasks } from '../../../src/engine/task/export'
import { readTaskFile } from '../../../src/engine/task/file'
import { accountOf, splitSecrets } from '../../../src/engine/task/secrets'

const folder = mkdtempSync(join(tmpdir(), 'millrace-export-'))
afterAll(() => rmSync(folder, { recursive: true }))

const source: SourceSpecOf<'mysql'> = { kind: 'mysql', host: 'db', user: 'repl' }
const task: Task = {
  version: 1,
  name: 'shop',
  sources: { main: source },
  target: { kind: 'elasticsearch', url: 'https://search:9200' },
  tables: [{ from: 'shop.orders', to: 'orders' }],
}

describe('export', () => {
  it('gives the same text whatever order the keys came in', () => {
    const shuffled: Task = {
      tables: [{ to: 'orders', from: 'shop.orders' }],
      target: { url: 'https://search:9200', kind: 'elasticsearch' },
      sources: { main: { user: 'repl', host: 'db', kind: 'mysql' } },
      name: 'shop',
      version: 1,
    }
    expect(exportTasks([shuffled])).toBe(exportTasks([task]))
    expect(exportTasks([task])).toContain('  main:\n    kind: mysql\n    host: db\n    user: repl\n')
  })

  it('reads back as the same tasks, whatever their texts hold', async () => {
    const text = fc.oneof(
      fc.string({ minLength: 1 }),
      fc.constantFrom('no', '007', '~', 'a\n  b\n', 'handOver: x', '---'),
    )
    await fc.assert(
      fc.property(text, text, (name, where) => {
        const tasks = [
          task,
          { ...task, name: `${name.replaceAll('\n', ' ')}!`, tables: [{ from: 'a.b', where, exclude: [name] }] },
        ]
        expect(readTaskFile(exportTasks(tasks)).tasks).toEqual(tasks)
      }),
      { seed: 1 },
    )
  })

  it('holds no secret and no local path, and still runs', () => {
    const certificate = '-----BEGIN CERTIFICATE-----\nQUJD\n-----END CERTIFICATE-----\n'
    const ca = join(folder, 'ca.pem')
    writeFileSync(ca, `${certificate}-----BEGIN PRIVATE KEY-----\nhunter2\n-----END PRIVATE KEY-----\n`)
    const ssh = { host: 'jump', user: 'me', auth: 'key', keyFile: join(folder, 'id'), password: 'hunter2' } as const
    const changefeed = { directory: folder, sinkUri: 's3://bucket/feed?protocol=canal-json&secret-access-key=hunter2' }
    const text = exportTasks([
      {
        ...task,
        sources: { main: { ...source, password: 'hunter2', ssh }, ti: { ...source, kind: 'tidb', changefeed } },
        target: { kind: 'elasticsearch', url: ['https://elastic:hunter2@a:9200', 'https://b:9200'], tls: { ca } },
      },
    ])
    expect(text).not.toMatch(/hunter2/)
    expect(text).not.toContain(folder)
    const env = { SHOP_MAIN_SSH_KEY_FILE: '/keys/id', SHOP_TI_CHANGEFEED_DIRECTORY: '/feed' }
    expect(readTaskFile(text, { env }).tasks[0]).toMatchObject({
      sources: {
        main: {
          password: '${SHOP_MAIN_PASSWORD}',
          ssh: { keyFile: '/keys/id', password: '${SHOP_MAIN_SSH_PASSWORD}' },
        },
        ti: { changefeed: { directory: '/feed', sinkUri: 's3://bucket/feed?protocol=canal-json' } },
      },
      target: { url: ['https://a:9200', 'https://b:9200'], user: 'elastic', tls: { ca: certificate } },
    })
  })
})

describe('secrets', () => {
  it('takes a login out of a URL, decoded', () => {
    expect(splitSecrets({ kind: 'elasticsearch', url: 'https://me:p%40ss:w@rd%@search:9200/base' })).toEqual({
      spec: { kind: 'elasticsearch', url: 'https://search:9200/base', user: 'me' },
      secrets: { password: 'p@ss:w@rd%' },
    })
  })

  it('binds a secret to all that decides who receives it', () => {
    const ssh = { host: 'jump', user: 'me', auth: 'agent' } as const
    const changes = [
      {},
      { host: 'other' },
      { port: 3307 },
      { user: 'root' },
      { tls: {} },
      { tls: { verify: false } },
      { tls: { ca: 'other.pem' } },
      { tls: { fingerprint: 'AB' } },
      { ssh },
      { ssh: { ...ssh, host: 'elsewhere' } },
      { ssh: { ...ssh, hostKey: 'SHA256:x' } },
    ]
    const accounts = changes.map((change) => accountOf({ ...source, ...change }, 'password'))
    expect(new Set(accounts).size).toBe(changes.length)
  })

  it('keeps a secret across changes that send it to the same place', () => {
    const same = { ...source, host: 'DB', port: 3306, timeoutSeconds: 5, password: '${X}' }
    expect(accountOf(same, 'password')).toBe(accountOf(source, 'password'))
  })
})
