import { z } from 'zod'

const text = z.string().min(1)
const port = z.int().min(1).max(65535)
const secret = z
  .string()
  .describe('Write "${NAME}" to read an environment variable, or leave it out to use the keychain.')
const SECRET_IN_URI = /[?&][\w-]*(password|secret|token|access-key|account-key)[\w-]*=|\/\/[^/]*@/i
const seconds = z.number().positive()

export const tlsSchema = z
  .strictObject({
    ca: text.optional().describe('The certificate authority: a file path, or PEM text.'),
    fingerprint: text.optional().describe("The SHA-256 fingerprint of the server's certificate or of its authority."),
    cert: text.optional().describe('A client certificate: a file path, or PEM text.'),
    key: text.optional().describe("The path of the client certificate's private key."),
    verify: z.boolean().optional().describe('Set to false to accept any certificate. Default: true.'),
  })
  .describe('Encrypts the connection. An empty object verifies against the usual authorities.')

export const sshSchema = z
  .strictObject({
    host: text.describe('The SSH server.'),
    port: port.optional().describe('Default: 22.'),
    user: text.describe('The SSH user.'),
    auth: z.enum(['agent', 'key', 'password']).describe('How to log in.'),
    keyFile: text.optional().describe('The path of the private key.'),
    password: secret.optional().describe("The password, or the key's passphrase."),
    hostKey: text.optional().describe("The server's confirmed key, as SHA256:…"),
  })
  .describe('Reaches the server through an SSH tunnel.')

const route = {
  /** The id of the saved connection that these keys follow. It means nothing elsewhere, so no file holds it. */
  connection: text.optional(),
  user: text.optional().describe('The user to log in as.'),
  password: secret.optional(),
  tls: tlsSchema.optional(),
  ssh: sshSchema.optional(),
  timeoutSeconds: seconds.optional().describe('How long to wait for an answer.'),
}

const sql = {
  ...route,
  host: text.describe('The host name or address.'),
  user: text.describe('The user to log in as.'),
  tls: z
    .union([tlsSchema, z.literal(false)])
    .optional()
    .describe(
      'Requires TLS and a verified certificate; false switches TLS off. Default: TLS whenever the server offers it.',
    ),
  allowPublicKeyRetrieval: z
    .boolean()
    .optional()
    .describe(
      'Without TLS, lets the password be sent under a key that is not verified. Default: only on loopback or in a tunnel.',
    ),
}
const gateway = { ...route, url: text.describe('The URL of the gateway.') }

export const mysqlSourceSchema = z.strictObject({
  kind: z.literal('mysql').describe('MySQL, MariaDB, RDS or PolarDB.'),
  ...sql,
  port: port.optional().describe('Default: 3306.'),
  serverId: z.int().min(1).max(4294967295).optional().describe('The replica id to follow with. Default: a random one.'),
})

export const tidbSourceSchema = z.strictObject({
  kind: z.literal('tidb').describe('TiDB, followed through a TiCDC changefeed.'),
  ...sql,
  port: port.optional().describe('Default: 4000.'),
  changefeed: z
    .strictObject({
      brokers: z.array(text).min(1).optional().describe('Kafka brokers, as host:port.'),
      topic: text.optional().describe('The Kafka topic. With `api`, the default is named after the task.'),
      directory: text.optional().describe("The storage sink's folder, as this machine sees it."),
      api: text.optional().describe("The URL of TiCDC's API. With it, Millrace creates the changefeed."),
      sinkUri: text
        .refine(
          (uri) => !SECRET_IN_URI.test(uri),
          'A sink URI is exported with the task, so it cannot hold a secret. Create this changefeed yourself.',
        )
        .optional()
        .describe('The sink as TiCDC sees it, where that differs.'),
      timeZone: text
        .optional()
        .describe("The TiCDC server's time zone. Unset, a changed row with a TIMESTAMP is read again."),
    })
    .optional()
    .describe('Where TiCDC writes canal-json: a Kafka topic or a folder.'),
})

export const hbaseSourceSchema = z.strictObject({
  kind: z.literal('hbase').describe('HBase or MapR-DB binary tables, over the REST gateway.'),
  ...gateway,
  pollSeconds: seconds.optional().describe('The time between scans for changed cells.'),
  reconcileSeconds: seconds.optional().describe('The time between full comparisons, which catch deletes.'),
})

const policy = {
  existing: z
    .enum(['refuse', 'keep', 'empty', 'recreate'])
    .optional()
    .describe(
      "What becomes of the indices that hold another writer's documents when the task first runs with this key. Default: refuse.",
    ),
  own: z
    .boolean()
    .optional()
    .describe('Lets the task delete the extra documents in those indices, as if it had created them.'),
}

export const elasticsearchTargetSchema = z.strictObject({
  kind: z.literal('elasticsearch').describe('Elasticsearch 5 to 9, or OpenSearch 1 to 3.'),
  url: z.union([text, z.array(text).min(1)]).describe('The URL of a node, or of several to balance between.'),
  ...route,
  apiKey: secret.optional(),
  discover: z.boolean().optional().describe("Finds the cluster's other nodes and balances between them."),
  compress: z.boolean().optional().describe('Compresses requests, for slow links.'),
  server: text.optional().describe('Such as "elasticsearch 8.8" or "opensearch 2.19", for a user who may not ask.'),
  typeName: text.optional().describe('The mapping type on Elasticsearch 5 and 6.'),
  plainIndex: z.boolean().optional().describe('Creates the index under its own name, not behind an alias.'),
  leaseIndex: text.optional().describe('The index that records which run may write. Default: millrace_runs.'),
  ...policy,
})

export const hbaseTargetSchema = z.strictObject({
  kind: z.literal('hbase').describe('HBase, over the REST gateway.'),
  ...gateway,
  ...policy,
})

export const phoenixTargetSchema = z.strictObject({
  kind: z.literal('phoenix').describe('Phoenix, over the Query Server.'),
  ...gateway,
  ...policy,
})

export const sourceSchema = z.discriminatedUnion('kind', [mysqlSourceSchema, tidbSourceSchema, hbaseSourceSchema])
export const targetSchema = z.discriminatedUnion('kind', [
  elasticsearchTargetSchema,
  hbaseTargetSchema,
  phoenixTargetSchema,
])

export type TlsSpec = z.infer<typeof tlsSchema>
export type SshSpec = z.infer<typeof sshSchema>
export type SourceSpec = z.infer<typeof sourceSchema>
export type TargetSpec = z.infer<typeof targetSchema>
export type SourceSpecOf<Kind extends SourceSpec['kind']> = Extract<SourceSpec, { kind: Kind }>
export type TargetSpecOf<Kind extends TargetSpec['kind']> = Extract<TargetSpec, { kind: Kind }>
