import { type Connection, type ConnectionOptions, createConnection } from 'mysql2/promise'
import type { SourceSpecOf } from '../../src/engine/model/connection-spec'
import { uniqueName } from './workspace'

export interface SqlServer {
  name: string
  host: string
  port: number
  user: string
  password: string
  spec: SourceSpecOf<'mysql'>
  connect(options?: ConnectionOptions): Promise<Connection>
  /** Each call has a session of its own, and may hold several statements. */
  query<Row = Record<string, unknown>>(sql: string, values?: unknown[]): Promise<Row[]>
  /** Gives its unique name. */
  createDatabase(prefix?: string): Promise<string>
  dropDatabase(name: string): Promise<void>
}

export function sqlServer(name: string, url: URL): SqlServer {
  const login = {
    host: url.hostname,
    port: Number(url.port || 3306),
    user: decodeURIComponent(url.username) || 'root',
    password: decodeURIComponent(url.password),
  }
  const connect = (options?: ConnectionOptions): Promise<Connection> =>
    createConnection({ ...login, multipleStatements: true, charset: 'utf8mb4', connectTimeout: 60_000, ...options })
  async function query<Row>(sql: string, values?: unknown[]): Promise<Row[]> {
    const connection = await connect()
    try {
      return (await connection.query(sql, values))[0] as Row[]
    } finally {
      await connection.end()
    }
  }
  return {
    name,
    ...login,
    spec: { kind: 'mysql', ...login },
    connect,
    query,
    async createDatabase(prefix) {
      const database = uniqueName(prefix)
      await query('CREATE DATABASE ?? CHARACTER SET utf8mb4', [database])
      return database
    },
    async dropDatabase(database) {
      await query('SET foreign_key_checks = 0; DROP DATABASE IF EXISTS ??', [database])
    },
  }
}
