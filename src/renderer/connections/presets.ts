import type { Connection, Endpoint, SourceSpec, TargetSpec } from '../../engine/api'

export type Role = Endpoint['role']
export type Spec = SourceSpec | TargetSpec

export interface Preset {
  id: string
  label: string
  role: Role
  kind: Spec['kind']
  /** Shown in the empty host or URL field. */
  example: string
  /** The port that an empty port field stands for. */
  port?: number
  tls?: boolean
  apiKey?: boolean
  hint?: string
}

const mysql = { role: 'source', kind: 'mysql', example: 'db.example.com', port: 3306 } as const
const search = { role: 'target', kind: 'elasticsearch', example: 'https://search.example.com:9200' } as const
const hbase = { kind: 'hbase', example: 'http://hbase.example.com:8080' } as const

/** The first of a role and kind is the default for that kind. */
export const PRESETS: Preset[] = [
  { ...mysql, id: 'mysql', label: 'MySQL' },
  { ...mysql, id: 'mariadb', label: 'MariaDB' },
  {
    ...mysql,
    id: 'rds',
    label: 'Amazon RDS or Aurora',
    example: 'shop.abc123.eu-west-1.rds.amazonaws.com',
    tls: true,
    hint: "Use the writer endpoint, and give Amazon's CA bundle under TLS.",
  },
  {
    ...mysql,
    id: 'polardb',
    label: 'PolarDB for MySQL',
    example: 'pc-abc123.mysql.polardb.rds.aliyuncs.com',
    hint: "Use the primary endpoint, and add this machine to the cluster's allow-list.",
  },
  { id: 'tidb', label: 'TiDB', role: 'source', kind: 'tidb', example: 'tidb.example.com', port: 4000 },
  { ...hbase, id: 'hbase-source', label: 'HBase', role: 'source', hint: 'Give the URL of the REST gateway.' },
  { ...hbase, id: 'mapr-db', label: 'MapR-DB', role: 'source', hint: 'Binary tables, through the HBase REST gateway.' },
  { ...search, id: 'elasticsearch', label: 'Elasticsearch' },
  { ...search, id: 'elastic-cloud', label: 'Elastic Cloud', example: 'my-deployment:ZXUtd2VzdC0x…', apiKey: true },
  { ...search, id: 'opensearch', label: 'OpenSearch' },
  { ...hbase, id: 'hbase-target', label: 'HBase', role: 'target', hint: 'Give the URL of the REST gateway.' },
  {
    id: 'phoenix',
    label: 'Phoenix',
    role: 'target',
    kind: 'phoenix',
    example: 'http://phoenix.example.com:8765',
    hint: 'Give the URL of the Query Server.',
  },
]

export function presetOf({ role, spec, preset }: Endpoint & Pick<Connection, 'preset'>): Preset {
  const fitting = PRESETS.filter((candidate) => candidate.role === role && candidate.kind === spec.kind)
  return fitting.find(({ id }) => id === preset) ?? fitting[0]!
}

/** Where a server is, as `host:port` or as its URLs. */
export function addressOf(spec: Spec): string {
  if ('url' in spec) return [spec.url].flat().join(', ')
  const host = spec.host.includes(':') ? `[${spec.host}]` : spec.host
  return `${host}:${spec.port ?? PRESETS.find(({ kind }) => kind === spec.kind)?.port}`
}

/** The name of a connection that was given none. */
export function nameByAddress(spec: Spec): string {
  return addressOf(spec).replace(/https?:\/\//g, '')
}

export function isEncrypted(spec: Spec): boolean {
  return 'url' in spec ? [spec.url].flat().every((url) => /^https:/i.test(url)) : Boolean(spec.tls)
}

/** Whether the task requires TLS, and takes any certificate. */
export function isUnverified({ tls }: Spec): boolean {
  return Boolean(tls && tls.verify === false)
}

/** Whether both name the same user on the same server, which is what a secret is bound to. */
export function isSameAccount(one: Spec, other: Spec): boolean {
  return (
    one.kind === other.kind &&
    one.user === other.user &&
    one.ssh?.host === other.ssh?.host &&
    addressOf(one) === addressOf(other)
  )
}
