import { once } from 'node:events'
import { connect, createServer, type AddressInfo } from 'node:net'
import { afterAll, afterEach, beforeAll, describe, expect, it, onTestFinished, vi } from 'vitest'
import type { SourceSpecOf } from '../../../src/engine/model/task'
import { Route } from '../../../src/engine/net'
import { connector } from '../../../src/engine/sources/mysql'
import { withoutTls } from '../../faults/greeting'
import { idsSince, withSource } from '../../faults/tail'
import { describeWith, millrace, tempDir, writeTask, type SqlServer } from '../../rig'

type Spec = SourceSpecOf<'mysql'>

/** Stands between Millrace and a server, on a port of its own. It records both directions, and can hide the offer of TLS. */
async function listenIn(mysql: SqlServer) {
  const tap = { port: 0, hidesTls: false, sent: '', received: '' }
  const listener = createServer((client) => {
    const upstream = connect(mysql.port, mysql.host)
    for (const socket of [client, upstream])
      socket.on('error', () => {}).on('close', () => (client.end(), upstream.end()))
    upstream.once('data', (greeting: Buffer) => tap.hidesTls && withoutTls(greeting))
    upstream.on('data', (data: Buffer) => (tap.received += data.toString('latin1'))).pipe(client)
    client.on('data', (data: Buffer) => (tap.sent += data.toString('latin1'))).pipe(upstream)
  })
  await once(listener.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => void listener.close())
  tap.port = (listener.address() as AddressInfo).port
  return tap
}

const hopOf = async (spec: Spec, id = 'tls') => (await connector.test(spec)).hops.find((hop) => hop.id === id)!
const findingOf = (spec: Spec) =>
  withSource(spec, async (source) => {
    const findings = await source.check({
      name: 'main',
      follow: false,
      selections: [],
      queries: [],
      estimatedSeconds: 1,
    })
    return findings.find(({ id }) => id === 'encryption')
  })

