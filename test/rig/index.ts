/** The rig as Vitest files use it. */
import { describe, it, type TestContext } from 'vitest'
import type { ServerName } from './catalog'
import { server, type ServerOf, Unavailable } from './servers'

export { freePort } from '../../src/engine/demo/local/daemon'
export type { ServerName } from './catalog'
export { type CliOptions, type CliResult, millrace, type RunningCli, spawnMillrace } from './cli'
export type { SearchName } from './recipes/elasticsearch'
export type { SqlName } from './recipes/mysql'
export { loadRentals, RENTALS_COUNTS } from './rentals'
export { type ScratchSearch, scratchSearch, type ScratchSql, scratchSql } from './scratch'
export type { SearchServer } from './search'
export { type GatewayServer, type KafkaServer, server, type ServerOf } from './servers'
export type { SqlServer } from './sql'
export { tempDir, uniqueName, writeTask } from './workspace'

type ServersOf<Names extends readonly ServerName[]> = { -readonly [At in keyof Names]: ServerOf<Names[At]> }

/** A suite that needs these servers. If one cannot be had, it holds a single skipped test that says why. */
export function describeWith<const Names extends readonly ServerName[]>(
  title: string,
  names: Names,
  suite: (...servers: ServersOf<Names>) => void | Promise<void>,
): void {
  describe(title, async () => {
    let servers: unknown[]
    try {
      servers = await Promise.all(names.map((name) => server(name)))
    } catch (error) {
      it(`needs ${names.join(' and ')}`, (context) => skipOrThrow(context, error))
      return
    }
    await suite(...(servers as ServersOf<Names>))
  })
}

/** A server for one test, which is skipped if it cannot be had. */
export function need<Name extends ServerName>(context: TestContext, name: Name): Promise<ServerOf<Name>> {
  return server(name).catch((error: unknown) => skipOrThrow(context, error))
}

function skipOrThrow(context: TestContext, error: unknown): never {
  if (error instanceof Unavailable) context.skip(error.message)
  throw error
}
