import { formatAddress, type Address } from './address'
import type { RouteSpec } from './route'

/** A place that outlasts the process. */
export interface TlsRecords {
  get(server: string): unknown
  put(server: string, value: true): void
}

const known = new Set<string>()
const places = new Set<TlsRecords>()

/** From now on the history is also read from and written to `records`. Gives the function that ends that. */
export function keepTlsHistory(records: TlsRecords): () => void {
  places.add(records)
  return () => void places.delete(records)
}

/** Behind a tunnel, the same address is another server. */
function nameOf(server: Address & RouteSpec): string {
  const through = server.ssh ? ` through ${formatAddress({ host: server.ssh.host, port: server.ssh.port ?? 22 })}` : ''
  return (formatAddress(server) + through).toLowerCase()
}

/** Whoever is in between can hide a server's offer of TLS. So a server that has used it once must always do so. */
export function hasUsedTls(server: Address & RouteSpec): boolean {
  const name = nameOf(server)
  return known.has(name) || [...places].some((records) => records.get(name))
}

export function noteTls(server: Address & RouteSpec): void {
  const name = nameOf(server)
  known.add(name)
  for (const records of places) if (!records.get(name)) records.put(name, true)
}
