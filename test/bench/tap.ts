import { once } from 'node:events'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { Pool } from 'undici'
import type { SearchServer } from '../rig'

/** Stands before the search server and sees each bulk as it is acknowledged. With `discard` it answers them itself. */
export async function tap(search: SearchServer, discard: boolean, acknowledged: (bulk: Buffer) => void) {
  const pool = new Pool(search.url)
  const server = createServer(async (request, response) => {
    const chunks: Buffer[] = []
    await once(
      request.on('data', (chunk: Buffer) => chunks.push(chunk)),
      'end',
    )
    const body = Buffer.concat(chunks)
    const bulk = request.url!.includes('/_bulk') && !request.url!.includes('millrace_runs')
    if (bulk && discard) {
      response.writeHead(200, { 'content-type': 'application/json' }).end('{"errors":false}')
    } else {
      const headers = { 'content-type': request.headers['content-type'] }
      const reply = await pool.request({ method: request.method!, path: request.url!, headers, body })
      response.writeHead(reply.statusCode, { 'content-type': 'application/json' }).end(await reply.body.bytes())
    }
    if (bulk) acknowledged(body)
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  return {
    spec: { ...search.spec, url: `http://127.0.0.1:${(server.address() as AddressInfo).port}` },
    async close() {
      server.close().closeAllConnections()
      await pool.close()
    },
  }
}
