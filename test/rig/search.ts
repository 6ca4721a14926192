import { readFileSync } from 'node:fs'
import { Agent, request as send } from 'undici'
import type { TargetSpecOf } from '../../src/engine/model/connection-spec'

export interface SearchServer {
  name: string
  url: string
  user?: string
  password?: string
  /** The path of the certificate authority. */
  ca?: string
  spec: TargetSpecOf<'elasticsearch'>
  /** Throws on a status from 400. A string body is sent as NDJSON. */
  request<T = Record<string, unknown>>(method: string, path: string, body?: unknown): Promise<T>
  /** After a refresh. */
  count(index: string): Promise<number>
  /** The `_source`, or undefined if the document or its index is missing. Big numbers are rounded. */
  document(index: string, id: string | number): Promise<Record<string, unknown> | undefined>
  dropIndices(prefix: string): Promise<void>
}

export function searchServer(name: string, address: URL, ca?: string): SearchServer {
  const url = address.origin
  const login = address.username
    ? { user: decodeURIComponent(address.username), password: decodeURIComponent(address.password) }
    : undefined
  const dispatcher = new Agent({ connect: { ca: ca && readFileSync(ca), timeout: 60_000 } })

  async function request<T>(method: string, path: string, body?: unknown): Promise<T> {
    const lines = typeof body === 'string'
    const response = await send(`${url}/${path.replace(/^\//, '')}`, {
      dispatcher,
      method,
      headers: {
        'content-type': lines ? 'application/x-ndjson' : 'application/json',
        accept: 'application/json',
        authorization: login && `Basic ${Buffer.from(`${login.user}:${login.password}`).toString('base64')}`,
      },
      body: lines ? body : JSON.stringify(body),
    })
    const text = await response.body.text()
    if (response.statusCode >= 400) throw new Error(`${method} ${path} gave ${response.statusCode}: ${text}`)
    return (text ? JSON.parse(text) : undefined) as T
  }

  return {
    name,
    url,
    ...login,
    ca,
    spec: { kind: 'elasticsearch', url, ...login, ...(ca && { tls: { ca } }) },
    request,
    async count(index) {
      await request('POST', `${index}/_refresh`)
      return (await request<{ count: number }>('GET', `${index}/_count`)).count
    },
    async document(index, id) {
      type Found = { docs: { _source?: Record<string, unknown> }[] }
      return (await request<Found>('POST', '_mget', { docs: [{ _index: index, _id: String(id) }] })).docs[0]?._source
    },
    async dropIndices(prefix) {
      if (!prefix) throw new Error('dropIndices needs a prefix.')
      // Elasticsearch 8 and 9 refuse to delete by wildcard.
      for (const index of Object.keys(await request<object>('GET', `${prefix}*/_alias`))) {
        // A killed task's own delete may still be under way, and then `ignore_unavailable` does not prevent a 404.
        await request('DELETE', encodeURIComponent(index)).catch((error: Error) => {
          if (!error.message.includes('index_not_found_exception')) throw error
        })
      }
    },
  }
}
