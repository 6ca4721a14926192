import { once } from 'node:events'
import { type AddressInfo, connect, createServer, type Socket } from 'node:net'

export interface Weir {
  url: string
  /** Resolves once it has begun to hold requests back. */
  full: Promise<void>
  /** Drops what it held, and passes everything from now on. */
  open(): void
  close(): void
}

/** A proxy that passes so many bytes of requests and holds back the rest, to keep a load half done. */
export async function startWeir(target: string, bytes: number): Promise<Weir> {
  const { hostname, port } = new URL(target)
  const sockets = new Set<Socket>()
  const dropAll = (): void => sockets.forEach((socket) => socket.destroy())
  let allowance = bytes
  const server = createServer((client) => {
    const upstream = connect(Number(port), hostname)
    for (const socket of [client, upstream]) {
      sockets.add(socket)
      socket
        .on('error', () => {})
        .on('close', () => [client, upstream].forEach((end) => (end.destroy(), sockets.delete(end))))
    }
    upstream.pipe(client)
    client.on('data', (chunk) => ((allowance -= chunk.length) > 0 ? upstream.write(chunk) : server.emit('full')))
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    full: once(server, 'full').then(() => {}),
    open: () => ((allowance = Infinity), dropAll()),
    close: () => (server.close(), dropAll()),
  }
}