describeWith('A server that offers TLS', ['mysql8', 'opensearch'], (mysql, search) => {
  let database: string
  beforeAll(async () => {
    database = await mysql.createDatabase('tls')
    await mysql.query(`CREATE TABLE ${database}.t(id VARCHAR(20) PRIMARY KEY)`)
  })
  afterAll(() => mysql.dropDatabase(database))

  it.for([
    [undefined, 'by default', false],
    [false, 'with TLS off', true],
  ] as const)('is read and followed (%s, %s)', async ([tls, , readable]) => {
    const tap = await listenIn(mysql)
    const id = `private ${tap.port}`
    await withSource({ ...mysql.spec, port: tap.port, tls }, async (source) => {
      const [table] = await source.describe([{ database, name: 't' }])
      const from = await source.log.visible()
      await mysql.query(`INSERT INTO ${database}.t VALUES (?)`, [id])
      expect(await idsSince(source.log, table!, from)).toEqual([id])
      expect(await source.lookup({ table: table! }, ['id'], [[id]])).toEqual([[[id]]])
    })
    expect(tap.received.includes(id)).toBe(readable)
  })

  it('says whether its certificate was verified, and offers the fingerprint', async () => {
    const { level, found, fingerprint } = await hopOf(mysql.spec)
    expect([level, found]).toEqual(['info', 'The connection is encrypted, but its certificate was not verified'])
    expect(await findingOf(mysql.spec)).toMatchObject({ title: found, found: expect.stringContaining(fingerprint!) })
    expect(await findingOf({ ...mysql.spec, tls: { fingerprint } })).toMatchObject({ level: 'pass' })
    expect(await findingOf({ ...mysql.spec, tls: false })).toMatchObject({ title: 'The connection is not encrypted' })
    expect(await hopOf({ ...mysql.spec, password: 'wrong' })).toMatchObject({ found })
  })

  it('is sent no login once it stops offering it, until the user switches TLS off', async () => {
    const tap = await listenIn(mysql)
    const spec = { ...mysql.spec, port: tap.port }
    await withSource(spec, (source) => source.info())
    Object.assign(tap, { hidesTls: true, sent: '' })
    expect(await hopOf(spec)).toMatchObject({ level: 'error', remedy: expect.stringContaining('tls: false') })
    expect(tap.sent).not.toContain('mysql_native_password')
    expect(tap.sent).not.toContain(mysql.user)
    expect((await connector.test({ ...spec, tls: false })).ok).toBe(true)
  })

  it('is remembered by the next process', async () => {
    const tap = await listenIn(mysql)
    const tables = [{ from: `${database}.t` }]
    const file = writeTask({
      version: 1,
      name: database,
      sources: { main: { ...mysql.spec, port: tap.port } },
      target: search.spec,
      tables,
    })
    const env = { XDG_STATE_HOME: tempDir(), XDG_DATA_HOME: tempDir(), HOME: tempDir() }
    expect((await millrace(['check', file], { env })).code).toBe(0)
    tap.hidesTls = true
    const { code, stdout, stderr } = await millrace(['check', file], { env })
    expect([code === 0, stdout + stderr]).toEqual([false, expect.stringContaining('no longer offers it')])
  })

  describe('on another machine, without TLS', () => {
    const password = 'not for the wire'
    const spec = (): Spec => ({ ...mysql.spec, user: database, password, tls: false })
    /** The connection stays on loopback, and only says that it leads elsewhere. */
    const moveAway = (): void => {
      const { open } = Route.prototype
      vi.spyOn(Route.prototype, 'open').mockImplementation(async function (this: Route, address) {
        return Object.defineProperty(await open.call(this, address), 'remoteAddress', { value: '192.0.2.7' })
      })
    }
    /** A new password empties the server's cache of logins, so that the next one needs the key. */
    const renew = (method: string) =>
      mysql.query(`DROP USER IF EXISTS ?@?; CREATE USER ?@? IDENTIFIED WITH ${method} BY ?`, [
        database,
        mysql.host,
        database,
        mysql.host,
        password,
      ])
    afterEach(() => vi.restoreAllMocks())
    afterAll(() => mysql.query('DROP USER IF EXISTS ?@?', [database, mysql.host]))

    it.for(['caching_sha2_password', 'sha256_password'])(
      'is sent no password under its own key by %s, unless the user allows it',
      async (method) => {
        await renew(method)
        expect(await hopOf(spec(), 'login')).toMatchObject({ level: 'pass' })
        await renew(method)
        moveAway()
        const tap = await listenIn(mysql)
        expect(await hopOf({ ...spec(), port: tap.port }, 'login')).toMatchObject({
          level: 'error',
          remedy: expect.stringContaining('allowPublicKeyRetrieval'),
        })
        expect(tap.received).not.toContain('BEGIN PUBLIC KEY')
        expect(await hopOf({ ...spec(), allowPublicKeyRetrieval: true }, 'login')).toMatchObject({ level: 'pass' })
      },
    )

    it('gets a warning if it offers none', async () => {
      const tap = Object.assign(await listenIn(mysql), { hidesTls: true })
      moveAway()
      expect(await findingOf({ ...mysql.spec, port: tap.port })).toMatchObject({ level: 'warning' })
    })
  })
})

describe("A port that is not MySQL's", () => {
  it.for([
    ['stays silent', ''],
    ['greets in another way', '\x02\x00\x00\x00ab'],
  ])('is named as the fault if it %s', async ([, greeting]) => {
    const listener = createServer((socket) =>
      socket
        .on('error', () => {})
        .resume()
        .write(greeting!),
    )
    await once(listener.listen(0, '127.0.0.1'), 'listening')
    onTestFinished(() => void listener.close())
    const { port } = listener.address() as AddressInfo
    const { found } = await hopOf({ kind: 'mysql', host: '127.0.0.1', port, user: 'u', timeoutSeconds: 0.5 }, 'login')
    expect(found).toMatch(/does not answer as (a )?MySQL/)
  })
})
