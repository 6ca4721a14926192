import { describe, expect, it, vi } from 'vitest'
import { retryOf, toProblem } from '../../../src/engine/errors'
import { HttpGateway } from '../../../src/engine/gateways/http'
import { Route } from '../../../src/engine/net'
import { connectError } from '../../../src/engine/net/errors'
import { sqlError } from '../../../src/engine/sources/mysql/sql/errors'
import { kafkaError } from '../../../src/engine/sources/tidb/kafka-topic'
import type { Relay } from '../../../src/engine/sources/tidb/relay'
import { StorageSink } from '../../../src/engine/sources/tidb/storage'
import { SearchClient } from '../../../src/engine/targets/elasticsearch/client'
import { tempDir } from '../../rig/workspace'

const address = { host: '127.0.0.1', port: 1 }
const url = 'http://127.0.0.1:1'

/** No socket is opened: the attempt itself throws. */
function whileOpening(error: Error, request: () => Promise<unknown>): Promise<unknown> {
  const open = vi.spyOn(Route.prototype, 'open').mockRejectedValue(error)
  return request()
    .catch((failure: unknown) => failure)
    .finally(() => open.mockRestore())
}

const TRANSLATORS: Record<string, (error: Error) => unknown> = {
  connecting: (error) => connectError(error, address),
  MySQL: (error) => sqlError(error, address),
  Kafka: (error) => kafkaError(error, ['127.0.0.1:1'], 'shop'),
  "TiCDC's folder": (error) => {
    const relay = {
      requireProgress: () => {
        throw error
      },
    } as unknown as Relay
    return new StorageSink(tempDir())
      .read({ tso: 1n }, relay, true, new AbortController().signal)
      .catch((e: unknown) => e)
  },
  'a gateway': (error) =>
    whileOpening(error, () => new HttpGateway({ url }, 'gateway').send('GET', '/', { accept: '*/*' })),
  'the search client': (error) =>
    whileOpening(error, () =>
      new SearchClient({ kind: 'elasticsearch', url }).bytes({ method: 'GET', path: '/', what: 'it' }),
    ),
}

describe.each(Object.entries(TRANSLATORS))('%s', (_, translate) => {
  it.each([new TypeError('x is not a function'), new Error('The field name is private')])(
    'does not retry %s',
    async (error) => {
      const failure = await translate(error)
      expect(toProblem(failure)).toMatchObject({ code: 'internal', message: expect.stringContaining(error.message) })
    },
  )

  it('retries a failed system call, whatever its code', async () => {
    const error = Object.assign(new Error('read ENOBUFS'), { code: 'ENOBUFS', syscall: 'read' })
    expect(retryOf(await translate(error))).toBe('backoff')
  })
})
