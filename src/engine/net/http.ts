import type { Socket } from 'node:net'
import { Agent, type Dispatcher } from 'undici'
import { MillraceError } from '../errors'
import { addressOf } from './address'
import type { Route } from './route'

const REPLY_SECONDS = 60

/** An undici dispatcher whose sockets come from the route. `connections` is the most for each server. */
export function httpDispatcher(route: Route, options: { connections?: number; timeoutMs?: number } = {}): Dispatcher {
  const timeoutMs = options.timeoutMs ?? (route.spec.timeoutSeconds ?? REPLY_SECONDS) * 1000
  const open = async (url: Parameters<typeof addressOf>[0]): Promise<Socket> => {
    const address = addressOf(url)
    if (url.protocol !== 'https:' && route.spec.tls) {
      throw new MillraceError('bad-task', `TLS is set for ${address.host}, but its URL starts with http://.`, {
        remedy: 'Use an https:// URL, or remove the TLS options.',
      })
    }
    const socket = await route.open(address)
    return url.protocol === 'https:' ? route.secure(socket, address.host) : (socket as Socket)
  }
  return new Agent({
    connections: options.connections,
    headersTimeout: timeoutMs,
    bodyTimeout: timeoutMs,
    keepAliveTimeout: 25_000,
    connect(url, done) {
      open(url).then(
        (socket) => done(null, socket),
        (error: Error) => done(error, null),
      )
    },
  })
}

export function basicAuth({ user, password = '' }: { user?: string; password?: string }): { authorization?: string } {
  return user === undefined ? {} : { authorization: `Basic ${Buffer.from(`${user}:${password}`).toString('base64')}` }
}
