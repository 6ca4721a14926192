import { once } from 'node:events'
import { createServer, request } from 'node:http'
import type { AddressInfo } from 'node:net'
import { expect, it, onTestFinished } from 'vitest'
import { connector } from '../../../src/engine/targets/elasticsearch'
import { freePort, type SearchServer } from '../../rig'
import { contents, field, indexSpec, put, workbench } from './fixtures'

interface Gateway {
  url: string
  paths: string[]
  /** The status to answer a path with, in place of the server. */
  refuse: (path: string) => number | undefined
}

export function nodesSuite(search: SearchServer): void {
  const bench = workbench(search)

  /** The server under another address, below the path /search. */
  async function gateway(): Promise<Gateway> {
    const gate: Gateway = { url: '', paths: [], refuse: () => undefined }
    const server = createServer((incoming, reply) => {
      const path = incoming.url!.replace(/^\/search/, '')
      gate.paths.push(path)
      const status = path === incoming.url ? 404 : gate.refuse(path)
      if (status) return void reply.writeHead(status).end()
      const { method, headers } = incoming
      incoming.pipe(
        request(search.url + path, { method, headers }, (answer) =>
          answer.pipe(reply.writeHead(answer.statusCode!, answer.headers)),
        ),
      )
    })
    await once(server.listen(0, '127.0.0.1'), 'listening')
    onTestFinished(() => server.close().closeAllConnections())
    gate.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/search/`
    return gate
  }

  it('works out the server for a user who may not read its root page', async () => {
    const gate = await gateway()
    gate.refuse = (path) => (path === '/' || path.startsWith('/_index_template') ? 403 : undefined)
    const target = bench.open({ url: gate.url, leaseIndex: bench.name() })
    expect((await target.info()).version).toBe(['es5', 'es6'].includes(search.name) ? '5.0 or later' : '7.10 or later')
    const index = await target.prepare(
      indexSpec(bench.name(), [
        field('n', { bits: 64, unsigned: true }),
        field('j', { kind: 'json' }, { options: { index: true } }),
      ]),
    )
    expect(await put(target, index, { a: '{"n":18446744073709551615}' })).toEqual([])
    expect(await contents(index)).toEqual({ a: '{"n":18446744073709551615}' })
    const record = { run: 'a', ceiling: 1, released: false, holder: 'here' }
    expect(
      await target.leases!.write('shop', record, await target.leases!.write('shop', record, undefined)),
    ).toBeDefined()
  })

  it('balances between nodes and passes over one that is down, which the connection test names', async () => {
    const [one, two, port] = [await gateway(), await gateway(), await freePort()]
    const url = [`http://127.0.0.1:${port}`, one.url, two.url]
    const target = bench.open({ url })
    const index = await target.prepare(indexSpec(bench.name()))
    for (const n of [1, 2, 3, 4]) expect(await put(target, index, { [n]: '{}' })).toEqual([])
    expect(Math.min(one.paths.length, two.paths.length)).toBeGreaterThan(2)
    expect((await connector.test({ ...search.spec, url })).hops[2]).toMatchObject({
      level: 'error',
      found: expect.stringContaining(`:${port}`),
    })
  })

  it('finds the nodes that the cluster publishes', async () => {
    const gate = await gateway()
    const index = await bench.open({ url: gate.url, discover: true }).prepare(indexSpec(bench.name()))
    gate.paths.length = 0
    for (let n = 0; n < 6; n++) await index.count()
    expect(gate.paths).toHaveLength(3)
  })

  it('classifies a request that is refused as a whole', async () => {
    const gate = await gateway()
    const target = bench.open({ url: gate.url })
    const index = await target.prepare(indexSpec(bench.name()))
    for (const [status, code] of [
      [413, 'too-large'],
      [429, 'target-busy'],
      [503, 'target-busy'],
      [401, 'target-busy'],
      [403, 'forbidden'],
    ] as const) {
      gate.refuse = () => status
      await expect(put(target, index, { a: '{}' })).rejects.toMatchObject({ code })
    }
    gate.refuse = () => 401
    await expect(bench.open({ url: gate.url }).info()).rejects.toMatchObject({ code: 'login-failed' })
  })
}
