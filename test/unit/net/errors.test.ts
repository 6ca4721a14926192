import { expect, it } from 'vitest'
import { addressOf, formatAddress, networkError, parseUrl } from '../../../src/engine/net'

const failure = (code: string): Error => new Error('wrapped', { cause: Object.assign(new Error('any text'), { code }) })
const classify = (code: string, host = 'db.example'): ReturnType<typeof networkError> => networkError(failure(code), { host, port: 1 })

it.each([
  ['ENOTFOUND', 'host-unknown'],
  ['EAI_AGAIN', 'host-unknown'],
  ['ECONNREFUSED', 'unreachable'],
  ['EHOSTUNREACH', 'unreachable'],
  ['ETIMEDOUT', 'timed-out'],
  ['UND_ERR_HEADERS_TIMEOUT', 'timed-out'],
  ['EPIPE', 'disconnected'],
  ['UND_ERR_SOCKET', 'disconnected'],
  ['ERR_SSL_WRONG_VERSION_NUMBER', 'tls-failed'],
  ['ER_NO_SUCH_TABLE', undefined],
])('classifies %s as %s', (cause, code) => {
  expect(classify(cause)?.code).toBe(code)
})

it("suggests the provider's allow-list after a time-out, going by the name alone", () => {
  expect(classify('ETIMEDOUT', 'shop.abc.eu-west-1.RDS.amazonaws.com.')?.remedy).toMatch(/^AWS .* IP allow-list/)
  expect(classify('ETIMEDOUT', 'pc-1.rwlb.rds.aliyuncs.com')?.remedy).toMatch(/^Alibaba Cloud/)
  for (const host of ['notamazonaws.com', 'amazonaws.com.example', 'db.example']) {
    expect(classify('ETIMEDOUT', host)?.remedy).not.toContain('AWS')
  }
})

it('reads a URL, and never repeats one that may hold a password', () => {
  expect(formatAddress(addressOf(parseUrl('https://[::1]/search')))).toBe('[::1]:443')
  for (const text of ['https://u:hunter2@search.example', 'u:hunter2@search.example:9200', 'http://u:hunter2@']) {
    expect(() => parseUrl(text)).toThrow(expect.objectContaining({ code: 'bad-task', message: expect.not.stringContaining('hunter2') }))
  }
})
