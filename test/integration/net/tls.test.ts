import { spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { createServer as createHttp, type Server } from 'node:http'
import { createServer, type ServerOptions } from 'node:https'
import { type AddressInfo, createServer as createTcp } from 'node:net'
import { beforeAll, describe, expect, it, onTestFinished } from 'vitest'
import type { Hop } from '../../../src/engine/errors/finding'
import { connector } from '../../../src/engine/targets/elasticsearch'
import type { SearchSpec } from '../../../src/engine/targets/elasticsearch/client'
import { freePort } from '../../rig'
import { type Certificate, certificate } from './certificates'

const hasOpenSsl = /^OpenSSL [3-9]/.test(String(spawnSync('openssl', ['version']).stdout))

async function listen(server: Pick<Server, 'listen' | 'close' | 'address'> & NodeJS.EventEmitter): Promise<number> {
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => void server.close())
  return (server.address() as AddressInfo).port
}

/** Answers the root page, and records each login that reaches it. */
async function serve(options: ServerOptions): Promise<{ url: string; logins: unknown[] }> {
  const logins: unknown[] = []
  const server = createServer(options, (request, response) => {
    logins.push(request.headers.authorization)
    response.writeHead(request.url === '/' ? 200 : 404, { 'content-type': 'application/json' })
    response.end('{"version":{"number":"8.1.0"}}')
  })
  return { url: `https://127.0.0.1:${await listen(server)}`, logins }
}

async function failedHop(url: string, options: Partial<SearchSpec> = {}): Promise<Hop | undefined> {
  const { hops, ok } = await connector.test({ kind: 'elasticsearch', url, user: 'u', password: 'p%40ß', ...options })
  const at = hops.findIndex(({ level }) => level === 'error')
  expect(ok).toBe(at < 0)
  if (!ok) expect(hops.slice(at + 1).every(({ level }) => level === 'skipped')).toBe(true)
  return hops[at]
}

describe.skipIf(!hasOpenSsl)('TLS (needs OpenSSL 3)', () => {
  let authority: Certificate
  let leaf: Certificate
  const chain = (own: Certificate): ServerOptions => ({ key: own.key, cert: own.cert + authority.cert })
  beforeAll(() => {
    authority = certificate('authority')
    leaf = certificate('server', { issuer: authority, names: 'IP:127.0.0.1' })
  })

  it('sends no credential to an untrusted server, and offers its fingerprint', async () => {
    const { url, logins } = await serve(chain(leaf))
    expect(await failedHop(url)).toMatchObject({ id: 'tls', fingerprint: leaf.fingerprint })
    for (const verify of [true, false]) {
      const target = connector.open(
        { kind: 'elasticsearch', url, user: 'u', tls: { fingerprint: 'AB'.repeat(32), verify } },
        't',
      )
      await expect(target.info()).rejects.toMatchObject({ code: 'tls-failed' })
      await target.close()
    }
    expect(logins).toEqual([])
  })

  it('trusts a CA file, PEM text, or the fingerprint of the certificate or of its authority', async () => {
    const { url, logins } = await serve(chain(leaf))
    const bare = authority.fingerprint.replaceAll(':', '').toLowerCase()
    const pins = [leaf.fingerprint, bare, `sha256 Fingerprint=${leaf.fingerprint}`, `SHA256:${leaf.fingerprint}`]
    for (const tls of [
      { ca: authority.certFile },
      { ca: authority.cert },
      { verify: false },
      ...pins.map((fingerprint) => ({ fingerprint })),
    ]) {
      expect(await failedHop(url, { tls }), JSON.stringify(tls)).toBeUndefined()
    }
    expect(logins[0]).toBe(`Basic ${Buffer.from('u:p%40ß').toString('base64')}`)
  })

  it('refuses a certificate that the pinned authority is merely sent along with', async () => {
    const other = certificate('server', { issuer: certificate('authority'), names: 'IP:127.0.0.1' })
    const { url, logins } = await serve(chain(other))
    expect(await failedHop(url, { tls: { fingerprint: authority.fingerprint } })).toMatchObject({ id: 'tls' })
    expect(logins).toEqual([])
  })

  it('refuses a certificate for another name, unless that very one is pinned', async () => {
    const other = certificate('server', { issuer: authority, names: 'DNS:search.example' })
    const { url } = await serve(chain(other))
    for (const tls of [{ ca: authority.cert }, { fingerprint: authority.fingerprint }]) {
      expect((await failedHop(url, { tls }))?.found).toContain('search.example')
    }
    expect(await failedHop(url, { tls: { fingerprint: other.fingerprint } })).toBeUndefined()
  })

  it('presents a client certificate', async () => {
    const client = certificate('client', { issuer: authority, names: 'DNS:client' })
    const { url } = await serve({ ...chain(leaf), ca: authority.cert, requestCert: true })
    const ca = authority.certFile
    expect((await failedHop(url, { tls: { ca } }))?.remedy).toContain('client certificate')
    expect(await failedHop(url, { tls: { ca, cert: client.certFile, key: client.keyFile } })).toBeUndefined()
    expect((await failedHop(url, { tls: { ca, cert: client.certFile, key: leaf.keyFile } }))?.found).toContain(
      'cannot be used',
    )
    expect((await failedHop(url, { tls: { ca, cert: client.cert, key: client.key } }))?.found).not.toContain('BEGIN')
    expect((await failedHop(url, { tls: { ca: `${ca}.missing` } }))?.found).toContain('ENOENT')
  })

  it('says so when an https server is addressed as http', async () => {
    const { url } = await serve(chain(leaf))
    expect((await failedHop(url.replace('https', 'http')))?.remedy).toContain('https://')
  })
})

describe('the hop that failed', () => {
  it('is the port when nothing listens', async () => {
    expect(await failedHop(`http://127.0.0.1:${await freePort()}`)).toMatchObject({ id: 'port' })
  })

  it('is TLS when the server speaks plain HTTP, and no login goes out unencrypted', async () => {
    let requests = 0
    const port = await listen(createHttp((_, response) => response.end(String(++requests))))
    expect((await failedHop(`https://127.0.0.1:${port}`))?.found).toContain('does not speak TLS')
    expect((await failedHop(`http://127.0.0.1:${port}`, { tls: {} }))?.remedy).toContain('https://')
    expect(requests).toBe(0)
  })

  it.each([
    [
      'a web page',
      () => createHttp((_, response) => response.setHeader('content-type', 'text/html').end('<p>')),
      /text\/html/,
    ],
    ['another API', () => createHttp((_, response) => response.writeHead(404).end()), /not as Elasticsearch/],
    [
      'another protocol',
      () =>
        createTcp((socket) =>
          socket
            .on('error', () => {})
            .resume()
            .end('J\0\0\0\n8.4.0\0'),
        ),
      /HTTP/,
    ],
    ['nothing', () => createTcp((socket) => socket.on('error', () => {}).resume()), /in time/],
  ])('is the login when the port answers with %s', async (_, create, found) => {
    const url = `http://127.0.0.1:${await listen(create() as Server)}`
    const timeoutSeconds = found.source === 'in time' ? 1 : undefined
    expect(await failedHop(url, { timeoutSeconds })).toMatchObject({ id: 'login', found: expect.stringMatching(found) })
  })
})
