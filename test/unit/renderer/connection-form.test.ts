import * as fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import type { Connection } from '../../../src/engine/api'
import { parseConnectionUrl, urlOfCloudId } from '../../../src/renderer/connections/connection-url'
import * as drafts from '../../../src/renderer/connections/draft'
import { PRESETS } from '../../../src/renderer/connections/presets'

const passwords = fc.oneof(
  fc.string({ unit: 'grapheme', minLength: 1 }),
  fc.string({ unit: fc.constantFrom(...'@:/?#%&= 41'), minLength: 1 }),
)

describe('a pasted URL', () => {
  it('gives back any password that was escaped', async () => {
    await fc.assert(
      fc.property(passwords, (password) => {
        const pasted = parseConnectionUrl(`mysql://repl:${encodeURIComponent(password)}@db.example:3307/shop`)
        expect(pasted).toMatchObject({ user: 'repl', password, host: 'db.example', port: 3307 })
      }),
      { seed: 7, numRuns: 500 },
    )
  })

  it('gives or offers any password that was not escaped', async () => {
    await fc.assert(
      fc.property(passwords, (password) => {
        const pasted = parseConnectionUrl(`https://elastic:${password}@search.example:9200/`)
        expect(pasted).toMatchObject({ user: 'elastic', url: 'https://search.example:9200' })
        expect(pasted?.rawPassword ?? pasted?.password).toBe(password)
      }),
      { seed: 7, numRuns: 500 },
    )
  })

  it.each([
    ['mysql://root:100%@[::1]:3306', { host: '::1', port: 3306, password: '100%', rawPassword: undefined }],
    ['jdbc:mysql://db:3306/shop?user=me&password=p@ss&useSSL=true', { user: 'me', password: 'p@ss', tls: true }],
    ['mysql+pymysql://me@shop.x1.eu-west-1.rds.amazonaws.com/shop', { preset: 'rds', password: undefined }],
    ['mysql://me@pc-1.mysql.polardb.rds.aliyuncs.com', { preset: 'polardb' }],
    ['mysql://me@tidb.example:4000?ssl-mode=VERIFY_IDENTITY', { preset: 'tidb', tls: true }],
    ['https://proxy.example/search/', { url: 'https://proxy.example/search', user: undefined }],
  ])('reads %s', (text, expected) => expect(parseConnectionUrl(text)).toMatchObject(expected))

  it.each(['', 'db.example', 'postgres://me@db', 'mysql://', 'mysql://me:pw@'])('refuses "%s"', (text) =>
    expect(parseConnectionUrl(text)).toBeUndefined(),
  )

  it('turns a Cloud ID into the URL of its search server', () => {
    expect(urlOfCloudId(`shop:${btoa('eu.cloud.example:9243$abc$kib')}`)).toBe('https://abc.eu.cloud.example:9243')
    expect(urlOfCloudId(`shop:${btoa('eu.cloud.example$abc$')}`)).toBe('https://abc.eu.cloud.example')
    expect(urlOfCloudId('shop:not base64!')).toBeUndefined()
  })
})

describe('the form', () => {
  const route = {
    user: 'me',
    timeoutSeconds: 9,
    tls: { ca: 'ca.pem', fingerprint: 'AB', cert: 'me.pem', key: 'me.key', verify: false },
    ssh: { host: 'jump', port: 2222, user: 'ops', auth: 'key', keyFile: 'id', hostKey: 'SHA256:x' },
  } as const
  const changefeed = { brokers: ['a:1', 'b:2'], topic: 't', api: 'http://cdc', sinkUri: 'kafka://a', timeZone: 'UTC' }
  const search = {
    discover: true,
    compress: true,
    server: 'opensearch 2.19',
    typeName: 'd',
    plainIndex: true,
    leaseIndex: 'l',
  }

  it.each([
    ['rds', 'source', { kind: 'mysql', host: 'db', port: 3307, serverId: 12 }],
    ['tidb', 'source', { kind: 'tidb', host: 'db', port: 4001, changefeed }],
    ['mapr-db', 'source', { kind: 'hbase', url: 'http://h', pollSeconds: 2, reconcileSeconds: 60 }],
    ['opensearch', 'target', { kind: 'elasticsearch', url: ['https://a', 'https://b'], ...search }],
    ['hbase-target', 'target', { kind: 'hbase', url: 'http://h' }],
    ['phoenix', 'target', { kind: 'phoenix', url: 'http://p' }],
  ])('keeps every key of a %s connection', (preset, role, spec) => {
    const connection = { id: '1', name: 'n', preset, production: true, role, spec: { ...spec, ...route } } as Connection
    expect(drafts.connectionOf(drafts.draftOf(connection))).toEqual(connection)
  })

  it.each([{}, { tls: false }, { allowPublicKeyRetrieval: true }])('keeps the choice of TLS in %j', (choice) => {
    const spec = { kind: 'mysql', host: 'db', user: 'me', ...choice }
    const connection = { id: '1', name: 'n', role: 'source', spec } as Connection
    expect(drafts.connectionOf(drafts.draftOf(connection)).spec).toEqual(spec)
  })

  it('moves credentials out of an address', () => {
    const target = { ...drafts.newDraft('target'), urls: 'https://me:a, b@one:9200, https://me:a, b@two:9200' }
    drafts.tidyAddress(target)
    expect(drafts.endpointOf(target).spec).toEqual({
      kind: 'elasticsearch',
      url: ['https://one:9200', 'https://two:9200'],
      user: 'me',
    })
    expect(drafts.secretsOf(target)).toEqual({ password: 'a, b' })

    const source = { ...drafts.newDraft('source'), options: { host: 'me:secret@db:3307' } }
    drafts.tidyAddress(source)
    expect(drafts.endpointOf(source).spec).toEqual({ kind: 'mysql', host: 'db', port: 3307, user: 'me' })
  })

  it('sends nothing of a way of logging in that is not chosen', () => {
    const draft = { ...drafts.newDraft('target'), urls: 'https://one', options: { user: 'me', compress: true } }
    draft.secrets = { password: 'old', apiKey: 'key', sshPassword: 'unused' }
    draft.login = 'apiKey'
    expect(drafts.endpointOf(draft).spec).toEqual({ kind: 'elasticsearch', url: 'https://one', compress: true })
    expect(drafts.secretsOf(draft)).toEqual({ apiKey: 'key' })

    drafts.choosePreset(
      draft,
      PRESETS.find(({ id }) => id === 'phoenix')!,
    )
    expect(drafts.endpointOf(draft).spec).toEqual({ kind: 'phoenix', url: 'https://one', user: 'me' })
    expect(drafts.secretsOf(draft)).toEqual({ password: 'old' })
  })
})
