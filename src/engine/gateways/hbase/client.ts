import type { Dispatcher } from 'undici'
import { MillraceError } from '../../errors'
import type { ServerInfo } from '../../model/source'
import { HttpGateway, type Content, type GatewaySpec, type Reply } from '../http'

/** A table's descriptor. Its other keys, and those of each family, are attributes. */
export interface Descriptor {
  name: string
  ColumnSchema: { name: string }[]
  [attribute: string]: unknown
}

interface ClusterStatus {
  LiveNodes?: { Region?: { name: string; storefileSizeMB?: number; memStoreSizeMB?: number }[] }[]
}

export const JSON_TYPE = 'application/json'

/** Names that are routes of the gateway unless they carry their namespace. */
const ROUTES = new Set(['version', 'status', 'namespaces'])

/** A table is `name`, `namespace:name`, or a MapR path. */
export function tablePath(table: string): string {
  const name = table.replace(/^default:/, '')
  return `/${encodeURIComponent(ROUTES.has(name) ? `default:${name}` : name).replace('%3A', ':')}`
}

export function familiesOf(descriptor: Descriptor): string[] {
  return descriptor.ColumnSchema.map((family) => family.name)
}

/** The REST gateway: its errors, and what it says of tables. `TableRows` reads and writes their rows. */
export class HbaseClient {
  private readonly http: HttpGateway

  constructor(
    spec: GatewaySpec,
    private readonly role: 'source' | 'target',
  ) {
    this.http = new HttpGateway(spec, 'HBase gateway')
  }

  send(method: Dispatcher.HttpMethod, path: string, content: Content = { accept: JSON_TYPE }): Promise<Reply> {
    return this.http.send(method, path, content)
  }

  /** `action` completes "could not …". */
  failure({ status, type, body }: Reply, action: string): MillraceError {
    // Plain text is a status line, the exception and then its stack.
    const exception = type.startsWith('text/plain') ? body.toString('utf8', 0, 600).split(/\r?\n/)[1] : undefined
    const message = `${this.http.label} could not ${action}: HTTP ${status}${exception ? `, ${exception}` : ''}.`
    if (status === 403) {
      const remedy = "Grant the right to this user, and check that the gateway's hbase.rest.readonly is off."
      return new MillraceError('forbidden', message, { remedy })
    }
    if (status === 410) {
      const remedy = 'Enable the table in HBase; Millrace then carries on.'
      return new MillraceError(this.role === 'source' ? 'source-busy' : 'target-blocked', message, { remedy })
    }
    return new MillraceError(status === 429 ? `${this.role}-busy` : `${this.role}-failed`, message)
  }

  missing(what: string): MillraceError {
    return new MillraceError(this.role === 'source' ? 'table-missing' : 'index-missing', `HBase has no ${what}.`)
  }

  async info(): Promise<ServerInfo> {
    const reply = await this.send('GET', '/version/rest')
    if (reply.status >= 500 || reply.status === 403) throw this.failure(reply, 'give its version')
    if (reply.status !== 200 || !reply.body.includes('"REST"')) throw this.stranger()
    // HBase 1 gives the bare version, as a JSON string or as text.
    const cluster = await this.send('GET', '/version/cluster')
    if (cluster.status !== 200) throw this.failure(cluster, 'reach its cluster')
    return { product: 'HBase', version: /\d[\w.-]*/.exec(cluster.body.toString())?.[0] ?? 'unknown' }
  }

  async tables(): Promise<string[]> {
    const { table = [] } = await this.read<{ table?: { name: string }[] }>('/', 'list its tables')
    return table.map(({ name }) => name)
  }

  async descriptor(table: string): Promise<Descriptor | undefined> {
    const reply = await this.send('GET', `${tablePath(table)}/schema`)
    // 400 is for a name that no table can have here, such as a MapR path.
    return reply.status === 404 || reply.status === 400 ? undefined : this.parse<Descriptor>(reply, `describe ${table}`)
  }

  /** The first key of each region but the first, in order. */
  async regionStarts(table: string): Promise<Buffer[]> {
    const reply = await this.send('GET', `${tablePath(table)}/regions`)
    if (reply.status === 404) throw this.missing(`table ${table}`)
    const { Region = [] } = this.parse<{ Region?: { startKey: string }[] }>(reply, `list the regions of ${table}`)
    const starts = Region.map(({ startKey }) => Buffer.from(startKey, 'base64'))
    return starts.filter((start) => start.length > 0).sort(Buffer.compare)
  }

  /** Bytes by table, in whole megabytes. Empty where the user may not see the cluster's status. */
  async sizes(): Promise<Map<string, number>> {
    const sizes = new Map<string, number>()
    const reply = await this.send('GET', '/status/cluster')
    const { LiveNodes = [] } = reply.status === 200 ? this.parse<ClusterStatus>(reply, 'give its status') : {}
    for (const { name, storefileSizeMB = 0, memStoreSizeMB = 0 } of LiveNodes.flatMap((node) => node.Region ?? [])) {
      const table = Buffer.from(name, 'base64').toString().split(',')[0]!
      sizes.set(table, (sizes.get(table) ?? 0) + (storefileSizeMB + memStoreSizeMB) * 2 ** 20)
    }
    return sizes
  }

  /**
   * Creates the table, or adds these families to it, which takes it offline for a moment. This is a POST, because a
   * PUT would replace the descriptor of a table that exists and drop its other families.
   */
  async define(descriptor: Descriptor): Promise<void> {
    const namespace = /^(?!default:)([^/:]+):/.exec(descriptor.name)?.[1]
    if (namespace) await this.ensureNamespace(namespace)
    const content = { accept: JSON_TYPE, type: JSON_TYPE, body: JSON.stringify(descriptor) }
    const reply = await this.send('POST', `${tablePath(descriptor.name)}/schema`, content)
    if (reply.status > 201) throw this.failure(reply, `create or extend ${descriptor.name}`)
  }

  async drop(table: string): Promise<void> {
    const reply = await this.send('DELETE', `${tablePath(table)}/schema`)
    if (reply.status !== 200 && reply.status !== 404) throw this.failure(reply, `drop ${table}`)
  }

  close(): void {
    this.http.close()
  }

  private async ensureNamespace(namespace: string): Promise<void> {
    const exists = async (): Promise<boolean> =>
      (await this.read<{ Namespace: string[] }>('/namespaces', 'list its namespaces')).Namespace.includes(namespace)
    if (await exists()) return
    const reply = await this.send('POST', `/namespaces/${encodeURIComponent(namespace)}`)
    if (reply.status !== 201 && !(await exists())) throw this.failure(reply, `create the namespace ${namespace}`)
  }

  private async read<T>(path: string, action: string): Promise<T> {
    return this.parse(await this.send('GET', path), action)
  }

  private parse<T>(reply: Reply, action: string): T {
    if (reply.status !== 200) throw this.failure(reply, action)
    if (!reply.type.startsWith(JSON_TYPE)) throw this.stranger()
    return JSON.parse(reply.body.toString()) as T
  }

  private stranger(): MillraceError {
    return new MillraceError('wrong-server', `${this.http.label} does not answer as an HBase REST server does.`, {
      remedy: 'Give the URL of the REST gateway, which `hbase rest start` runs, by default on port 8080.',
    })
  }
}
