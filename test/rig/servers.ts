import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import type { TargetSpecOf } from '../../src/engine/model/connection-spec'
import { OPTIONAL, RECIPES, type ServerName } from './catalog'
import { start } from './lifecycle'
import { type SearchName, secureCa } from './recipes/elasticsearch'
import type { SqlName } from './recipes/mysql'
import { type SearchServer, searchServer } from './search'
import { type SqlServer, sqlServer } from './sql'
import { runFolder } from './workspace'

export interface GatewayServer<Kind extends 'hbase' | 'phoenix'> {
  name: Kind
  url: string
  spec: TargetSpecOf<Kind>
}

export interface KafkaServer {
  name: 'kafka'
  brokers: string[]
}

export type ServerOf<Name extends ServerName> = Name extends SqlName
  ? SqlServer
  : Name extends SearchName
    ? SearchServer
    : Name extends 'hbase' | 'phoenix'
      ? GatewayServer<Name>
      : KafkaServer

/** The server cannot be had here, and tests that need it are skipped. */
export class Unavailable extends Error {}

export const variableOf = (name: string): string => `MILLRACE_TEST_${name.toUpperCase().replace('-', '_')}`

function handle(name: ServerName, url: URL, ca?: string): unknown {
  if (name === 'kafka') return { name, brokers: [url.host] }
  if (name === 'hbase' || name === 'phoenix') return { name, url: url.origin, spec: { kind: name, url: url.origin } }
  return url.protocol === 'mysql:' ? sqlServer(name, url) : searchServer(name, url, ca)
}

/** Gives a running server: the one that the environment names, or else the rig's own. */
export async function server<Name extends ServerName>(name: Name): Promise<ServerOf<Name>> {
  const named = process.env[variableOf(name)]
  if (named === 'off') throw new Unavailable(`${name} is switched off by ${variableOf(name)}`)
  if (named) return handle(name, new URL(named), process.env[`${variableOf(name)}_CA`]) as ServerOf<Name>

  // A start that failed is not tried again in the same run.
  const failure = join(runFolder(), `${name}.failed`)
  if (!existsSync(failure)) await start(name).catch((error: Error) => writeFileSync(failure, error.message))
  if (existsSync(failure)) {
    const reason = `${name} is unavailable: ${readFileSync(failure, 'utf8')}`
    throw process.env.CI && !OPTIONAL.includes(name) ? new Error(reason) : new Unavailable(reason)
  }
  return handle(name, RECIPES[name].url, name === 'es9-secure' ? secureCa() : undefined) as ServerOf<Name>
}
