import { once } from 'node:events'
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'
import { type WebSocket, WebSocketServer } from 'ws'
import { MillraceError } from '../engine/errors'
import { readAsset, SECURITY_HEADERS } from './assets'
import { serveEngine } from './serve'
import { Sessions, withoutSessionPath } from './sessions'

const LOOPBACK = '127.0.0.1'
/** Any port, because an SSH tunnel may forward from another. Other names would allow DNS rebinding. */
const LOCAL_HOST = /^(127\.0\.0\.1|localhost|\[::1\])(:\d+)?$/
const MAX_MESSAGE_BYTES = 256 << 20
const CLOSE = { refused: 4401, malformed: 1007 }

export interface UiOptions {
  engine: Parameters<typeof serveEngine>[0]
  /** The folder of the built renderer. */
  renderer: string
  /** Default: a free one. */
  port?: number
  /** Called with the next link when one has been spent. */
  onNewLink?(link: string): void
}

export interface UiServer {
  /** Admits one browser. */
  link(): string
  close(): Promise<void>
}

function attach(engine: UiOptions['engine'], socket: WebSocket): void {
  const hangUp = serveEngine(engine, {
    post: (message: string) => socket.send(message),
    serialize: JSON.stringify,
    on: (receive) =>
      socket.on('message', async (data) => {
        try {
          await receive(JSON.parse(String(data)))
        } catch {
          socket.close(CLOSE.malformed)
        }
      }),
  })
  socket.once('close', hangUp)
}

/** Serves the renderer and the engine to browsers on this machine. */
export async function serveUi({ engine, renderer, port = 0, onNewLink }: UiOptions): Promise<UiServer> {
  const sessions = new Sessions()
  const sockets = new WebSocketServer({ noServer: true, maxPayload: MAX_MESSAGE_BYTES })
  const link = (): string => `http://${LOOPBACK}:${(server.address() as AddressInfo).port}/?token=${sessions.token}`

  async function respond(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const refuse = (status: number, text: string): void =>
      void response.writeHead(status, { ...SECURITY_HEADERS, 'content-type': 'text/plain' }).end(`${text}\n`)
    if (!LOCAL_HOST.test(request.headers.host ?? ''))
      return refuse(403, 'Millrace answers only at 127.0.0.1 or localhost.')
    if (request.method !== 'GET') return refuse(405, 'Only GET is served.')
    const [path = '', query] = request.url!.split('?')
    const token = new URLSearchParams(query).get('token')
    if (token === null) {
      const asset = await readAsset(renderer, withoutSessionPath(path))
      return void response.writeHead(asset.status, asset.headers).end(asset.body)
    }
    const session = sessions.redeem(token)
    if (!session) return refuse(403, 'This link works only once. Open the newest link that millrace ui printed.')
    response.writeHead(303, { location: session.path, 'set-cookie': session.cookie, 'cache-control': 'no-store' }).end()
    onNewLink?.(link())
  }

  const server = createServer(respond).on('upgrade', (request, stream, head) => {
    const { host = '', origin, cookie } = request.headers
    if (!LOCAL_HOST.test(host) || origin !== `http://${host}` || withoutSessionPath(request.url!) !== '/engine') {
      return void stream.on('error', () => {}).end('HTTP/1.1 403 Forbidden\r\nConnection: close\r\n\r\n')
    }
    sockets.handleUpgrade(request, stream, head, (socket) => {
      socket.on('error', () => socket.terminate())
      // A page cannot read the status of a refused upgrade, but it can read a close code.
      if (sessions.admits(cookie)) attach(engine, socket)
      else socket.close(CLOSE.refused)
    })
  })

  await once(server.listen(port, LOOPBACK), 'listening').catch((cause: NodeJS.ErrnoException) => {
    const reason = cause.code === 'EADDRINUSE' ? 'is in use' : `cannot be opened (${cause.code})`
    throw new MillraceError('bad-request', `Port ${port} ${reason}.`, {
      remedy: 'Choose another with --port, or leave it out to take a free one.',
      cause,
    })
  })

  return {
    link,
    async close() {
      for (const socket of sockets.clients) socket.terminate()
      server.close().closeAllConnections()
      await once(server, 'close')
    },
  }
}
